"""Builds the estate for a seed. The same seed always gives the same estate."""

from sandbox import TOFU

from .blockers import block_move
from .dice import Dice
from .environments import add_environments
from .estate import Estate, Module, Root
from .pins import add_version_file, pin_module, pin_root
from .providers import add_providers
from .releases import NEWEST, V0_11, V0_12, V0_13, V1_5, WITH_LOCK_FILE, numbers, same_tool
from .render import disturb, render_module, render_unit
from .shapes import PROVIDER_STYLES, RELEASES, Shape, shape_of, turn_of
from .syntax import add_snippets, add_unmarked_snippets, pick
from .templates import add_template

# The old releases accept the most that needs repair.
WEIGHTS = {V0_11: 3, V0_12: 7, V0_13: 4, V1_5: 2, NEWEST: 2, TOFU: 2}


def generate(seed: int) -> Estate:
    shape = shape_of(seed)
    # A further obstacle often holds the very repair that a shape is there to try.
    dice = Dice(seed, share_with_obstacles=0.65 if shape is Shape.ORDINARY else 0.3)
    releases = choose_releases(dice, shape)
    estate = Estate(TOFU if shape is Shape.BLOCKED_MOVE else choose_target(dice, releases), shape)
    for name, release in zip("abc", releases, strict=False):
        estate.roots.append(new_root(dice, estate, name, release, shape if name == "a" else Shape.ORDINARY))
    if V0_11 in releases:
        estate.obstacles.add("0.11")
    if not all(same_tool(release, estate.target) for release in releases):
        estate.obstacles.add("a target of the other tool")

    if len(set(releases)) == 1 and shape is not Shape.UNMARKED and dice.chance(0.2):
        add_version_file(dice, estate, "", estate.roots)
    for root in estate.roots:
        if root.shape not in (Shape.UNMARKED, Shape.BLOCKED_MOVE):
            pin_root(dice, estate, root)
    finish_shape(dice, estate, estate.roots[0], turn_of(seed))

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


def choose_releases(dice: Dice, shape: Shape) -> list[str]:
    count = dice.choice([1, 1, 1, 2, 2, 3])
    releases = [release for release in WEIGHTS if dice.allows_obstacles or release != V0_11]
    chosen = dice.choices(releases, [WEIGHTS[release] for release in releases], k=count)
    if shape in RELEASES:
        chosen[0] = dice.choice(RELEASES[shape])
    return chosen[:1] * count if dice.chance(0.3) else chosen


def choose_target(dice: Dice, releases: list[str]) -> str:
    if TOFU in releases or dice.obstacle(0.2):
        return TOFU
    return dice.choice([NEWEST, NEWEST, max([V1_5, *releases], key=numbers)])


def new_root(dice: Dice, estate: Estate, name: str, release: str, shape: Shape) -> Root:
    is_ordinary = shape is Shape.ORDINARY
    uses_terragrunt = shape is Shape.OWN_REPOSITORY or (is_ordinary and release != V0_11 and dice.obstacle(0.08))
    if uses_terragrunt:
        estate.obstacles.add("Terragrunt")

    has_state_of_0_11 = is_ordinary and release == V0_12 and not uses_terragrunt and dice.chance(0.35)
    releases = frozenset({release, V0_11} if has_state_of_0_11 else {release})

    folder = f"envs/{name}"
    code = Module(f"modules/{name}" if uses_terragrunt else folder, releases)
    fill_module(dice, estate, code, PROVIDER_STYLES.get(shape))
    keeps_lock_file = shape is Shape.BLOCKED_MOVE or (release in WITH_LOCK_FILE and dice.chance(0.6))
    return Root(folder, release, code, shape, keeps_lock_file=keeps_lock_file, has_state_of_0_11=has_state_of_0_11)


def finish_shape(dice: Dice, estate: Estate, root: Root, turn: int) -> None:
    match root.shape:
        case Shape.UNMARKED:
            add_unmarked_snippets(dice, root.code)
            estate.withheld += root.states
        case Shape.ENVIRONMENTS:
            add_environments(dice, estate, root, turn)
        case Shape.BLOCKED_MOVE:
            block_move(dice, estate, root, turn)


def fill_module(dice: Dice, estate: Estate, module: Module, provider_style: str | None = None) -> None:
    add_providers(dice, estate, module, provider_style)
    add_snippets(dice, estate, module)
    if dice.chance(0.2):
        add_template(dice, estate, module)


def releases_of(roots: list[Root]) -> frozenset[str]:
    return frozenset(release for root in roots for release in root.code.releases)


def share_module(dice: Dice, estate: Estate) -> Module:
    callers = [estate.roots[0], *(root for root in estate.roots[1:] if dice.chance(0.8))]
    module = Module("modules/shared", releases_of(callers))
    fill_module(dice, estate, module)
    if estate.shape is not Shape.UNMARKED:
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
    paths = [*estate.files, *(state for root in estate.roots for state in root.states)]
    called = [module.folder for module in estate.roots[0].calls]

    if dice.obstacle(0.25):
        estate.read_only.append(dice.choice(paths))
        estate.obstacles.add("a read-only file")
    if dice.obstacle(0.25):
        estate.excluded = [dice.choice(paths + called)]
        estate.obstacles.add("an exclude")
    elif dice.obstacle(0.2) and not estate.roots[0].runs_committed_code:
        estate.input = estate.roots[0].folder
        estate.obstacles.add("files outside the input")
