"""Turns modules and Terragrunt units into the text of their files."""

import json
import re
from itertools import groupby

from .dice import Dice
from .estate import Estate, Module, Root
from .pins import tight_constraint
from .releases import SINCE_0_13, V0_12

NEARBY = "../../modules//NAME"
OWN_REPOSITORY = "git::file://${get_repo_root()}//modules/NAME?ref=main"
UNIT = """\
terraform {
  source = "SOURCE"
}

remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/terraform.tfstate" }
}
"""


def render_unit(dice: Dice, estate: Estate, root: Root) -> None:
    """Call this before `render_module`, since the unit may take over the module's `required_providers`."""
    source = OWN_REPOSITORY if root.runs_committed_code else NEARBY
    text = UNIT.replace("SOURCE", source.replace("NAME", root.code.folder.removeprefix("modules/")))

    if dice.chance(0.6):
        text += f'\nterraform_version_constraint = "{tight_constraint(dice, root.release)}"\n'
        root.is_pinned = True

    if root.release in SINCE_0_13 and root.code.requirements and (root.runs_committed_code or dice.chance(0.7)):
        contents = f"terraform {{\n{required_providers(dice, root.code.requirements)}}}\n"
        arguments = f'  path      = "generated.tf"\n  if_exists = "overwrite"\n  contents  = <<EOT\n{contents}EOT\n'
        text += f'\ngenerate "providers" {{\n{arguments}}}\n'
        root.code.requirements = {}

    estate.files[f"{root.folder}/terragrunt.hcl"] = text


def render_module(dice: Dice, estate: Estate, module: Module) -> None:
    add_terraform_blocks(dice, estate, module)

    for name, blocks in module.blocks.items():
        estate.files[f"{module.folder}/{name}"] = disturb(dice, "\n".join(blocks))
    if module.json:
        estate.files[f"{module.folder}/generated.tf.json"] = json.dumps(module.json, indent=2) + "\n"


def add_terraform_blocks(dice: Dice, estate: Estate, module: Module) -> None:
    parts, requirements = [], dict(module.requirements)

    if module.releases == {V0_12} and len(requirements) > 1 and dice.obstacle(0.5):
        estate.obstacles.add("a second required_providers")
        module.add("more.tf", f"terraform {{\n{required_providers(dice, dict([requirements.popitem()]))}}}\n")

    if module.required_version and module.json and module.releases <= SINCE_0_13 and dice.obstacle(0.5):
        estate.obstacles.add("required_version in JSON")
        module.json["terraform"] = {"required_version": module.required_version}
    elif module.required_version:
        parts.append(f'  required_version = "{module.required_version}"{dice.choice(["", " # as in CI"])}\n')

    if requirements:
        parts.append(required_providers(dice, requirements))
    if parts:
        module.add(dice.choice(["versions.tf", "versions.tf", "main.tf"]), "terraform {\n" + "\n".join(parts) + "}\n")


def required_providers(dice: Dice, requirements: dict[str, str]) -> str:
    lines = aligned(requirements)
    if len(lines) == 1 and "\n" not in lines[0] and dice.chance(0.4):
        return f"  required_providers {{ {lines[0]} }}\n"
    return "  required_providers {\n" + "".join(f"    {line}\n" for line in lines) + "  }\n"


def aligned(arguments: dict[str, str]) -> list[str]:
    """As `terraform fmt` does, lines up the `=` of neighbours whose values take one line."""
    lines = []
    for spans_lines, group in groupby(arguments, key=lambda name: "\n" in arguments[name]):
        names = list(group)
        width = 0 if spans_lines else max(map(len, names))
        lines += [f"{name:<{width}} = {arguments[name]}" for name in names]
    return lines


def disturb(dice: Dice, text: str) -> str:
    """Sometimes spoils the formatting, or gives the file the line endings of Windows."""
    if dice.chance(0.2):
        text = re.sub(r" += ", "=", text).replace("\n  ", dice.choice(["\n\t", "\n    "]))
    if dice.chance(0.1):
        text = text.removesuffix("\n")
    if dice.chance(0.15):
        text = text.replace("\n", "\r\n")
    return text
