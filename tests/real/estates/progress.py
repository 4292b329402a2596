"""Checks that `fix` does not keep its promise by holding everything.

In an estate with no obstacle, only a pin to 0.12 may hold a repair, and with `--move-pins` not even that.
Environments are an obstacle only to a run that does not name them.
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
# A state may still list a data source that is gone among the `dependencies` of a resource, which does no harm.
TEMPLATE_PROVIDER = re.compile(r'(hashicorp/|provider\.)template|"template(_file)?"|\.text\.|\btemplate\s*=')


def omissions(outcome: Outcome) -> Iterator[str]:
    roots = outcome.estate.roots
    if outcome.estate.obstacles or any(map(outcome.has_unnamed_states, roots)):
        return
    if outcome.variant.leaves_templates:
        yield from templates_left(outcome)
        return
    if not outcome.variant.moves_pins and any(may_be_kept_on_0_12(outcome, root) for root in roots):
        return

    for root in roots:
        must_move = outcome.variant.moves_pins and root.is_pinned and root.release != outcome.variant.target
        if must_move and not outcome.moved(root):
            yield f"{root.folder} ({root.release}) was not moved, though nothing is in the way"
        elif left := next(leftovers(outcome, root), None):
            yield f"{root.folder} ({root.release}) still has {left}, though nothing is in the way"


def templates_left(outcome: Outcome) -> Iterator[str]:
    """A state of 0.11 must be converted first, and `~> 0.12.0` does not promise the functions of 0.12.2."""
    roots = outcome.estate.roots
    if any(root.has_state_of_0_11 or may_be_kept_on_0_12(outcome, root) for root in roots):
        return

    for root in roots:
        for path in outcome.after.paths_of(root):
            may_name_it = path.endswith((".tf", ".hcl")) or path in root.states
            if may_name_it and TEMPLATE_PROVIDER.search(outcome.after.text(path)):
                yield f"{root.folder} ({root.release}) still has the template provider in {path}"


def may_be_kept_on_0_12(outcome: Outcome, root: Root) -> bool:
    return root.release == V0_12 and (root.is_pinned or bool(constraints(outcome.before, root)))


def leftovers(outcome: Outcome, root: Root) -> Iterator[str]:
    for state in root.states:
        if re.search(LEGACY_PROVIDER, outcome.after.text(state)):
            yield f"a legacy provider in {state}"

    for path in outcome.after.paths_of(root):
        for name, pattern in OLD_SYNTAX.items():
            if path.endswith(".tf") and re.search(pattern, outcome.after.text(path), re.MULTILINE):
                yield f"{name} in {path}"
