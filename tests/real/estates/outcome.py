"""What one run of `fix` did to an estate."""

from dataclasses import dataclass
from typing import Any

from .estate import Estate, Root
from .pins import have_moved
from .snapshot import Snapshot
from .variant import Variant


@dataclass
class Outcome:
    estate: Estate
    variant: Variant
    before: Snapshot
    after: Snapshot
    report: dict[str, Any]

    def changed_paths(self) -> list[str]:
        return self.before.differences(self.after)

    def edited(self, root: Root) -> bool:
        return any(map(root.reads, self.changed_paths()))

    def converted(self, root: Root) -> bool:
        return root.has_state_of_0_11 and self.wrote_state(root)

    def wrote_state(self, root: Root) -> bool:
        return any(state in self.changed_paths() for state in root.states)

    def has_unnamed_states(self, root: Root) -> bool:
        return bool(root.environments) and not self.variant.names_environments

    def moved(self, root: Root) -> bool:
        return have_moved(self.before, self.after, root)

    def held(self, root: Root) -> bool:
        findings = [finding for finding in self.report["findings"] if finding.get("held")]
        return any(root.folder in finding["roots"] or root.reads(finding["path"] or "") for finding in findings)
