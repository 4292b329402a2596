"""Runs the commands of the README and the manual, and compares the output that they show."""

import hashlib
import re
import shutil
from contextlib import closing

import pytest
from aws import Moto, point_at
from manual import PAGES, anchors, examples
from sandbox import REPOSITORY, backend_block, write

WITH_OUTPUT = [example for example in examples() if example.folder]
OTHER_COMMANDS = sorted({command for example in examples() if not example.folder for command in example.commands()})
STATE = (REPOSITORY / "testdata/example/terraform.tfstate").read_bytes()
BACKUP = ".terraform-doctor-backups/envs/prod/terraform.tfstate.1798229798.backup"


@pytest.fixture(scope="module")
def cloud():
    """The buckets and the table that the manual names."""
    with closing(Moto()) as moto:
        for name in ("acme-states", "my-states", "locks"):
            moto.create(name)
        moto.s3.put_object(Bucket="acme-states", Key="search.tfstate", Body=STATE)
        moto.s3.put_object(Bucket="my-states", Key="prod.tfstate", Body=STATE)
        digest = {"LockID": {"S": "my-states/prod.tfstate-md5"}, "Digest": {"S": hashlib.md5(b"other").hexdigest()}}
        moto.dynamodb.put_item(TableName="locks", Item=digest)
        yield moto


def output_of(example, box, cloud):
    point_at(box, cloud.url)
    shutil.copytree(REPOSITORY / example.folder, box.work, dirs_exist_ok=True)
    shutil.rmtree(box.mirror)
    shutil.copytree(REPOSITORY / "testdata/mirror", box.mirror)

    result = box.shell(example.script, ok=None)
    assert result.returncode in (0, 1), result.stderr
    return result.stdout


@pytest.mark.parametrize("example", WITH_OUTPUT, ids=lambda example: example.place)
def test_an_example_shows_what_is_printed(box, cloud, example):
    printed = output_of(example, box, cloud)
    for part in example.parts_shown():
        assert part in printed, printed


@pytest.fixture
def repository(box, cloud):
    """A git repository with the files that the manual's commands name."""
    point_at(box, cloud.url)
    for folder in ("envs/prod", "testdata/example"):
        shutil.copytree(REPOSITORY / "testdata/example", box.work / folder)
    write(box.work, dict.fromkeys(("prod.json", "state.json", "envs/prod/errored.tfstate", BACKUP), STATE))

    environments = dict.fromkeys(("dev.tfbackend", "envs/dev.tfbackend"), 'path = "dev.tfstate"\n')
    write(box.work / "app", {"main.tf": backend_block("local"), "envs/dev.tfvars": "", **environments})
    box.doctor("scan", "app", "--write-baseline", "baseline.json")
    write(box.work, {".terraform-doctor.toml": 'baseline = "baseline.json"\n'})

    commit = "git -c user.name=a -c user.email=a@a.test commit --quiet --message a"
    box.shell(f"git init --quiet && git add . && {commit} && git update-ref refs/remotes/origin/main HEAD")


@pytest.mark.parametrize("command", OTHER_COMMANDS)
def test_a_command_does_its_job(box, repository, command):
    if command.split()[1] in ("fix", "restore"):
        command = re.sub(r"--from (BACKUP|ID)$", f"--from {BACKUP}", command) + " --yes"
    result = box.shell(command, ok=None)
    assert result.returncode in (0, 1), result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target.read_text()), link
