"""Builds the estate for a seed. The same seed always gives the same estate."""

from sandbox import TOFU

from .dice import Dice
from .estate import Estate, Module, Root
from .pins import add_version_file, pin_module, pin_root
from .providers import add_providers
from .releases import NEWEST, V0_11, V0_12, V0_13, V1_5, WITH_LOCK_FILE, numbers, same_tool
from .render import disturb, render_module, render_unit
from .syntax import add_snippets, pick
from .templates import add_template

# The old releases accept the most that needs repair.
WEIGHTS = {V0_11: 3, V0_12: 7, V0_13: 4, V1_5: 2, NEWEST: 2, TOFU: 2}


def generate(seed: int) -> Estate:
    dice = Dice(seed)
    releases = choose_releases(dice)
    estate = Estate(choose_target(dice, releases))
    estate.roots = [new_root(dice, estate, name, release) for name, release in zip("abc", releases, strict=False)]
    if V0_11 in releases:
        estate.obstacles.add("0.11")
    if not all(same_tool(release, estate.target) for release in releases):
        estate.obstacles.add("a target of the other tool")

    if len(set(releases)) == 1 and dice.chance(0.2):
        add_version_file(dice, estate, "", estate.roots)
    for root in estate.roots:
        pin_root(dice, estate, root)

    shared = [share_module(dice, estate)] if dice.chance(0.5) else []
    for root in estate.roots:
        if root.uses_terragrunt:
            render_unit(dice, estate, root)
    for module in [*(root.code for root in estate.roots), *shared]:
        render_module(dice, estate, module)

    if dice.obstacle(0.3):
        link_file(dice, estate)
    protect_files(dice, estate)
    return estate


def choose_releases(dice: Dice) -> list[str]:
    count = dice.choice([1, 1, 1, 2, 2, 3])
    releases = [release for release in WEIGHTS if dice.allows_obstacles or release != V0_11]
    chosen = dice.choices(releases, [WEIGHTS[release] for release in releases], k=count)
    return chosen[:1] * count if dice.chance(0.3) else chosen


def choose_target(dice: Dice, releases: list[str]) -> str:
    if TOFU in releases or dice.obstacle(0.2):
        return TOFU
    return dice.choice([NEWEST, NEWEST, max([V1_5, *releases], key=numbers)])


def new_root(dice: Dice, estate: Estate, name: str, release: str) -> Root:
    uses_terragrunt = release != V0_11 and dice.obstacle(0.08)
    if uses_terragrunt:
        estate.obstacles.add("Terragrunt")

    has_state_of_0_11 = release == V0_12 and not uses_terragrunt and dice.chance(0.35)
    releases = frozenset({release, V0_11} if has_state_of_0_11 else {release})

    code = new_module(dice, estate, f"modules/{name}" if uses_terragrunt else f"envs/{name}", releases)
    keeps_lock_file = release in WITH_LOCK_FILE and dice.chance(0.6)
    return Root(f"envs/{name}", release, code, keeps_lock_file=keeps_lock_file, has_state_of_0_11=has_state_of_0_11)


def new_module(dice: Dice, estate: Estate, folder: str, releases: frozenset[str]) -> Module:
    module = Module(folder, releases)
    add_providers(dice, estate, module)
    add_snippets(dice, estate, module)
    if dice.chance(0.2):
        add_template(dice, estate, module)
    return module


def releases_of(roots: list[Root]) -> frozenset[str]:
    return frozenset(release for root in roots for release in root.code.releases)


def share_module(dice: Dice, estate: Estate) -> Module:
    callers = [estate.roots[0], *(root for root in estate.roots[1:] if dice.chance(0.8))]
    module = new_module(dice, estate, "modules/shared", releases_of(callers))
    pin_module(dice, module, callers)

    for root in callers:
        source = "../shared" if root.uses_terragrunt else "../../modules/shared"
        root.code.add("main.tf", f'module "shared" {{\n  source = "{source}"\n}}\n')
        root.calls.append(module)
    return module


def link_file(dice: Dice, estate: Estate) -> None:
    """Links one file into every root. It lies in the first root, or in a folder of its own."""
    roots = [root for root in estate.roots if not root.uses_terragrunt]
    if not roots:
        return

    snippet = pick(dice, estate, releases_of(roots))
    path = f"{dice.choice(['common', roots[0].folder])}/linked.tf"
    estate.files[path] = disturb(dice, snippet.text.replace("NAME", "linked"))
    estate.links = {link: path for root in roots if (link := f"{root.folder}/linked.tf") != path}
    estate.obstacles.add("a link")


def protect_files(dice: Dice, estate: Estate) -> None:
    paths = [*estate.files, *(root.state for root in estate.roots)]
    called = [module.folder for module in estate.roots[0].calls]

    if dice.obstacle(0.25):
        estate.read_only = [dice.choice(paths)]
        estate.obstacles.add("a read-only file")
    if dice.obstacle(0.25):
        estate.excluded = [dice.choice(paths + called)]
        estate.obstacles.add("an exclude")
    elif dice.obstacle(0.2):
        estate.input = estate.roots[0].folder
        estate.obstacles.add("files outside the input")
