"""Takes one seed from its estate to a verdict.

Under `work` it leaves `before`, which is the applied estate, a copy for each run of `fix`, and that run's report.
The copy in which a run was killed and then repeated is `killed`.
"""

import json
from collections import Counter
from pathlib import Path

from sandbox import DOCTOR, Sandbox
from seeds import Verdict

from .binaries import Binaries
from .copies import Copies
from .dice import Dice
from .estate import BACKEND_POINTER
from .generate import generate
from .interruption import choose_run, loose_ends
from .outcome import Outcome
from .progress import omissions
from .promise import Promise
from .snapshot import Snapshot
from .variant import Variant, variants_of
from .verification import disagreements, is_compared


class Trial:
    """Its tally has how many roots there are, and how many of them some run of `fix` edited, held or moved."""

    def __init__(self, seed: int, folder: Path) -> None:
        self.seed = seed
        self.estate = generate(seed)
        self.box = Sandbox(folder)
        self.binaries = Binaries(self.box)
        self.verdict = Verdict(seed)

    def run(self) -> Verdict:
        applied = Snapshot.of_estate(self.estate).restore(self.box.work / "applied")
        promise = Promise(self.binaries, self.apply(applied))
        before = Snapshot.of_folder(applied)
        before.restore(self.box.work / "before")
        copies = Copies(self.box, self.estate, before)

        outcomes = []
        for variant in variants_of(self.estate):
            if outcome := self.fix(copies, before, variant):
                outcomes.append(outcome)
                for failure in (*promise.breaches(outcome), *omissions(outcome)):
                    self.fail(variant, failure)

        self.interrupt(copies, outcomes)
        if is_compared(self.seed, self.estate):
            self.verdict.failures.extend(disagreements(self.binaries, copies, before))
        self.count(outcomes)
        return self.verdict

    def apply(self, folder: Path) -> dict[str, set[str]]:
        """Applies every root, and returns the providers that each has run."""
        providers = {}
        for root in self.estate.roots:
            run = self.binaries.apply(folder, root)
            assert run.problem is None and run.providers, f"the generator's {root.folder} fails: {run.problem}"

            providers[root.folder] = run.providers
            if not root.keeps_lock_file:
                (folder / root.lock_file).unlink(missing_ok=True)
            if not root.keeps_backend_pointer:
                (folder / root.folder / BACKEND_POINTER).unlink(missing_ok=True)

        for path in self.estate.read_only:
            (folder / path).chmod(0o444)
        return providers

    def fix(self, copies: Copies, before: Snapshot, variant: Variant) -> Outcome | None:
        """Runs `fix` on a copy, and then again to see that nothing is left for a second run."""
        folder = copies.create(variant.name, before)
        command = [DOCTOR, *variant.arguments(self.estate), "--format", "json"]

        result = self.box.run(*command, cwd=folder, ok=None)
        (self.box.work / f"{variant.name}.json").write_text(result.stdout)
        if result.returncode not in (0, 1):
            self.fail(variant, f"exits with {result.returncode}: {' '.join(result.stderr.split())[:240]}")
            return None

        after = copies.read(folder)
        if after != before:
            again = copies.create(f"{variant.name}-again", after)
            self.box.run(*command, cwd=again, ok=None)
            if paths := after.differences(copies.read(again)):
                self.fail(variant, f"a second run changes {', '.join(paths)}")

        return Outcome(self.estate, variant, before, after, json.loads(result.stdout))

    def interrupt(self, copies: Copies, outcomes: list[Outcome]) -> None:
        dice = Dice(self.seed)
        if outcome := choose_run(dice, outcomes):
            for failure in loose_ends(dice, copies, outcome):
                self.fail(outcome.variant, failure)

    def fail(self, variant: Variant, failure: str) -> None:
        self.verdict.failures.append(f"`{' '.join(variant.arguments(self.estate))}`: {failure}")

    def count(self, outcomes: list[Outcome]) -> None:
        for root in self.estate.roots:
            self.verdict.tally.update(
                applied=1,
                edited=int(any(outcome.edited(root) for outcome in outcomes)),
                held=int(any(outcome.held(root) for outcome in outcomes)),
                converted=int(any(outcome.converted(root) for outcome in outcomes)),
                migrated=int(any(outcome.variant.leaves_templates and outcome.edited(root) for outcome in outcomes)),
                moved=int(any(outcome.moved(root) for outcome in outcomes)),
            )


def describe(roots: Counter[str]) -> str:
    counts = [f"{roots[name]} {name}" for name in ("edited", "held", "moved", "converted")]
    return f"{roots['applied']} roots: {', '.join(counts)}, {roots['migrated']} with templates rewritten"
