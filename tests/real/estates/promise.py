"""Checks that every root which worked before `fix` works after it.

- A pinned root works on the release that it was applied with.
- So does an unpinned root, with two exceptions. If its 0.12 state was repaired, it works on 0.13 or the target. If the
  target is of the other tool, it may work on that instead. A 0.11 root is not edited if its state shows
  the release, and otherwise still works on 0.11.
- A root that only leaves the template provider works on the release that it was applied with.
- With `--move-pins`, a root whose pins moved works on the target.
- A root whose environments were not named keeps its pins and states.
- A root with a lock file moves to OpenTofu whole and works there, or stays whole and works on its own release.

To work is to pass `init` and plan no change in every environment, with the same versions of the providers. A root that
has a lock file and stays on its release must pass `init -lockfile=readonly`.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

from sandbox import write

from .binaries import Binaries
from .estate import Root
from .lock_files import has_changed_tools, left_behind, thin_entries
from .outcome import Outcome
from .pins import named_releases
from .releases import NEWEST, V0_11, V0_12, V0_13, same_tool
from .shapes import Shape
from .snapshot import Snapshot


class Promise:
    def __init__(self, binaries: Binaries, providers: dict[str, set[str]]) -> None:
        self.binaries = binaries
        # What each root was applied with, by its folder.
        self.providers = providers
        # The runs of `fix` on one estate often give a root the same files, which need only one plan.
        self.problems: dict[object, str | None] = {}

    def breaches(self, outcome: Outcome) -> Iterator[str]:
        yield from forbidden_writes(outcome)

        for root in filter(outcome.edited, outcome.estate.roots):
            checks = (wrong_pins, left_behind, edited_0_11, stranded_environments, self.failure)
            for breach in (*(check(outcome, root) for check in checks), *thin_entries(outcome, root)):
                if breach:
                    yield f"{root.folder} ({root.release}) {breach}"

        yield from self.spoilt_formatting(outcome)

    def failure(self, outcome: Outcome, root: Root) -> str | None:
        # A state that is held stays on the release that wrote it, while the other environments go on.
        alone = [replace(root, environments=[environment]) for environment in root.environments]
        parts = alone if len({outcome.wrote_state(part) for part in alone}) > 1 else [root]
        return next(filter(None, (self.failure_of_part(outcome, part) for part in parts)), None)

    def failure_of_part(self, outcome: Outcome, root: Root) -> str | None:
        problems = []
        for release in promised_releases(outcome, root):
            problem = self.problem(outcome.after, root, release)
            if problem is None:
                return None
            problems.append(problem)

        if problem := self.problem(outcome.before, root, root.release):
            return f"did not work before `fix` either, which is a fault of the generator: {problem}"
        return f"no longer works: {'; '.join(problems)}"

    def problem(self, snapshot: Snapshot, root: Root, release: str) -> str | None:
        key = (root.folder, release, *((path, snapshot.files[path]) for path in snapshot.paths_of(root)))
        if key not in self.problems:
            run = self.binaries.plan(snapshot.restore(self.scratch(f"plan-{release}")), root, release)
            expected = self.providers[root.folder]
            upgrade = f"{release} runs {sorted(run.providers)} and not {sorted(expected)}"
            self.problems[key] = run.problem or (upgrade if run.providers != expected else None)
        return self.problems[key]

    def spoilt_formatting(self, outcome: Outcome) -> Iterator[str]:
        """Files that passed `fmt -check` with the release of a root that uses them, or are new, and now fail it."""
        changed = [path for path in outcome.changed_paths() if path.endswith(".tf") and path in outcome.after.files]
        roots = [root for root in outcome.estate.roots if root.release != V0_11]

        for release in sorted({root.release for root in roots}):
            paths = [path for path in changed if any(root.reads(path) for root in roots if root.release == release)]
            if not paths:
                continue

            folder = self.scratch("fmt")
            for stage, snapshot in (("before", outcome.before), ("after", outcome.after)):
                write(folder, {flat(stage, path): snapshot.text(path) for path in paths if path in snapshot.files})

            failing = self.binaries.unformatted(folder, release)
            for path in paths:
                if flat("after", path) in failing and flat("before", path) not in failing:
                    yield f"{path} no longer passes `fmt -check` with {release}"

    def scratch(self, name: str) -> Path:
        return Path(mkdtemp(prefix=f"{name}-", dir=self.binaries.box.work))


def flat(stage: str, path: str) -> str:
    return f"{stage}-{path.replace('/', '-')}"


def promised_releases(outcome: Outcome, root: Root) -> list[str]:
    """The root must work on one of these."""
    target = outcome.variant.target or NEWEST

    if (outcome.variant.moves_pins and outcome.moved(root)) or has_changed_tools(outcome, root):
        return [target]
    if root.is_pinned or root.keeps_lock_file or root.release == V0_11 or outcome.variant.leaves_templates:
        return [root.release]
    if root.release == V0_12 and outcome.wrote_state(root):
        return [target, V0_13]
    if outcome.variant.target and not same_tool(root.release, target):
        return [root.release, target]
    return [root.release]


def forbidden_writes(outcome: Outcome) -> Iterator[str]:
    for path in outcome.changed_paths():
        before, after = outcome.before.files.get(path), outcome.after.files.get(path)

        if before and after and before.link != after.link:
            yield f"the link {path} was replaced"
        elif not (before and before.link) and not outcome.estate.may_write(path):
            yield f"{path} was written, though it is excluded, read-only or outside the input"


def wrong_pins(outcome: Outcome, root: Root) -> str | None:
    if not outcome.moved(root) and not has_changed_tools(outcome, root):
        return None
    if outcome.moved(root) and not outcome.variant.moves_pins:
        return "had its pins changed without --move-pins"

    named = named_releases(outcome.after, root)
    # After a move to the other tool, the first tool's version may stay beside the new one.
    for_target = {release for release in named if same_tool(release, outcome.variant.target)}
    if root.has_version_file and for_target != {outcome.variant.target}:
        return f"was moved, but its version files name {sorted(named)}"
    return None


def edited_0_11(outcome: Outcome, root: Root) -> str | None:
    is_known_as_0_11 = root.release == V0_11 and root.shape is not Shape.UNMARKED
    return "was edited, though only 0.11 has run it" if is_known_as_0_11 else None


def stranded_environments(outcome: Outcome, root: Root) -> str | None:
    """The state of the last `init` may be repaired, and so may a `.tfstate` file that no file in the root claims."""
    pointer = f"{root.folder}/.terraform/terraform.tfstate"
    in_use = outcome.before.text(pointer) if pointer in outcome.before.files else ""
    claimed = [
        environment.state
        for environment in root.environments
        if (environment.file or "").startswith(f"{root.folder}/") or not environment.state.endswith(".tfstate")
    ]
    others = [state for state in claimed if Path(state).name not in in_use]

    if outcome.has_unnamed_states(root) and (outcome.moved(root) or set(others) & set(outcome.changed_paths())):
        return "had its pins or a state changed, though its environments were not named"
    return None
