"""Has the real binary judge what we say of one refactoring, and the moves that we write for it."""

from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

from plans import Plan, doomed, findings, plan
from sandbox import TOFU, Sandbox, write
from seeds import Verdict

from .changes import Refactoring
from .layout import Builder, Style, files

RELEASES = ["1.15.5", TOFU, "1.15.5", TOFU, "1.5.7"]
REFUSING_RULES = ("refactoring-invalid", "state-destroy-prevented")


def describe(tally: Counter[str]) -> str:
    return (
        f"The plans destroyed {tally['destroyed']} objects, of which we named {tally['named']} and kept "
        f"{tally['saved']} with moves. {tally['refused']} plans failed"
    )


def try_refactoring(seed: int, folder: Path) -> Verdict:
    box, builder, release = Sandbox(folder), Builder(Random(seed)), RELEASES[seed % len(RELEASES)]
    root = builder.module()
    write(box.work, files(root))
    box.terraform(release, "get")
    box.terraform(release, "apply", "-auto-approve")

    Refactoring(builder, root, release).make()
    write(box.work, files(root))
    unknown = [block.name for module in root.tree() for block in module.blocks if block.style is Style.UNKNOWN]
    real = plan(box, release, setup="get")
    report = box.doctor("scan", "--target", release, ok=None)

    verdict = Verdict(seed)
    if real.errors:
        verdict.tally["refused"] = 1
        assert unknown or findings(report, *REFUSING_RULES), f"we miss {real.errors}"
        return verdict

    compare(real, report, unknown)
    verdict.tally.update(destroyed=len(real.actions["delete"]), named=len(doomed(report)))
    verdict.tally["saved"] = check_moves(box, release, real, report)
    return verdict


def compare(real: Plan, report: dict[str, Any], unknown: list[str]) -> None:
    refusals = [finding["message"] for finding in findings(report, *REFUSING_RULES) if finding["severity"] == "error"]
    assert not refusals, f"the plan works, and we say {refusals}"

    named = set(doomed(report))
    assert named <= real.actions["delete"], f"the plan keeps {named - real.actions['delete']}"
    missed = [address for address in real.actions["delete"] - named if not any(name in address for name in unknown)]
    assert not missed, f"we miss {missed}"
    assert report["roots"][0]["destroys"] == len(named)


def check_moves(box: Sandbox, release: str, before: Plan, report: dict[str, Any]) -> int:
    """Returns how many objects the moves keep."""
    offered = [finding for finding in findings(report, "state-would-destroy") if not finding["held"]]
    listed = (resource for finding in offered for resource in finding["resources"])
    saved = {resource["address"]: resource["new_address"] for resource in listed if resource["new_address"]}
    if not saved:
        return 0

    box.doctor("fix", "--yes", "--target", release, "--select", "state-would-destroy", ok=None)
    after = plan(box, release, setup="get")
    assert not after.errors, f"after the moves: {after.errors}"
    assert after.actions["move"] >= set(saved.values()), f"not moved as they are: {saved}, {dict(after.actions)}"
    assert after.actions["create"] <= before.actions["create"] - set(saved.values())
    assert len(after.actions["delete"]) <= len(before.actions["delete"]) - len(saved)
    return len(saved)
