"""The move from DynamoDB to lock files, and the commands that free a lock, judged by real releases."""

import json
import shutil
from contextlib import contextmanager

import pytest
from plans import findings
from sandbox import DOCTOR, TOFU, binary, reasons_held, rules, s3_backend_block, write
from services.gitlab import STATE

CODE = 'resource "terraform_data" "a" {}\noutput "o" {\n  value = 1\n}\n'
LOCKED = "Error acquiring the state lock"


def reader(bucket):
    return f"""
data "terraform_remote_state" "app" {{
  backend = "s3"
  config = {{
    bucket                      = "{bucket}"
    key                         = "app"
    region                      = "us-east-1"
    dynamodb_table              = "{bucket}"
    use_path_style              = true
    skip_credentials_validation = true
  }}
}}

locals {{
  o = data.terraform_remote_state.app.outputs.o
}}
"""


@contextmanager
def holding_the_lock(box, release, cwd):
    """An apply that waits at its question."""
    holder = box.start(binary(release), f"-chdir={cwd}", "apply", "-input=true", "-replace=terraform_data.a")
    while "Only 'yes'" not in holder.stdout.readline():
        assert holder.poll() is None, holder.stderr.read()
    yield holder
    holder.communicate("no\n")


def assert_exclude_each_other(box, release, *folders):
    for holder, other in (folders, reversed(folders)):
        with holding_the_lock(box, release, holder):
            assert LOCKED in box.refusal(release, "plan", cwd=other)


@pytest.mark.parametrize("release", ["1.15.5", TOFU])
def test_two_runs_exclude_each_other_at_every_step(box, s3, release):
    write(box.work, {"app/main.tf": s3.block() + CODE, "reader/main.tf": reader(s3.bucket)})
    box.apply(release, cwd="app")
    box.terraform(release, "workspace", "new", "dev", cwd="app")
    box.apply(release, cwd="app")
    box.terraform(release, "workspace", "select", "default", cwd="app")
    fix = ("fix", "--yes", "--remote", "--target", release, "--select", "backend-", "--locking")

    assert "`--locking both` first" in reasons_held(box.doctor(*fix, "lockfile"))

    for step in ("both", "lockfile"):
        earlier = shutil.copytree(box.work / "app", box.base / f"before-{step}")
        report = box.doctor(*fix, step)
        assert any(f"s3:::{s3.bucket}/*.tflock" in notice for notice in report["notices"]) == (step == "both")

        assert "Backend configuration changed" in box.refusal(release, "init", cwd="app")
        [changed] = findings(report, "backend-changed")
        box.shell(changed["help"].splitlines()[1], release)
        assert not findings(box.doctor("scan", "--remote", "--locking", step), "backend-changed", "backend-locking")

        box.plans_nothing(release, cwd="app")
        if step == "lockfile":
            assert s3.moto.dynamodb.scan(TableName=s3.bucket)["Items"] == []
        assert_exclude_each_other(box, release, earlier, "app")

    assert not any("dynamodb_table" in path.read_text() for path in box.work.glob("*/main.tf"))
    box.terraform(release, "apply", "-auto-approve", "-replace=terraform_data.a", cwd="app")
    box.plans_nothing(release, cwd="reader")


def test_the_table_stays_while_another_user_of_the_state_has_only_that(box, s3):
    write(box.work, {"a/main.tf": s3.block("use_lockfile = true") + CODE, "b/main.tf": s3.block() + CODE})
    box.apply("1.15.5", cwd="a")

    assert box.doctor("fix", "--yes", "--remote", "--select", "backend-", "--locking", "lockfile")["changes"] == []


@pytest.mark.parametrize("lock", ["item with no record", "file with no record", "file", "item", "killed run"])
def test_the_printed_command_frees_the_lock(box, s3, lock):
    """The backend names only the table, or only the file where the lock is an item."""
    more = "use_lockfile = true" if lock in ("item", "file with no record") else f'dynamodb_table = "{s3.bucket}"'
    write(box.work, {"main.tf": s3_backend_block(s3.bucket, "app", more) + CODE})
    box.apply("1.15.5")
    record = "" if "no record" in lock else json.dumps({"ID": "1", "Who": "ann", "Created": "2020-01-02T03:04:05Z"})
    if lock == "killed run":
        with holding_the_lock(box, "1.15.5", ".") as holder:
            holder.kill()
    elif "item" in lock:
        item = {"LockID": {"S": f"{s3.bucket}/app"}} | ({"Info": {"S": record}} if record else {})
        s3.moto.dynamodb.put_item(TableName=s3.bucket, Item=item)
    else:
        s3.moto.s3.put_object(Bucket=s3.bucket, Key="app.tflock", Body=record)

    scan = ("scan", "--remote", *(["--dynamodb-table", s3.bucket] if lock == "item" else []))
    [finding] = findings(box.doctor(*scan), "state-locked")
    assert ("days, since 2020" in finding["message"]) == (lock in ("file", "item"))
    box.env["TF_CLI_ARGS_force_unlock"] = "-force"
    box.shell(finding["help"].splitlines()[1])

    assert "state-locked" not in rules(box.doctor(*scan))
    box.plans_nothing("1.15.5")


@pytest.mark.parametrize("release", ["1.15.5", TOFU])
def test_the_lock_of_a_killed_run_on_the_http_backend_can_be_freed(box, http, release):
    write(box.work, {"main.tf": http.block() + CODE})
    box.apply(release)
    write(box.work, {"copy.json": http.get().replace(b'"value": 1', b'"value": 2').replace(b'"value":1', b'"value":2')})
    with holding_the_lock(box, release, ".") as holder:
        holder.kill()

    said = box.run(DOCTOR, "restore", "--from", "copy.json", "--yes", ok=2).stderr
    assert STATE in http.locks
    box.terraform(release, "force-unlock", "-force", said.split("`terraform force-unlock ")[1].split("`")[0])

    box.plans_nothing(release)


def test_a_comment_that_goes_on_holds_the_edit(box, bucket):
    block = s3_backend_block(bucket, "app", f'dynamodb_table = "{bucket}" /* a\n b */')
    write(box.work, {"main.tf": block + 'terraform {\n  required_version = ">= 1.10"\n}\n'})

    report = box.doctor("fix", "--yes", "--locking", "both", ok=None)
    assert report["changes"] == [] and "comment that goes on" in reasons_held(report)


def test_readers_that_are_written_oddly_are_edited_or_named(box, bucket):
    block = s3_backend_block(bucket, "app", f'dynamodb_table = "{bucket}"\nuse_lockfile = true')
    write(box.work / "app", {"main.tf": block + CODE})
    box.apply("1.15.5", cwd="app")
    table = f'dynamodb_table              = "{bucket}"'
    computed = reader(bucket).replace("config = {", "config = merge({}, {").replace("  }\n}", "  })\n}")
    write(box.work, {"tab/main.tf": reader(bucket).replace(table, table + "\t,"), "computed/main.tf": computed})

    report = box.doctor("fix", "--yes", "--remote", "--locking", "lockfile")
    assert [finding["roots"] for finding in findings(report, "backend-locking")] == [["computed"]]
    assert "dynamodb_table" not in (box.work / "tab/main.tf").read_text()
    box.apply("1.15.5", cwd="tab")
