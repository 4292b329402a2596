"""Inputs of any size, each of which has very many of one thing."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from sandbox import FROM_0_12, RESOURCE, Files, backend_block, entry, state

LEGACY_STATE = state(entry("provider.null"), writer="0.12.31")
BUILT_IN = 'provider["terraform.io/builtin/terraform"]'


@dataclass
class Shape:
    name: str
    size: int
    arguments: str
    files: Callable[[int], Files]
    # The exit status of the command.
    status: int = 1


def environments(size: int) -> Files:
    files: Files = {"main.tf": backend_block("local") + RESOURCE, **FROM_0_12}
    for n in range(size):
        files |= {f"e/{n}.tfbackend": f'path = "s/{n}.tfstate"\n', f"s/{n}.tfstate": LEGACY_STATE}
    return files


def roots_that_share_a_module(size: int) -> Files:
    pin = 'terraform {\n  required_version = "~> 0.12.26"\n}\n'
    files: Files = {"shared/main.tf": pin + RESOURCE}
    for n in range(size):
        files |= {f"r{n}/main.tf": pin + 'module "m" {\n  source = "../shared"\n}\n'}
        files |= {f"r{n}/terraform.tfstate": state(entry("provider.null", module="module.m"), writer="0.12.31")}
    return files


def distinct_modules(size: int) -> Files:
    calls = "".join(f'module "m{n}" {{\n  source = "./m{n}"\n}}\n' for n in range(size))
    module = RESOURCE + 'variable "v" {\n  type    = "string"\n  default = ""\n}\n'
    return {"main.tf": calls, **FROM_0_12, **{f"m{n}/main.tf": module for n in range(size)}}


def sensitive_locals(size: int) -> Files:
    """Chains of 50, each of which ends in an output."""
    lines = ['variable "secret" {\n  sensitive = true\n}\n', backend_block("local", 'path = "a.tfstate"')]
    for n in range(size):
        lines.append(f"locals {{\n  l{n} = {f'local.l{n - 1}' if n % 50 else 'var.secret'}\n}}\n")
        lines.append(f'output "o{n}" {{\n  value = local.l{n}\n}}\n')
    return {"main.tf": "".join(lines)}


def template_files(size: int) -> Files:
    code = 'data "template_file" "tN" {\n  template = "a $${v}"\n  vars = { v = 1 }\n}\n'
    code += 'output "oN" {\n  value = data.template_file.tN.rendered\n}\n'
    return {**FROM_0_12, "terraform.tfstate": state(), **{f"t{n}.tf": code.replace("N", str(n)) for n in range(size)}}


def misspelt_arguments(size: int) -> Files:
    arguments = "".join(f"  nmae_{n} = 1\n" for n in range(size))
    variables = "".join(f'variable "name_{n}" {{\n  default = 1\n}}\n' for n in range(size))
    return {"main.tf": f'module "m" {{\n  source = "./m"\n{arguments}}}\n', "m/main.tf": variables}


def unrehearsed_states(size: int) -> Files:
    return {f"{n}.tfstate": LEGACY_STATE for n in range(size)}


def instances(size: int, block: str) -> Files:
    stored = [
        {"index_key": n, "schema_version": 0, "attributes": {"id": str(n), "input": f"v{n}"}} for n in range(size)
    ]
    resource = {"mode": "managed", "type": "terraform_data", "name": "a", "provider": BUILT_IN, "instances": stored}
    return {"main.tf": block, "terraform.tfstate": state(resource, writer="1.15.5")}


def renamed_instances(size: int) -> Files:
    return instances(size, f'resource "terraform_data" "b" {{\n  count = {size}\n  input = "v${{count.index}}"\n}}\n')


def moved_blocks(size: int) -> Files:
    keys = json.dumps([f"v{n}" for n in range(size)])
    moves = (f'moved {{\n  from = terraform_data.a[{n}]\n  to = terraform_data.a["v{n}"]\n}}\n' for n in range(size))
    return instances(size, f'resource "terraform_data" "a" {{\n  for_each = toset({keys})\n}}\n' + "".join(moves))


def all_shapes(terraform: str) -> list[Shape]:
    return [
        Shape("environments", 500, "plan --environments e/*.tfbackend", environments),
        Shape("roots that share a module", 500, "plan --target 1.15 --move-pins", roots_that_share_a_module),
        Shape("distinct modules in one root", 500, "plan", distinct_modules),
        Shape("sensitive locals", 1000, "scan", sensitive_locals),
        Shape("files with a template_file", 250, "plan --select provider-archived", template_files),
        Shape("misspelt arguments", 2000, "scan", misspelt_arguments),
        Shape("states that no root runs", 2000, f"plan --verify --binary {terraform}", unrehearsed_states),
        Shape("renamed instances", 10_000, "plan --select state-would-destroy", renamed_instances),
        Shape("moved blocks", 2000, "scan", moved_blocks, status=0),
    ]
