"""The providers of an estate, and the ways in which a module holds one at its old version.

Each has an old and a new version, so a pin that gets lost shows as an upgrade. All are stand-ins for the null provider.
"""

from dataclasses import dataclass

from .dice import Dice
from .estate import Estate, Module
from .releases import ALL, SINCE_0_12, SINCE_0_13, V0_11


@dataclass(frozen=True)
class Provider:
    namespace: str
    name: str
    old: str
    new: str

    @property
    def source(self) -> str:
        return f"{self.namespace}/{self.name}"


NULL = Provider("hashicorp", "null", "2.1.2", "3.2.4")
RANDOM = Provider("hashicorp", "random", "2.3.0", "3.6.0")
THIRD_PARTY = Provider("terraform-provider-openstack", "openstack", "1.40.0", "2.1.0")
PROVIDERS = [NULL, RANDOM, THIRD_PARTY]

# The ways to declare a provider, and the releases that accept each.
PLAIN_STYLES = {
    "unbounded": ALL,
    "block": ALL,
    "string": SINCE_0_12,
    "object": SINCE_0_13,
    "block and source": SINCE_0_13,
}
AWKWARD_STYLES = {
    "aliases": ALL,
    "json": ALL,
    # 0.11 and 0.12 choose different versions here, so a root that went from one to the other has no single answer.
    "overridden block": SINCE_0_12,
    "block and floor": SINCE_0_12,
    "overridden requirement": SINCE_0_13,
}


def add_providers(dice: Dice, estate: Estate, module: Module, style_of_null: str | None) -> None:
    declare(dice, estate, module, NULL, style_of_null)

    if dice.chance(0.12):
        use(module, RANDOM)
        declare(dice, estate, module, RANDOM)

    # 0.13 needs a `source` for this one, which 0.11 cannot read.
    needs_source = bool(module.releases & SINCE_0_13)
    if dice.chance(0.25) and not (needs_source and V0_11 in module.releases):
        use(module, THIRD_PARTY)
        declare(dice, estate, module, THIRD_PARTY)
        if needs_source and "source" not in module.requirements.get(THIRD_PARTY.name, ""):
            constraint = module.requirements.get(THIRD_PARTY.name, "").strip('"')
            module.requirements[THIRD_PARTY.name] = requirement(THIRD_PARTY, constraint or None)


def use(module: Module, provider: Provider) -> None:
    reference = f'"{provider.name}"' if V0_11 in module.releases else provider.name
    module.add("main.tf", f'resource "null_resource" "by_{provider.name}" {{\n  provider = {reference}\n}}\n')


def declare(dice: Dice, estate: Estate, module: Module, provider: Provider, style: str | None = None) -> None:
    name, file = provider.name, dice.choice(["main.tf", "provider.tf"])
    constraint = dice.choice([provider.old, f"~> {provider.old}", f">= {provider.old}, < {provider.new}"])
    pinned_block = provider_block(dice, provider, constraint)

    match style or choose_style(dice, estate, module):
        case "unbounded" if V0_11 in module.releases:
            # 0.11 lets a resource name only a provider that has a block.
            module.add(file, f'provider "{name}" {{}}\n')
        case "block":
            module.add(file, pinned_block)
        case "aliases":
            module.add(file, provider_block(dice, provider, f">= {provider.old}"))
            module.add(file, f'provider "{name}" {{\n  alias   = "other"\n  version = "{constraint}"\n}}\n')
        case "string":
            module.requirements[name] = f'"{constraint}"'
        case "object":
            module.requirements[name] = requirement(provider, constraint)
        case "block and floor":
            module.add(file, pinned_block)
            module.requirements[name] = '">= 1.0"'
        case "block and source":
            module.add(file, pinned_block)
            module.requirements[name] = requirement(provider, None)
        case "json":
            module.json.setdefault("provider", {})[name] = {"version": constraint}
        case "overridden block":
            # The `init` of 0.12 wants a version that satisfies both blocks.
            overridden = provider.new if module.releases <= SINCE_0_13 else f">= {provider.old}"
            module.add(file, provider_block(dice, provider, overridden))
            module.add("override.tf", pinned_block)
        case "overridden requirement":
            module.add(file, pinned_block)
            module.requirements[name] = requirement(provider, None)
            entry = f"{name} = {requirement(provider, '>= 1.0')}"
            module.add(f"{name}_override.tf", f"terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n")


def choose_style(dice: Dice, estate: Estate, module: Module) -> str:
    if dice.obstacle(0.4):
        estate.obstacles.add("a provider's pin that is given twice, or in JSON")
        styles = AWKWARD_STYLES
    else:
        styles = PLAIN_STYLES
    return dice.choice([style for style, releases in styles.items() if module.releases <= releases])


def provider_block(dice: Dice, provider: Provider, constraint: str) -> str:
    above = dice.choice(["", "", "  # Do not upgrade.\n"])
    beside = dice.choice(["", "", " # the next major version breaks us"])
    return f'provider "{provider.name}" {{\n{above}  version = "{constraint}"{beside}\n}}\n'


def requirement(provider: Provider, constraint: str | None) -> str:
    if constraint is None:
        return f'{{ source = "{provider.source}" }}'
    return f'{{\n      source  = "{provider.source}"\n      version = "{constraint}"\n    }}'
