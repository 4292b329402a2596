"""What one run of `fix` did to an estate."""

from dataclasses import dataclass
from typing import Any

from .estate import Estate, Root
from .pins import have_moved
from .snapshot import Snapshot


@dataclass
class Outcome:
    estate: Estate
    target: str | None
    moves_pins: bool
    before: Snapshot
    after: Snapshot
    report: dict[str, Any]
    # Whether only the migration from the template provider was asked for.
    leaves_templates: bool = False

    def changed_paths(self) -> list[str]:
        return self.before.differences(self.after)

    def edited(self, root: Root) -> bool:
        return any(map(root.reads, self.changed_paths()))

    def converted(self, root: Root) -> bool:
        return root.has_state_of_0_11 and root.state in self.changed_paths()

    def moved(self, root: Root) -> bool:
        return have_moved(self.before, self.after, root)

    def held(self, root: Root) -> bool:
        findings = [finding for finding in self.report["findings"] if finding.get("held")]
        return any(root.folder in finding["roots"] or root.reads(finding["path"] or "") for finding in findings)
