"""What a real plan does with each address, and what a report says that it will."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sandbox import Sandbox


@dataclass
class Plan:
    # The addresses by action, such as "delete", "create", "update" or "move".
    actions: dict[str, set[str]]
    # The summaries.
    errors: list[str]


def plan(box: Sandbox, release: str, *options: str, cwd: str | Path = ".", setup: str = "init") -> Plan:
    """`setup` may be `get` for a root that needs no provider."""
    prepared = box.terraform(release, setup, cwd=cwd, ok=None)
    if prepared.returncode:
        return Plan(defaultdict(set), [prepared.stderr])

    planned = box.terraform(release, "plan", "-json", "-refresh=false", *options, cwd=cwd, ok=None)
    result = Plan(defaultdict(set), [])
    for line in (json.loads(line) for line in planned.stdout.splitlines() if line.startswith("{")):
        if line["type"] == "planned_change":
            result.actions[line["change"]["action"]].add(line["change"]["resource"]["addr"])
        elif line["type"] == "diagnostic" and line["diagnostic"]["severity"] == "error":
            result.errors.append(line["diagnostic"]["summary"])

    if planned.returncode and not result.errors:
        result.errors.append(planned.stderr)
    return result


def findings(report: dict[str, Any], *rules: str) -> list[dict[str, Any]]:
    return [finding for finding in report["findings"] if finding["rule"] in rules]


def doomed(report: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """What the report says of each object that would be destroyed, by address."""
    listed = (resource for finding in findings(report, "state-would-destroy") for resource in finding["resources"])
    return {resource["address"]: resource for resource in listed}
