"""After a kill before any write of a repair, no scan says "ready" too early, and the same command finishes the job."""

import itertools
import shutil
from dataclasses import dataclass

import pytest
from estates.snapshot import Snapshot
from killing import kill_at_write
from sandbox import DOCTOR, RESOURCE, TOFU, Files, statuses, stock, terraform_block, write

NEWEST = "1.15.5"
TEMPLATE = 'data "template_file" "%s" {\n  template = "a$${b}"\n  vars     = { b = 1 }\n}\n'
READER = 'resource "null_resource" "%s" {\n  triggers = { v = data.template_file.%s.rendered }\n}\n'
CALL = 'module "m" {\n  source = "../m"\n}\n'


def pinned(constraint):
    return terraform_block('null = "~> 2.1"', f'  required_version = "{constraint}"')


@dataclass
class Repair:
    files: Files
    applied_with: str
    options: str
    target: str = NEWEST
    roots: tuple[str, ...] = (".",)


REPAIRS = {
    "templates that two files share": Repair(
        {"data.tf": TEMPLATE % "t", "main.tf": TEMPLATE % "u" + READER % ("a", "t") + READER % ("b", "u")},
        "1.5.7",
        "--select provider-archived",
    ),
    "version files for opentofu": Repair(
        {
            ".terraform-version": "1.5.7\n",
            ".tool-versions": "terraform 1.5.7\n",
            "main.tf": pinned("~> 1.5.0") + RESOURCE,
        },
        "1.5.7",
        f"--target {TOFU} --move-pins --mirror ../mirror",
        TOFU,
    ),
    "a constraint that changes its file": Repair(
        {"main.tf": 'provider "null" {\n  version = "2.1.2"\n}\n' + RESOURCE}, "1.5.7", ""
    ),
    "a provider that moves": Repair(
        {"main.tf": RESOURCE}, "1.5.7", "--map hashicorp/null=acme/null --mirror ../mirror"
    ),
    "two roots of 0.12 with one module and one version file": Repair(
        {
            ".terraform-version": "0.12.31\n",
            "a/main.tf": pinned("~> 0.12.0") + CALL,
            "b/main.tf": pinned("~> 0.12.0") + CALL + 'variable "a" {\n  type    = "string"\n  default = ""\n}\n',
            "m/main.tf": 'resource "null_resource" "a" {\n  triggers = map("a", "b")\n}\n',
        },
        "0.12.31",
        f"--target {NEWEST} --move-pins",
        roots=("a", "b"),
    ),
}


@pytest.mark.parametrize("name", REPAIRS)
def test_a_kill_at_every_write(box, name):
    repair = REPAIRS[name]
    write(box.work, repair.files)
    stock(box.mirror, "registry.terraform.io/acme/null", "2.1.2", "null")
    for root in repair.roots:
        if repair.applied_with == "0.12.31":
            box.apply_with_0_12(cwd=root)
        else:
            box.apply(repair.applied_with, cwd=root)
            shutil.rmtree(box.work / root / ".terraform")
    before = Snapshot.of_folder(box.work)
    fix = [DOCTOR, "fix", "--yes", "--parallelism=1", *repair.options.split()]

    box.run(*fix)
    after = Snapshot.of_folder(box.work)
    assert len(before.differences(after)) > 1
    for root in repair.roots:
        box.plans_nothing(repair.target, cwd=root)

    for number in itertools.count(1):
        folder = before.restore(box.base / f"killed at {number}")
        if not kill_at_write(box, number, *fix, cwd=folder):
            break

        interim = Snapshot.of_folder(folder)
        if interim.differences(before):
            for target in ([], ["--target", "1.5.7"], ["--target", repair.target]):
                ready = {
                    root
                    for root, status in statuses(box.doctor("scan", *target, cwd=folder, ok=None)).items()
                    if status == "ready"
                }
                to_come = interim.differences(after)
                assert not [root for root in ready if any(is_read_by(root, path) for path in to_come)], number

        box.run(*fix, cwd=folder)
        assert Snapshot.of_folder(folder).differences(after) == [], number
        assert not [*folder.rglob("unfinished-*"), *folder.rglob(".terraform-doctor-*.tmp")], number
    assert number > len(before.differences(after))


def is_read_by(root, path):
    return root == "." or not path.startswith({"a": "b/", "b": "a/"}[root])
