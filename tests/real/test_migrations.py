"""Proves each row of the table of migrations: applied on an old aws and then repaired, a root plans nothing."""

import shutil

import pytest
from aws import point_at
from migration_cases import AWS_4, AWS_5, AWS_6, CASES, EIP, VPC
from sandbox import IS_FULL, REPOSITORY, write
from schemas import about_schemas, requiring, schema_flags, takes
from verifying import findings, verify

SERVICES = ("autoscaling", "batch", "cloudwatchlogs", "ec2", "ecs", "elasticache", "iam", "rds", "sts")


def provider_block(url, settings=""):
    endpoints = "".join(f'    {service} = "{url}"\n' for service in SERVICES)
    return f'provider "aws" {{\n  region = "us-east-1"\n{settings}\n  endpoints {{\n{endpoints}  }}\n}}\n'


def test_every_row_that_is_repaired_has_a_case_on_its_oldest_major_version():
    lines = (REPOSITORY / "src/known/migrations.tsv").read_text().splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    repaired = {cause: version[0] for _, cause, change, _, version, _ in rows if change != "by-hand"}

    assert repaired == {cause: case.neutral_on[0][0] for case in CASES for cause in case.causes}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.causes[0])
def test_a_row_is_repaired_and_plans_nothing(box, request, case):
    url = request.getfixturevalue("moto").url if IS_FULL else "http://127.0.0.1:9"
    point_at(box, url)
    box.env["TF_DISABLE_PLUGIN_TLS"] = "1"
    files = {"main.tf": case.code, "provider.tf": provider_block(url, case.settings), "credentials": ""}
    write(box.work, {**files, "versions.tf": requiring("aws", case.old)})
    flags = schema_flags(box, "aws", AWS_4, AWS_5, AWS_6)
    if IS_FULL:
        box.apply("1.15.5")
        box.forget_init()

    before = box.doctor("scan", *flags, "--upgrade=aws@6", ok=None)
    assert takes(before) == {".": "fix"}
    assert before["roots"][0]["upgrades"][0]["causes"] == sorted(case.causes)

    after = box.doctor("fix", "--yes", "--no-backup", *flags, "--upgrade=aws@6", "--move-pins")
    assert takes(after) == {".": "nothing"}
    assert not about_schemas(after)

    for version in case.neutral_on if IS_FULL else []:
        shutil.copytree(box.work, box.base / version)
        write(box.base / version, {"versions.tf": requiring("aws", version)})
        box.plans_nothing("1.15.5", cwd=box.base / version)


if IS_FULL:

    def test_verify_does_not_take_the_new_region_for_a_change(box, moto):
        point_at(box, moto.url)
        code = VPC + EIP.replace("vpc = true", 'domain = "vpc"').replace("[vpc]", "[]")
        write(box.work, {"main.tf": code, "provider.tf": provider_block(moto.url), "v.tf": requiring("aws", AWS_5)})
        flags = schema_flags(box, "aws", AWS_5, AWS_6)
        box.apply("1.15.5")
        box.forget_init()

        report = verify(box, "fix", "--verify=plan", *flags, "--upgrade=aws@6", "--move-pins")
        assert takes(report) == {".": "nothing"}
        assert not findings(report, "verify-plan-changes")
        assert "2 to change" in box.shell("terraform init; terraform plan -refresh=false").stdout

        write(box.work, {"main.tf": code.replace('"10.0.0.0/16"', '"10.0.0.0/16"\n  tags = { a = "b" }')})
        [changed] = findings(verify(box, "scan", "--verify=plan"), "verify-plan-changes")
        assert [resource["address"] for resource in changed["resources"]] == ["aws_vpc.a"]
