"""A root as a tree of modules and `terraform_data` resources, which need no provider, and its files."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from random import Random

from sandbox import Files

KEYS = ["a", "b", "c", "0", "x.y[1]", 'q"t', "é"]


class Style(Enum):
    """How the list of keys reaches a `count` or `for_each`."""

    LITERAL = "literal"
    LOCAL = "local"
    VARIABLE = "variable"
    DEFAULT = "default"
    FUNCTIONS = "functions"
    CONDITIONAL = "conditional"
    FILE = "file"
    # It goes through a resource, so the plan knows it and we do not.
    UNKNOWN = "unknown"


KNOWN_STYLES = [style for style in Style if style is not Style.UNKNOWN]


@dataclass
class Block:
    """A resource, or with a `module`, a call."""

    name: str
    # What its objects store, so that they can be told apart. Some store nothing.
    label: str | None
    # "count", "for_each", or None.
    repeats: str | None
    keys: list[str]
    style: Style
    module: "Module | None" = None
    lifecycle: str = ""

    @property
    def address(self) -> str:
        return f"{'module' if self.module else 'terraform_data'}.{self.name}"

    def instances(self) -> dict[str, str]:
        """The address of each instance, by its key in `keys`."""
        if self.repeats == "count":
            return {key: f"{self.address}[{index}]" for index, key in enumerate(self.keys)}
        if self.repeats == "for_each":
            return {key: f"{self.address}[{quoted(key)}]" for key in self.keys}
        return {key: self.address for key in self.keys[:1] or ["a"]}


@dataclass
class Module:
    folder: str
    blocks: list[Block] = field(default_factory=list)
    # The text of its `moved` and `removed` blocks.
    statements: list[str] = field(default_factory=list)

    def tree(self) -> Iterator["Module"]:
        yield self
        for block in self.blocks:
            if block.module:
                yield from block.module.tree()


def quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class Builder:
    """Every name that it gives is new."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.numbers = count()

    def name(self) -> str:
        return f"n{next(self.numbers)}x"

    def keys(self) -> list[str]:
        return self.random.sample(KEYS, self.random.choice([0, 1, 1, 2, 2, 3]))

    def block(self, module: Module | None = None) -> Block:
        random, name = self.random, self.name()
        label = random.choices([name, "same", None], [8, 1, 1])[0]
        repeats = random.choice([None, None, "count", "for_each"])
        return Block(name, label, repeats, self.keys(), random.choice(KNOWN_STYLES), module)

    def module(self, depth: int = 0) -> Module:
        module = Module(f"modules/{self.name()}" if depth else ".")
        module.blocks += [self.block() for _ in range(self.random.randint(1, 3))]
        module.blocks += [self.block(self.module(depth + 1)) for _ in range(self.random.randint(0, 2 - depth))]
        return module


def files(root: Module) -> Files:
    written: Files = {}
    for module in root.tree():
        written |= ModuleWriter(module).files()
    return written


def is_given(block: Block) -> bool:
    return block.style is Style.VARIABLE


class ModuleWriter:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.is_root = module.folder == "."
        self.parts: list[str] = []
        self.more: Files = {}

    def files(self) -> Files:
        if self.is_root:
            self.parts.append('resource "terraform_data" "anchor" {\n  input = "known"\n}\n')
            self.parts.append('locals {\n  prefix = "top"\n  anchor = terraform_data.anchor.input\n}\n')
            given = {block.name: block.keys for block in self.module.blocks if is_given(block)}
            self.more["terraform.tfvars.json"] = quoted(given)
        else:
            self.parts.append('variable "prefix" {}\nvariable "anchor" {}\n')
            self.parts.append("locals {\n  prefix = var.prefix\n  anchor = var.anchor\n}\n")

        self.parts += [self.block(block) for block in self.module.blocks]
        text = "\n".join(self.parts + self.module.statements)
        return {f"{self.module.folder}/main.tf": text, **self.more}

    def keys(self, block: Block) -> str:
        """An expression for the block's list of keys."""
        literal, name = quoted(block.keys), block.name
        match block.style:
            case Style.LITERAL:
                return literal
            case Style.LOCAL:
                self.parts.append(f"locals {{\n  {name} = {{ keys = {literal}, other = timestamp() }}\n}}\n")
                return f"local.{name}.keys"
            case Style.VARIABLE | Style.DEFAULT:
                default = '["unused"]' if is_given(block) else literal
                self.parts.append(f'variable "{name}" {{\n  type    = list(string)\n  default = {default}\n}}\n')
                return f"var.{name}"
            case Style.FUNCTIONS:
                return f'[for key in distinct(concat({literal}, ["-"], {literal})) : try(key.no, key) if key != "-"]'
            case Style.CONDITIONAL:
                return f'(terraform.workspace == "default" && 1 + 2 * 3 == 7 ? {literal} : ["unused"])'
            case Style.FILE:
                self.more[f"{self.module.folder}/{name}.json"] = literal
                return f'jsondecode(file("${{path.module}}/{name}.json"))'
            case Style.UNKNOWN:
                return f'(local.anchor == "known" ? {literal} : [])'

    def block(self, block: Block) -> str:
        keys = self.keys(block)
        lines, key = [], quoted(next(iter(block.instances()), "a"))
        if block.repeats == "count":
            lines, key = [f"count = length({keys})"], f'concat({keys}, ["none"])[count.index]'
        elif block.repeats == "for_each":
            lines, key = [f"for_each = toset({keys})"], "each.key"

        stored = f'"${{local.prefix}}-{block.label}-${{{key}}}"'
        if block.module:
            lines += [f'source = "{"./" if self.is_root else "../../"}{block.module.folder}"']
            lines += [f"prefix = {stored}", "anchor = local.anchor"]
            lines += [f"{inner.name} = {quoted(inner.keys)}" for inner in block.module.blocks if is_given(inner)]
        elif block.label:
            lines.append(f"input = {stored}")
        if block.lifecycle:
            lines.append(f"lifecycle {{ {block.lifecycle} }}")

        header = f'module "{block.name}"' if block.module else f'resource "terraform_data" "{block.name}"'
        return "\n  ".join([f"{header} {{", *lines]) + "\n}\n"
