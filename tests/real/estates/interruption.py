"""Kills `fix` at a random write, and checks that nothing is left half done."""

from collections.abc import Iterator
from pathlib import Path

from killing import count_writes, kill_at_write
from sandbox import DOCTOR, Sandbox

from .copies import Copies
from .dice import Dice
from .outcome import Outcome


def choose_run(dice: Dice, outcomes: list[Outcome]) -> Outcome | None:
    """The more files a run has changed, the more ways it has to be left half done."""
    weights = [len(outcome.changed_paths()) ** 2 for outcome in outcomes]
    return dice.choices(outcomes, weights)[0] if any(weights) else None


def loose_ends(dice: Dice, copies: Copies, outcome: Outcome) -> Iterator[str]:
    """Repeats the run that gave `outcome`, and kills it."""
    box = copies.box
    command = [DOCTOR, *outcome.variant.arguments(outcome.estate), "--parallelism=1"]
    writes = count_writes(box, *command, cwd=copies.create("counted", outcome.before))
    number = dice.randint(1, writes)
    killed = f"killed at write {number} of {writes}"

    folder = copies.create("killed", outcome.before)
    if not kill_at_write(box, number, *command, cwd=folder):
        yield f"was to be {killed}, but made fewer this time"
        return

    interim = copies.read(folder)
    to_come = interim.differences(outcome.after)
    if to_come and interim.differences(outcome.before):
        ready = ready_roots(box, folder, outcome)
        for root in outcome.estate.roots:
            if root.folder in ready and (paths := list(filter(root.reads, to_come))):
                yield f"{killed}, {root.folder} is called ready before the change to {', '.join(paths)}"

    box.run(*command, cwd=folder, ok=None)
    if paths := copies.read(folder).differences(outcome.after):
        yield f"{killed} and run again, it gives another {', '.join(paths)}"


def ready_roots(box: Sandbox, folder: Path, outcome: Outcome) -> set[str]:
    report = box.doctor("scan", *outcome.variant.options(outcome.estate), cwd=folder, ok=None)
    return {root["path"] for root in report["roots"] if root["status"] == "ready"}
