"""Uses of the template provider. Each feeds a resource's `triggers`, so other text changes the plan."""

from dataclasses import dataclass

from .dice import Dice
from .estate import Estate, Module
from .releases import ALL, SINCE_0_12
from .syntax import resource

FROM_FILE = '"${file("${path.module}/text.tpl")}"'


@dataclass(frozen=True)
class TemplateUse:
    releases: frozenset[str]
    arguments: str
    reference: str = "data.template_file.text.rendered"
    file: str | None = None
    # Whether `fix` must leave it as it is.
    is_trap: bool = False


def arguments(template: str, value: str, count: int | None = None) -> str:
    repetition = "" if count is None else f"  count    = {count}\n"
    return f"{repetition}  template = {template}\n\n  vars = {{\n    x = {value}\n  }}\n"


USES = [
    TemplateUse(ALL, arguments(FROM_FILE, "12"), file="x=${x} $${HOME} $1\n"),
    TemplateUse(ALL, arguments(FROM_FILE, '"a"'), "data.template_file.text.id", file="${x}"),
    TemplateUse(
        ALL, arguments(FROM_FILE, '"n${count.index}"', 2), 'join(",", data.template_file.text.*.rendered)', "${x}\r\n"
    ),
    TemplateUse(ALL, arguments('"i=$${x}"', '"a" # a comment', 1), "data.template_file.text.0.rendered"),
    TemplateUse(SINCE_0_12, arguments("<<-EOT\n    echo $${x}\n  EOT", 'upper("a")')),
    TemplateUse(ALL, arguments(FROM_FILE, "12"), file="${jsonencode(x)}", is_trap=True),
    TemplateUse(ALL, arguments(FROM_FILE, "12"), file="$$${x} 5%${x}", is_trap=True),
]


def add_template(dice: Dice, estate: Estate, module: Module) -> None:
    accepted = [use for use in USES if module.releases <= use.releases]
    use = dice.choice([use for use in accepted if dice.allows_obstacles or not use.is_trap])
    estate.has_templates = True
    if use.is_trap:
        estate.obstacles.add("a template that is not plain")

    module.add(dice.choice(["main.tf", "templates.tf"]), f'data "template_file" "text" {{\n{use.arguments}}}\n')
    module.add("main.tf", resource(f'"is ${{{use.reference}}}"').replace("NAME", "rendered"))
    if use.file is not None:
        estate.files[f"{module.folder}/text.tpl"] = use.file

    if dice.chance(0.3):
        module.add(dice.choice(["main.tf", "provider.tf"]), 'provider "template" {\n  version = "~> 2.1"\n}\n')
    elif module.releases <= SINCE_0_12 and dice.chance(0.5):
        module.requirements["template"] = '"~> 2.1"'
