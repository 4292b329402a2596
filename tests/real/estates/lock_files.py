"""Reads lock files back, and checks the entries that `fix` has written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from .estate import Root
from .outcome import Outcome
from .snapshot import Snapshot

TERRAFORM_HOST, TOFU_HOST = "registry.terraform.io", "registry.opentofu.org"
ENTRY = re.compile(r'^provider "([^/"]+)/([^"]+)" \{\s+version\s*=\s*"([^"]+)"(.*?)^\}', re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Entry:
    host: str
    source: str
    version: str
    # The rest of the block, which has the hashes.
    rest: str


def entries(snapshot: Snapshot, root: Root) -> list[Entry]:
    text = snapshot.text(root.lock_file) if root.lock_file in snapshot.files else ""
    return [Entry(*parts) for parts in ENTRY.findall(text)]


def locked(snapshot: Snapshot, root: Root, host: str) -> set[str]:
    return {f"{entry.source} {entry.version}" for entry in entries(snapshot, root) if entry.host == host}


def has_changed_tools(outcome: Outcome, root: Root) -> bool:
    """Whether any part of the root has moved to OpenTofu."""
    if not root.may_change_tools(outcome.variant.target):
        return False
    return outcome.moved(root) or bool(locked(outcome.after, root, TOFU_HOST))


def left_behind(outcome: Outcome, root: Root) -> str | None:
    if not has_changed_tools(outcome, root):
        return None
    missing = locked(outcome.before, root, TERRAFORM_HOST) - locked(outcome.after, root, TOFU_HOST)
    return f"was moved to OpenTofu, but {sorted(missing)} is not locked for it" if missing else None


def thin_entries(outcome: Outcome, root: Root) -> Iterator[str]:
    """An entry with one `h1:` and no `zh:` fails on every other platform, so only `--mirror` may ask for it."""
    known = {(entry.host, entry.source) for entry in entries(outcome.before, root)}
    for entry in entries(outcome.after, root):
        is_thin = entry.rest.count('"h1:') == 1 and '"zh:' not in entry.rest
        if is_thin and (entry.host, entry.source) not in known and not outcome.variant.names_mirror:
            yield f"got a lock entry for {entry.host}/{entry.source} with one h1: and no zh:"
