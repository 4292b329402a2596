"""The releases that roots are applied with, named as `--target` names them."""

from sandbox import TOFU

V0_11, V0_12, V0_13, V1_5, NEWEST = "0.11.14", "0.12.31", "0.13.7", "1.5.7", "1.15.5"

ALL = frozenset({V0_11, V0_12, V0_13, V1_5, NEWEST, TOFU})
SINCE_0_12 = ALL - {V0_11}
SINCE_0_13 = SINCE_0_12 - {V0_12}
WITH_LOCK_FILE = SINCE_0_13 - {V0_13}
BEFORE_0_15 = ALL - WITH_LOCK_FILE


def version(release: str) -> str:
    return release.removeprefix("tofu@")


def numbers(release: str) -> list[int]:
    return [int(part) for part in version(release).split(".")]


def same_tool(one: str, other: str) -> bool:
    return one.startswith("tofu@") == other.startswith("tofu@")
