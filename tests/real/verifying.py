"""What the tests of `--verify` share."""

from pathlib import Path
from typing import Any

from sandbox import Sandbox, binary, launcher, rules, write

Report = dict[str, Any]


def verify(box: Sandbox, command: str, *more: str, release: str = "1.15.5", ok: int | None = 0) -> Report:
    """Runs a command with the release's binary, and with `--verify` unless `more` has a form of that."""
    flag = [] if any(word.startswith("--verify=") for word in more) else ["--verify"]
    yes = ["--yes"] if command == "fix" else []
    return box.doctor(command, *yes, *flag, "--binary", binary(release), *more, ok=ok)


def findings(report: Report, rule: str = "verify-failed") -> list[dict[str, Any]]:
    return [finding for finding in report["findings"] if finding["rule"] == rule]


def places(report: Report) -> list[tuple[str, int | None]]:
    return [(finding["path"], finding["line"]) for finding in findings(report)]


def verdicts(report: Report) -> dict[str, tuple[str, str | None]]:
    return {root["path"]: (root["status"], root["verified"]) for root in report["roots"]}


def snapshot(folder: Path) -> dict[Path, bytes | None]:
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def offer(box: Sandbox, provider: str, version: str) -> None:
    """Puts that version of a real provider into the mirror."""
    for host in ("registry.terraform.io", "registry.opentofu.org"):
        name = f"{host}/hashicorp/{provider}/{version}/linux_amd64/terraform-provider-{provider}_v{version}"
        write(box.mirror, {name: launcher(provider, version)})
        (box.mirror / name).chmod(0o755)


def wrap(box: Sandbox, script: str, release: str = "1.15.5") -> Path:
    """A program that runs `script` and then the release."""
    program = write(box.base, {"wrapper": f'#!/bin/sh\n{script}\nexec "{binary(release)}" "$@"\n'}) / "wrapper"
    program.chmod(0o755)
    return program


def errors_beside_ours(box: Sandbox, target: str, printed: str | None, depth: str = "plan") -> list[dict[str, Any]]:
    """Asserts the verdict of the real release, whose error is `printed`. Returns what `verify-failed` adds to ours."""
    report = verify(box, "scan", f"--verify={depth}", "--remote", release=target, ok=None)
    errors = rules(report, "error") - {"removed-block-destroys"}
    assert bool(errors) == bool(printed), f"{target}: {errors}\n{printed}"

    for root in [] if printed else report["roots"]:
        expected = "validate" if root["state"] == "not-checked" else depth
        assert root["verified"] == expected, f"{target}: {report['findings']}"
    return findings(report) if errors != {"verify-failed"} else []
