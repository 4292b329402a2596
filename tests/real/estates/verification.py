"""Compares what `--verify=plan` says of an estate with what the target's own plan does."""

from collections.abc import Iterator

from sandbox import binary

from .binaries import HAS_CHANGES, Binaries
from .estate import Estate
from .outcome import Outcome
from .snapshot import Snapshot


def disagreements(binaries: Binaries, estate: Estate, before: Snapshot) -> Iterator[str]:
    """Every root must get the real verdict, and `fix` may edit only a root that then plans."""
    box = binaries.box
    options = [estate.input, *(f"--exclude=/{path}" for path in estate.excluded)]
    options += ["--verify=plan", "--binary", str(binary(estate.target))]

    for command in (["scan"], ["fix", "--yes", "--move-pins"]):
        folder = before.restore(box.work / f"verify-{command[0]}")
        box.run("git", "init", "--quiet", "--template=", cwd=folder)
        report = box.doctor(*command, *options, cwd=folder, ok=None)

        outcome = Outcome(estate, estate.target, "--move-pins" in command, before, Snapshot.of_folder(folder), report)
        verdicts = {verdict["path"]: verdict for verdict in report["roots"]}
        for root in estate.roots:
            problem = binaries.plan(folder, root, estate.target).problem
            plans = problem is None or problem.endswith(HAS_CHANGES)
            # A state that is excluded is not read, so its root cannot be planned.
            verdict = None if root.state in estate.excluded else verdicts.get(root.folder)

            if outcome.edited(root) and not plans:
                yield f"`{command[0]} --verify=plan` edits {root.folder}, which then fails: {problem}"
            if verdict and plans != (verdict["verified"] == "plan" and verdict["status"] == "ready"):
                yield f"`{command[0]} --verify=plan` gives {verdict}, and the real plan {problem or 'passes'}"
