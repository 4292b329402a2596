"""Pieces of old syntax. Each feeds a resource's `triggers`, so a repair that changes a value changes the plan.

They are formatted as `terraform fmt` wants them. NAME stands for a name that is unique in the estate.
"""

from dataclasses import dataclass
from textwrap import dedent
from typing import Any

from .dice import Dice
from .estate import Estate, Module
from .releases import ALL, BEFORE_0_15, SINCE_0_12, V0_11
from .shapes import Shape

ONLY_0_11 = frozenset({V0_11})
FROM_0_12_TO_0_14 = BEFORE_0_15 - ONLY_0_11


@dataclass(frozen=True)
class Snippet:
    releases: frozenset[str]
    text: str
    override: str = ""
    # Why `fix` may leave it as it is.
    obstacle: str | None = None


def resource(expression: str) -> str:
    return f'resource "null_resource" "NAME" {{\n  triggers = {{\n    value = {expression}\n  }}\n}}\n'


def block(text: str) -> str:
    return dedent(text).lstrip("\n")


def local(text: str) -> str:
    """A `locals` block that defines NAME, and a resource that uses it."""
    return f"{block(text)}\n{resource('jsonencode(local.NAME)')}"


def interpolated(expression: str) -> str:
    """A resource in the syntax that every release reads."""
    return resource(f'"is ${{jsonencode({expression})}}"')


def variable(kind: str, default: str, comment: str = "") -> str:
    declaration = f'variable "NAME" {{\n  type    = {kind}{comment}\n  default = {default}\n}}\n'
    return f"{declaration}\n{interpolated('var.NAME')}"


def ignoring(changes: str) -> str:
    lifecycle = f"  lifecycle {{\n    ignore_changes = {changes}\n  }}\n"
    return f'resource "null_resource" "NAME" {{\n  triggers = {{\n    at = "at ${{uuid()}}"\n  }}\n\n{lifecycle}}}\n'


COMMENTED_MAP = """
    locals {
      NAME = map(
        "Name", "web", # shown in the console
        # The bill is split by this.
        "CostCentre", "ops",
      )
    }
"""
COMMENTED_LIST = """
    locals {
      NAME_unused = 1 # aligned with the next line
      NAME = list(
        "a", // first
        "b",
      )
    }
"""
ALIGNED_COMMENTS = """
    locals {
      NAME       = map("a", list("b")) # one
      NAME_other = "c"                 # two
    }
"""
CALL_IN_HEREDOC = """
    locals {
      NAME = <<EOT
    zones: ${join(",", list("a", "b"))}
    This is text: list("c") $${map("d", "e")}
    EOT
    }
"""
HEREDOC_IN_CALL = """
    locals {
      NAME = map("script", <<EOT
    echo hi
    EOT
      )
    }
"""
HEREDOC_IN_CONDITIONAL = HEREDOC_IN_CALL.replace("<<EOT", 'false ? "" : <<EOT')
HEREDOC_IN_LIST = HEREDOC_IN_CALL.replace("map(", "list(")
OVERRIDING_VARIABLE = """
    variable "NAME" {
      type    = "list"
      default = ["b"]
    }
"""
BLOCK_FOR_ARGUMENT = """
    resource "null_resource" "NAME" {
      triggers {
        value = "a"
      }
    }
"""
COUNTED = 'resource "null_resource" "NAME_counted" {\n  count = 1\n}\n\n'
BOOLEAN_COUNT = """
    variable "NAME" {
      default = true
    }

    resource "null_resource" "NAME" {
      count = "${var.NAME}"
    }
"""

# Every release parses these, and only 0.11 accepts them.
QUIETLY_0_11 = [
    COUNTED + interpolated("null_resource.NAME_counted.id"),
    COUNTED + resource('"is ${null_resource.NAME_counted.count}"'),
    block(BOOLEAN_COUNT),
    block(BLOCK_FOR_ARGUMENT),
]
# `fix` would repair these with syntax that 0.11 cannot read.
TEMPTING = [variable('"map"', "{}"), interpolated('list("a", "b")'), ignoring('["*"]')]

