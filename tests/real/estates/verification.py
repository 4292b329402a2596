"""Compares what `--verify=plan` says of an estate with what the target's own plan does."""

from collections.abc import Iterator

from sandbox import binary

from .binaries import HAS_CHANGES, Binaries
from .copies import Copies
from .estate import Estate
from .outcome import Outcome
from .shapes import Shape
from .snapshot import Snapshot
from .variant import Variant


def is_compared(seed: int, estate: Estate) -> bool:
    """It doubles the cost of a seed, so only some get it. The other shapes hide a state or a source from `--verify`."""
    return seed % 3 == 2 and estate.shape in (Shape.ORDINARY, Shape.BLOCKED_MOVE)


def disagreements(binaries: Binaries, copies: Copies, before: Snapshot) -> Iterator[str]:
    """Every root must get the real verdict, and `fix` may edit only a root that then plans."""
    box, estate = binaries.box, copies.estate
    options = [estate.input, *(f"--exclude=/{path}" for path in estate.excluded)]
    options += ["--verify=plan", "--binary", str(binary(estate.target))]

    for command in (["scan"], ["fix", "--yes", "--move-pins"]):
        folder = copies.create(f"verify-{command[0]}", before)
        report = box.doctor(*command, *options, cwd=folder, ok=None)

        variant = Variant(folder.name, estate.target, moves_pins="--move-pins" in command)
        outcome = Outcome(estate, variant, before, copies.read(folder), report)
        verdicts = {verdict["path"]: verdict for verdict in report["roots"]}
        for root in estate.roots:
            problem = binaries.plan(folder, root, estate.target).problem
            plans = problem is None or problem.endswith(HAS_CHANGES)
            # A state that is excluded is not read, so its root cannot be planned.
            verdict = None if set(root.states) & set(estate.excluded) else verdicts.get(root.folder)

            if outcome.edited(root) and not plans:
                yield f"`{command[0]} --verify=plan` edits {root.folder}, which then fails: {problem}"
            if verdict and plans != (verdict["verified"] == "plan" and verdict["status"] == "ready"):
                yield f"`{command[0]} --verify=plan` gives {verdict}, and the real plan {problem or 'passes'}"
