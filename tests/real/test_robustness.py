"""Crashes, full disks, races and odd files: a state is always the whole original or the whole repair."""

import json
import os
import random
import resource
import signal
import subprocess
import time

import pytest
from sandbox import DOCTOR, LOCK, RESOURCE, binary, entry, rules, state, stock, write

STATE = "terraform.tfstate"
SMALL = state(entry("provider.null"), writer="0.12.31").encode()


def large():
    padded = entry("provider.null")
    padded["instances"] = [{"schema_version": 0, "attributes": {"id": "x" * 4000}}]
    return state(*({**padded, "name": f"r{number}"} for number in range(500)), writer="0.12.31").encode()


def repaired(box, original):
    write(box.base, {"reference.json": original})
    return box.run(DOCTOR, "fix", box.base / "reference.json", "--out", "-").stdout.encode()


def limited(box, limit, size, *arguments):
    def restrict():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(limit, (size, size))

    options = {"cwd": box.work, "env": box.env, "capture_output": True, "text": True, "timeout": 60}
    return subprocess.run([DOCTOR, *arguments], preexec_fn=restrict, **options)


def test_a_kill_at_any_moment_leaves_a_whole_file(box):
    original, chance = large(), random.Random(13)
    start = time.monotonic()
    new = repaired(box, original)
    duration, outcomes = time.monotonic() - start, set()
    for attempt in range(60):
        box.run("find", ".", "-type", "f", "-delete")
        write(box.work, {STATE: original})
        process = box.start(DOCTOR, "fix", "--yes")
        if attempt == 1:
            process.wait()
        time.sleep(chance.uniform(0, 1.3 * duration) if attempt else 0)
        process.kill()
        process.communicate()
        outcomes.add(content := (box.work / STATE).read_bytes())
        assert content == original or [path.read_bytes() for path in box.work.rglob("*.backup")] == [original]
        assert all(path.stat().st_mode & 0o077 == 0 for path in box.work.iterdir() if path.name != STATE)
    assert outcomes == {original, new}


@pytest.mark.parametrize("room", [0, 100, len(SMALL) + 10])
def test_a_write_that_runs_out_of_room_changes_nothing(box, room):
    write(box.work, {STATE: SMALL})
    result = limited(box, resource.RLIMIT_FSIZE, room, "fix", "--yes")
    assert result.returncode == 2 and "nothing was changed" in result.stderr
    assert [(path.name, path.read_bytes()) for path in box.work.iterdir()] == [(STATE, SMALL)]


def test_of_many_fixes_at_once_exactly_one_writes(box):
    original = large()
    new = repaired(box, original)
    for _ in range(5):
        box.run("find", ".", "-type", "f", "-delete")
        write(box.work, {STATE: original})
        runs = [box.start(DOCTOR, "fix", "--yes", "--format", "json") for _ in range(4)]
        reports = [json.loads(run.communicate()[0]) for run in runs]
        # Each may have found the state open in another, and held its repair.
        reports.append(json.loads(box.run(DOCTOR, "fix", "--yes", "--format", "json").stdout))
        assert sum(change["applied"] for report in reports for change in report["changes"]) == 1
        assert (box.work / STATE).read_bytes() == new
        assert [path.read_bytes() for path in box.work.rglob("*.backup")] == [original]


def with_something_to_prune(box, more):
    null = 'provider["registry.terraform.io/hashicorp/null"]'
    write(box.work, {"main.tf": RESOURCE + more, STATE: state(entry(null), entry(null, "zero", 0))})
    box.terraform("1.15.5", "init")


def test_a_running_apply_stops_us(box):
    wait = 'provisioner "local-exec" { command = "touch started; until [ -e go ]; do sleep 0.1; done" }'
    with_something_to_prune(box, f'resource "null_resource" "slow" {{\n  {wait}\n}}\n')
    apply = box.start(binary("1.15.5"), "apply", "-auto-approve")
    while not (box.work / "started").exists():
        assert apply.poll() is None
        time.sleep(0.05)
    stock(box.mirror, "registry.terraform.io/acme/null", "2.1.2", "null")
    report = box.doctor("fix", "--yes", "--map", "hashicorp/null=acme/null", "--mirror", box.mirror, ok=2)
    (box.work / "go").touch()
    failures = {failure["path"]: failure["message"] for failure in report["failures"]}
    assert "state-locked" in rules(report) and "OperationTypeApply" in failures[STATE]
    assert apply.communicate() and apply.returncode == 0
    box.plans_nothing("1.15.5")


def as_ordinary_user(box, *arguments):
    """Root may write anywhere, so it gives up that right for the run."""
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    return box.run(*drop, DOCTOR, *arguments, ok=2)


def test_read_only_and_unreadable_folders_do_not_stop_the_others(box):
    write(box.work, {f"{name}/{STATE}": SMALL for name in ("read-only", "unreadable", "fine")})
    (box.work / "read-only").chmod(0o555)
    (box.work / "unreadable").chmod(0)
    result = as_ordinary_user(box, "fix", "--yes")
    errors = result.stderr.splitlines()
    box.run("chmod", "755", "read-only", "unreadable")
    assert [line.split(": ")[1] for line in errors] == ["unreadable"]
    assert all("permission denied" in line for line in errors)
    assert "is read-only" in result.stdout
    assert [path.read_bytes() for path in (box.work / "read-only").iterdir()] == [SMALL]
    assert (box.work / "fine" / STATE).read_bytes() != SMALL


@pytest.mark.parametrize(("name", "size"), [(STATE, 3 << 30), ("main.tf", 65 << 20), (LOCK, 1 << 30)])
def test_a_file_past_its_limit_is_refused_without_being_read(box, name, size):
    with open(box.work / name, "wb") as file:
        file.truncate(size)
    result = limited(box, resource.RLIMIT_DATA, 60 << 20, "scan")
    assert result.returncode == 2 and "larger than the limit" in result.stderr


def test_the_prompt(box):
    write(box.work, {STATE: SMALL})
    for answer, code in (("", 1), ("no", 1), ("yes", 0)):
        assert (box.work / STATE).read_bytes() == SMALL
        ours, theirs = os.openpty()
        os.write(ours, f"{answer}\n".encode())
        result = subprocess.run(
            [DOCTOR, "fix"], cwd=box.work, env=box.env, stdin=theirs, capture_output=True, text=True
        )
        assert (
            result.returncode == code and "Change 1 file? [y/N]" in result.stderr and "- provider.null" in result.stdout
        )
    assert (box.work / STATE).read_bytes() != SMALL
