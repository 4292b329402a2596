"""Takes one seed from its estate to a verdict.

Under `work` it leaves `before`, which is the applied estate, a copy for each run of `fix`, and that run's report.
"""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from sandbox import DOCTOR, LOCK, Sandbox

from .binaries import Binaries
from .estate import Estate
from .generate import generate
from .outcome import Outcome
from .progress import omissions
from .promise import Promise
from .snapshot import Snapshot
from .verification import disagreements


@dataclass
class Verdict:
    seed: int
    failures: list[str] = field(default_factory=list)
    # How many roots there are, and how many of them some run of `fix` edited, held or moved.
    roots: Counter[str] = field(default_factory=Counter)


@dataclass
class Variant:
    """One way to run `fix`."""

    name: str
    target: str | None = None
    moves_pins: bool = False
    leaves_templates: bool = False

    def arguments(self, estate: Estate) -> list[str]:
        arguments = ["fix", "--yes", estate.input, *(f"--exclude=/{path}" for path in estate.excluded)]
        if self.target:
            arguments += ["--target", self.target]
        if self.moves_pins:
            arguments.append("--move-pins")
        if self.leaves_templates:
            arguments.append("--select=provider-archived")
        return arguments


class Trial:
    def __init__(self, seed: int, folder: Path) -> None:
        self.estate = generate(seed)
        self.box = Sandbox(folder)
        self.binaries = Binaries(self.box)
        self.verdict = Verdict(seed)

    def run(self) -> Verdict:
        applied = Snapshot.of_estate(self.estate).restore(self.box.work / "applied")
        promise = Promise(self.binaries, self.apply(applied))
        before = Snapshot.of_folder(applied)
        before.restore(self.box.work / "before")

        outcomes = []
        for variant in self.variants():
            if outcome := self.fix(before, variant):
                outcomes.append(outcome)
                for failure in (*promise.breaches(outcome), *omissions(outcome)):
                    self.fail(variant, failure)

        self.verdict.failures.extend(disagreements(self.binaries, self.estate, before))
        self.count(outcomes)
        return self.verdict

    def variants(self) -> list[Variant]:
        target = self.estate.target
        variants = [Variant("plain"), Variant("target", target), Variant("move-pins", target, moves_pins=True)]
        if self.estate.has_templates:
            variants.append(Variant("templates", leaves_templates=True))
        return variants

    def apply(self, folder: Path) -> dict[str, set[str]]:
        """Applies every root, and returns the providers that each has run."""
        providers = {}
        for root in self.estate.roots:
            run = self.binaries.apply(folder, root)
            assert run.problem is None and run.providers, f"the generator's {root.folder} fails: {run.problem}"

            providers[root.folder] = run.providers
            if not root.keeps_lock_file:
                (folder / root.folder / LOCK).unlink(missing_ok=True)

        for path in self.estate.read_only:
            (folder / path).chmod(0o444)
        return providers

    def fix(self, before: Snapshot, variant: Variant) -> Outcome | None:
        """Runs `fix` on a copy, and then again to see that nothing is left for a second run."""
        folder = before.restore(self.box.work / variant.name)
        command = [DOCTOR, *variant.arguments(self.estate), "--format", "json"]
        self.box.run("git", "init", "--quiet", "--template=", cwd=folder)

        result = self.box.run(*command, cwd=folder, ok=None)
        (self.box.work / f"{variant.name}.json").write_text(result.stdout)
        if result.returncode not in (0, 1):
            self.fail(variant, f"exits with {result.returncode}: {' '.join(result.stderr.split())[:240]}")
            return None

        after = Snapshot.of_folder(folder)
        again = after.restore(self.box.work / f"{variant.name}-again")
        self.box.run("git", "init", "--quiet", "--template=", cwd=again)
        self.box.run(*command, cwd=again, ok=None)
        if paths := after.differences(Snapshot.of_folder(again)):
            self.fail(variant, f"a second run changes {', '.join(paths)}")

        report = json.loads(result.stdout)
        return Outcome(self.estate, variant.target, variant.moves_pins, before, after, report, variant.leaves_templates)

    def fail(self, variant: Variant, failure: str) -> None:
        self.verdict.failures.append(f"`{' '.join(variant.arguments(self.estate))}`: {failure}")

    def count(self, outcomes: list[Outcome]) -> None:
        for root in self.estate.roots:
            self.verdict.roots.update(
                applied=1,
                edited=int(any(outcome.edited(root) for outcome in outcomes)),
                held=int(any(outcome.held(root) for outcome in outcomes)),
                converted=int(any(outcome.converted(root) for outcome in outcomes)),
                migrated=int(any(outcome.leaves_templates and outcome.edited(root) for outcome in outcomes)),
                moved=int(any(outcome.moved(root) for outcome in outcomes)),
            )


def describe(roots: Counter[str]) -> str:
    counts = [f"{roots[name]} {name}" for name in ("edited", "held", "moved", "converted")]
    return f"{roots['applied']} roots: {', '.join(counts)}, {roots['migrated']} with templates rewritten"
