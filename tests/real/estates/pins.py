"""Pins roots and modules to their releases, and reads pins back."""

import re
from pathlib import PurePosixPath

from sandbox import TOFU

from .dice import Dice
from .estate import UPGRADE_FILE, VERSION_FILES, Estate, Module, Root
from .releases import numbers, version
from .snapshot import Snapshot

CONSTRAINT = re.compile(r'(?:required_version|terraform_version_constraint)"?\s*[=:]\s*"([^"]*)"')


def tight_constraint(dice: Dice, release: str) -> str:
    """A constraint that allows no other minor release."""
    major, minor, _ = numbers(release)
    exact, first, following = version(release), f"{major}.{minor}.0", f"{major}.{minor + 1}.0"
    return dice.choice([exact, f"= {exact}", f"~> {first}", f"~> {exact}", f">= {first}, < {following}"])


def loose_constraint(dice: Dice, release: str) -> str:
    major, minor, _ = numbers(release)
    return dice.choice([f">= {major}.{minor}", f">= {version(release)}", f"~> {major}.{minor}"])


def pin_root(dice: Dice, estate: Estate, root: Root) -> None:
    if root.has_state_of_0_11:
        root.is_pinned |= dice.chance(0.3)
        constraint = tight_constraint(dice, root.release) if root.is_pinned else ">= 0.12"
        root.code.add(UPGRADE_FILE, f'terraform {{\n  required_version = "{constraint}"\n}}\n')
    elif dice.chance(0.4):
        root.code.required_version = tight_constraint(dice, root.release)
        root.is_pinned = True
    elif dice.chance(0.25):
        root.code.required_version = loose_constraint(dice, root.release)

    if not root.has_version_file and dice.chance(0.25):
        add_version_file(dice, estate, f"{root.folder}/", [root])


def pin_module(dice: Dice, module: Module, callers: list[Root]) -> None:
    oldest = min(module.releases, key=numbers)

    if len(module.releases) == 1 and dice.chance(0.25):
        module.required_version = tight_constraint(dice, oldest)
        for root in callers:
            root.is_pinned = True
    elif dice.chance(0.3):
        module.required_version = f">= {version(oldest)}"


def add_version_file(dice: Dice, estate: Estate, prefix: str, roots: list[Root]) -> None:
    """Pins `roots`, which have one release, with a file whose path starts with `prefix`."""
    release = roots[0].release
    tool = "opentofu" if release == TOFU else "terraform"

    if dice.chance(0.6):
        path, text = f"{prefix}.{tool}-version", f"{version(release)}\n"
    else:
        path, text = f"{prefix}.tool-versions", f"nodejs 20.11.0\n{tool} {version(release)} # as in CI\n"

    estate.files[path] = text
    for root in roots:
        root.has_version_file = True
        root.is_pinned = True


def constraints(snapshot: Snapshot, root: Root) -> list[str]:
    texts = [snapshot.text(path) for path in snapshot.paths_of(root)]
    return sorted(constraint for text in texts for constraint in CONSTRAINT.findall(text))


def named_releases(snapshot: Snapshot, root: Root) -> set[str]:
    """The releases that the root's version files name."""
    found = set()
    for path in snapshot.paths_of(root):
        name, text = PurePosixPath(path).name, snapshot.text(path)
        if name in VERSION_FILES:
            lines = text if name == ".tool-versions" else f"{name[1:].removesuffix('-version')} {text}"
            found |= set(re.findall(r"^terraform (\S+)", lines, re.MULTILINE))
            found |= {f"tofu@{number}" for number in re.findall(r"^opentofu (\S+)", lines, re.MULTILINE)}
    return found


def have_moved(before: Snapshot, after: Snapshot, root: Root) -> bool:
    return any(read(before, root) != read(after, root) for read in (constraints, named_releases))
