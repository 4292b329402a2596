"""Writing harms no one: a Terraform that waits, git, those whom an ACL names, or a root whose fix is cut short."""

import errno
import fcntl
import os
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from sandbox import DOCTOR, MODERN, RESOURCE, Sandbox, binary, entry, state, write

STATE = "terraform.tfstate"
BACKUPS = ".terraform-doctor-backups"
NULL = 'provider["registry.terraform.io/hashicorp/null"]'
LEGACY = state(entry("provider.null"), writer="0.12.31").encode()
OLD_SYNTAX = 'locals {\n  passwords = list("hunter2")\n}\n'


def files_in(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("target", ["0.13.7", *MODERN])
@pytest.mark.parametrize("has_hard_link", [False, True])
def test_a_terraform_that_waits_for_the_lock_applies_into_the_live_state(box, target, has_hard_link):
    resources = RESOURCE + 'resource "null_resource" "new" {}\n'
    write(box.work, {"main.tf": resources, STATE: state(entry(NULL), entry(NULL, "zero", 0))})
    write(box.work, {f".{STATE}.lock.info": '{"ID": "another apply"}'})
    box.terraform(target, "init")
    if has_hard_link:
        os.link(box.work / STATE, box.base / "other")

    with open(box.work / STATE, "r+") as holder:
        fcntl.lockf(holder, fcntl.LOCK_EX)
        apply = box.start(binary(target), "apply", "-auto-approve", "-lock-timeout=120s")
        assert "Acquiring state lock" in apply.stdout.readline()
        # It now has the file open and sleeps between tries; it wakes only after our run.
        apply.send_signal(signal.SIGSTOP)
        os.waitpid(apply.pid, os.WUNTRACED)
    report = box.doctor("fix", "--yes", "--prune-empty", STATE, ok=None)
    apply.send_signal(signal.SIGCONT)

    assert [("has the state open" in change["held"]) for change in report["changes"]] == (
        [] if has_hard_link else [True]
    )
    assert "1 added" in apply.communicate()[0] and apply.returncode == 0
    box.plans_nothing(target)


def kill_at_byte(box: Sandbox, size: int) -> None:
    """Runs a fix that the kernel kills, with no chance to tidy up, when a file would grow past `size`."""

    def restrict() -> None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    options = {"cwd": box.work, "env": box.env, "capture_output": True, "timeout": 60}
    assert subprocess.run([DOCTOR, "fix", "--yes"], preexec_fn=restrict, **options).returncode == -signal.SIGXFSZ


def test_a_kill_while_a_state_is_copied_leaves_no_copy(box):
    write(box.work, {STATE: LEGACY})
    kill_at_byte(box, len(LEGACY) - 1)
    assert files_in(box.work) == {STATE: LEGACY, f"{BACKUPS}/.gitignore": b"*\n"}


def test_a_backup_changes_nothing_that_fileset_lists(box):
    box.copy_case("backup-changes-fileset")
    box.apply("0.13.7")

    assert box.doctor("fix", "--yes", "--target", "1.15")["changes"][0]["path"] == "tpl/a.tpl"

    box.plans_nothing("0.13.7")


def test_a_backup_does_not_escape_a_filter_of_git(box):
    secret = 'variable "p" {}\nresource "null_resource" "a" {\n  triggers = { v = var.p }\n}\n'
    write(box.work, {"main.tf": secret, ".gitattributes": "*.tfstate filter=crypt\n"})
    box.env["TF_VAR_p"] = "MADE_UP_SECRET"
    box.apply_with_0_12()
    box.shell("git init; git config filter.crypt.clean base64")

    assert box.doctor("fix", "--yes")["changes"][0]["applied"]

    box.run("git", "add", "-A")
    box.run("git", "grep", "--cached", "MADE_UP_SECRET", ok=1)


ACL = "system.posix_acl_access"
# user::rw-, user:1234:rw-, group::---, mask::rw-, other::---. As a plain mode, its 0660 lets the group in.
ONE_MORE_USER = struct.pack("<I", 2) + b"".join(
    struct.pack("<HHi", *rule) for rule in [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
)


def test_an_acl_is_kept_and_backups_are_private(box):
    write(box.work, {"main.tf": OLD_SYNTAX, "old.tfstate": LEGACY})
    for name in ("main.tf", "old.tfstate"):
        os.setxattr(box.work / name, ACL, ONE_MORE_USER)
    os.setxattr(box.work, "system.posix_acl_default", ONE_MORE_USER)

    changes = box.doctor("fix", "--yes")["changes"]

    assert len(changes) == 2
    for change in changes:
        assert os.getxattr(box.work / change["path"], ACL) == ONE_MORE_USER
        assert (box.work / change["backup"]).stat().st_mode & 0o777 == 0o600


def test_a_replaced_file_does_not_gain_the_default_acl_of_its_folder(box):
    write(box.work, {"main.tf": OLD_SYNTAX})
    (box.work / "main.tf").chmod(0o640)
    os.setxattr(box.work, "system.posix_acl_default", ONE_MORE_USER)

    assert box.doctor("fix", "--yes")["changes"][0]["applied"]

    assert (box.work / "main.tf").stat().st_mode & 0o777 == 0o640
    with pytest.raises(OSError, check=lambda error: error.errno == errno.ENODATA):
        os.getxattr(box.work / "main.tf", ACL)


@pytest.mark.parametrize("is_ignored", [False, True])
def test_git_adds_no_backup_of_a_remote_state(box, moto, bucket, is_ignored):
    moto.s3.put_object(Bucket=bucket, Key="a.tfstate", Body=LEGACY)
    write(box.work, {".gitignore": "backups/\n" if is_ignored else ""})
    box.run("git", "init")

    fix = ["fix", f"s3://{bucket}/a.tfstate", "--yes", "--lock=false", "--backup-dir", "backups"]
    backup = Path(box.doctor(*fix)["changes"][0]["backup"])

    assert backup.parent == Path("backups", bucket)
    assert (box.work / backup).read_bytes() == LEGACY
    box.run("git", "add", "-A")
    assert box.run("git", "ls-files").stdout == ".gitignore\n"
