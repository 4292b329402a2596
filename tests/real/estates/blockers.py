"""Puts something in the way of one part of a root's move from Terraform to OpenTofu."""

from .dice import Dice
from .estate import VERSION_FILES, Estate, Root
from .pins import add_version_file, tight_constraint
from .releases import NEWEST, V1_5
from .syntax import resource

NEWER_PIN = "a pin that is newer than the target"
FUNCTION = "a function that only Terraform has"
READ_ONLY_LOCK = "a read-only lock file"
READ_ONLY_VERSION = "a read-only version file"

# By the root's release. Only the newest is ahead of OpenTofu.
BLOCKERS = {
    NEWEST: [NEWER_PIN, FUNCTION, READ_ONLY_LOCK, READ_ONLY_VERSION],
    V1_5: [READ_ONLY_LOCK, READ_ONLY_VERSION],
}


def block_move(dice: Dice, estate: Estate, root: Root, turn: int) -> None:
    """It also gives the root its pins, since those of `pin_root` would often block the move by themselves."""
    blockers = BLOCKERS[root.release]
    blocker = blockers[turn % len(blockers)]
    estate.obstacles.add(blocker)

    if blocker == NEWER_PIN or (root.release == V1_5 and dice.chance(0.5)):
        root.code.required_version = tight_constraint(dice, root.release)
        root.is_pinned = True
    if not root.has_version_file and (blocker in (READ_ONLY_LOCK, READ_ONLY_VERSION) or dice.chance(0.3)):
        add_version_file(dice, estate, f"{root.folder}/", [root])

    if blocker == FUNCTION:
        root.code.add("main.tf", resource("convert(1, string)").replace("NAME", "converted"))
    elif blocker == READ_ONLY_LOCK:
        estate.read_only.append(root.lock_file)
    elif blocker == READ_ONLY_VERSION:
        estate.read_only += [path for path in estate.files if path.endswith(VERSION_FILES) and root.reads(path)]
