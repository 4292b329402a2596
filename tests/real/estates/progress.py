"""Checks that `fix` does not keep its promise by holding everything.

In an estate with no obstacle, only a pin to 0.12 may hold a repair, and with `--move-pins` not even that.
"""

import re
from collections.abc import Iterator

from .estate import Root
from .outcome import Outcome
from .pins import constraints
from .releases import V0_12

OLD_SYNTAX = {
    "a quoted type": r'type\s*=\s*"',
    "list() or map()": r"^(?!This is text).*\b(list|map)\((?!any\))",
    'ignore_changes = ["*"]': r'\["\*"\]',
    "a version in a provider block": r'^provider "\w+" \{[^}]*^\s*version\s*=',
}
LEGACY_PROVIDER = r'"provider": "(module\.\w+\.)?provider\.'


def omissions(outcome: Outcome) -> Iterator[str]:
    roots = outcome.estate.roots
    if outcome.estate.obstacles:
        return
    if not outcome.moves_pins and any(may_be_kept_on_0_12(outcome, root) for root in roots):
        return

    for root in roots:
        if outcome.moves_pins and root.is_pinned and root.release != outcome.target and not outcome.moved(root):
            yield f"{root.folder} ({root.release}) was not moved, though nothing is in the way"
        elif left := next(leftovers(outcome, root), None):
            yield f"{root.folder} ({root.release}) still has {left}, though nothing is in the way"


def may_be_kept_on_0_12(outcome: Outcome, root: Root) -> bool:
    return root.release == V0_12 and (root.is_pinned or bool(constraints(outcome.before, root)))


def leftovers(outcome: Outcome, root: Root) -> Iterator[str]:
    if re.search(LEGACY_PROVIDER, outcome.after.text(root.state)):
        yield "a legacy provider in its state"

    for path in outcome.after.paths_of(root):
        for name, pattern in OLD_SYNTAX.items():
            if path.endswith(".tf") and re.search(pattern, outcome.after.text(path), re.MULTILINE):
                yield f"{name} in {path}"
