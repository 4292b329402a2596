"""The special shapes that the first root of an estate can have. The seeds take turns, so any eight have them all."""

from enum import Enum

from sandbox import TOFU

from .releases import NEWEST, V0_11, V0_12, V0_13, V1_5


class Shape(Enum):
    ORDINARY = "nothing special"
    UNMARKED = "code with no sign of its release"
    ENVIRONMENTS = "environments in files of any name"
    BLOCKED_MOVE = "a move between the tools that is partly blocked"
    OWN_REPOSITORY = "a unit whose source is its own repository"


TURNS = [
    Shape.ORDINARY,
    Shape.UNMARKED,
    Shape.ENVIRONMENTS,
    Shape.BLOCKED_MOVE,
    Shape.OWN_REPOSITORY,
    Shape.ORDINARY,
    Shape.ENVIRONMENTS,
    Shape.ORDINARY,
]

# The releases that a root of each shape may be on. One that is listed twice is twice as likely.
RELEASES = {
    Shape.UNMARKED: [V0_11],
    Shape.ENVIRONMENTS: [V0_12, V0_12, V0_12, V0_12, V0_13, V1_5, TOFU],
    Shape.BLOCKED_MOVE: [V1_5, NEWEST, NEWEST],
    Shape.OWN_REPOSITORY: [V0_13, V1_5, NEWEST, TOFU],
}

# How it declares the null provider, so that a wrong repair shows: the lock file alone holds the version, or the
# version has to move into a `required_providers` block.
PROVIDER_STYLES = {Shape.BLOCKED_MOVE: "unbounded", Shape.OWN_REPOSITORY: "block and source"}


def shape_of(seed: int) -> Shape:
    return TURNS[seed % len(TURNS)]


def turn_of(seed: int) -> int:
    """How many lower seeds have the same shape."""
    rounds, place = divmod(seed, len(TURNS))
    return rounds * TURNS.count(shape_of(seed)) + TURNS[:place].count(shape_of(seed))