SNIPPETS = [
    Snippet(ALL, interpolated('"nothing old"')),
    Snippet(ALL, 'resource "null_resource" "NAME" {\n  count = 1\n}\n'),
    Snippet(BEFORE_0_15, variable('"string"', '"a"')),
    Snippet(BEFORE_0_15, variable('"list"', '["a", "b"]', " # in order")),
    Snippet(BEFORE_0_15, variable('"map"', "{}")),
    Snippet(BEFORE_0_15, variable('"list"', '["a"]'), block(OVERRIDING_VARIABLE), obstacle="an override file"),
    Snippet(BEFORE_0_15, interpolated('list("a", "b")')),
    Snippet(BEFORE_0_15, interpolated('map("a", list("b"), "c", list("d", "e"))')),
    Snippet(BEFORE_0_15, interpolated('merge(map("a", "b"), map(lower("C"), "d"))')),
    Snippet(BEFORE_0_15, ignoring('["*"]')),
    Snippet(BEFORE_0_15, ignoring('["*"] # made once')),
    Snippet(ONLY_0_11, interpolated("list()")),
    Snippet(ONLY_0_11, block(BLOCK_FOR_ARGUMENT)),
    Snippet(FROM_0_12_TO_0_14, resource('jsonencode(list(1, "a", true))')),
    Snippet(FROM_0_12_TO_0_14, resource('jsonencode(list(["a", "b"]...))')),
    Snippet(FROM_0_12_TO_0_14, resource('jsonencode([for key in list("a", "b") : map(key, 1)])')),
    Snippet(FROM_0_12_TO_0_14, local(COMMENTED_MAP)),
    Snippet(FROM_0_12_TO_0_14, local(COMMENTED_LIST)),
    Snippet(FROM_0_12_TO_0_14, local(ALIGNED_COMMENTS)),
    Snippet(FROM_0_12_TO_0_14, local(CALL_IN_HEREDOC)),
    Snippet(FROM_0_12_TO_0_14, local(HEREDOC_IN_CALL), obstacle="a heredoc as an argument"),
    Snippet(FROM_0_12_TO_0_14, local(HEREDOC_IN_LIST), obstacle="a heredoc as an argument"),
    Snippet(FROM_0_12_TO_0_14, local(HEREDOC_IN_CONDITIONAL), obstacle="a heredoc as an argument"),
    Snippet(FROM_0_12_TO_0_14, resource('jsonencode(map(["a", "b"]...))'), obstacle="a call with no mechanical repair"),
    # From 0.15 on these calls fail, and the fallback is what gets applied.
    Snippet(SINCE_0_12, resource('jsonencode(try(map("a", "b"), {}))'), obstacle="try or can"),
    Snippet(SINCE_0_12, resource('can(list("a")) ? "works" : "fails"'), obstacle="try or can"),
    Snippet(SINCE_0_12, resource('jsonencode(true ? ["a"] : list("b"))'), obstacle="a call that is never evaluated"),
]


def add_snippets(dice: Dice, estate: Estate, module: Module) -> None:
    for number in range(dice.randint(1, 3)):
        snippet = pick(dice, estate, module.releases)
        name = f"piece{number}"

        module.add(dice.choice(["main.tf", "main.tf", "more.tf"]), snippet.text.replace("NAME", name))
        if snippet.override:
            module.add("override.tf", snippet.override.replace("NAME", name))

    if dice.chance(0.15):
        module.json |= json_snippet(dice, estate, module.releases)


def add_unmarked_snippets(dice: Dice, module: Module) -> None:
    """Something to repair, and mostly something that keeps the module from running on a later release."""
    module.add("main.tf", dice.choice(TEMPTING).replace("NAME", "tempting"))
    if dice.chance(0.75):
        module.add(dice.choice(["main.tf", "more.tf"]), dice.choice(QUIETLY_0_11).replace("NAME", "quiet"))


def pick(dice: Dice, estate: Estate, releases: frozenset[str]) -> Snippet:
    accepted = [snippet for snippet in SNIPPETS if releases <= snippet.releases]
    if estate.shape is Shape.UNMARKED:
        accepted = [snippet for snippet in accepted if snippet.releases != ONLY_0_11]
    snippet = dice.choice([snippet for snippet in accepted if dice.allows_obstacles or not snippet.obstacle])
    if snippet.obstacle:
        estate.obstacles.add(snippet.obstacle)
    return snippet


def json_snippet(dice: Dice, estate: Estate, releases: frozenset[str]) -> dict[str, Any]:
    value = "${var.in_json}"
    if releases <= BEFORE_0_15 and dice.obstacle(0.5):
        estate.obstacles.add("a call in JSON")
        value = '${join(",", list(var.in_json, "b"))}'

    return {
        # In JSON a type is always in quotes, so this one needs no repair.
        "variable": {"in_json": {"type": "string", "default": "a"}},
        "resource": {"null_resource": {"in_json": {"triggers": {"value": value}}}},
    }
