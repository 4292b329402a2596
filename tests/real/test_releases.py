"""The roots in `testdata/releases`, and some more, are blocked exactly where a release refuses them."""

import csv
import json
import shutil

import pytest
from sandbox import (
    IS_FULL,
    RELEASES,
    REPOSITORY,
    RESOURCE,
    assert_quotes_are_printed,
    entry,
    launcher,
    one_line,
    rules,
    state,
    stock,
    terraform_block,
    write,
)
from verifying import errors_beside_ours

TESTDATA = REPOSITORY / "testdata"
with (TESTDATA / "releases.tsv").open() as table:
    LAST_COMMAND = {row["case"]: row["last command run"] for row in csv.DictReader(table, delimiter="\t")}

CALL = 'module "m" {\n source = "./m"\n %s\n}\n'
# Without a sign of being a root, a folder may be a module, whose outputs can be sensitive.
ROOT = 'provider "terraform" {}\n'
SECRET = ROOT + 'variable "s" {\n default = "a"\n sensitive = true\n}\n'
REMOTE_STATE = 'data "terraform_remote_state" "r" {\n backend = "local"\n config = { path = "s" }\n}\n'
OUTPUTS = json.dumps({**json.loads(state()), "outputs": {"a": {"value": "1", "type": "string"}}})
CHECK_RESULTS = [{"object_kind": "check", "config_addr": "check.a", "status": "pass", "objects": []}]
# Errors at another place than ours. A resource that picks one instance of a provider is wrong in itself for Terraform.
SECOND_ERRORS = {"Invalid provider configuration reference"}


def output(value):
    return f'output "o" {{\n value = {value}\n}}\n'


# Each has a mechanical repair.
REPAIRED = {
    "a bare path": {"main.tf": 'module "m" { source = "m" }\n', "m/main.tf": ""},
    "a local version": {"main.tf": CALL % 'version = "1.0.0"', "m/main.tf": ""},
    "no outputs": {"main.tf": REMOTE_STATE + output("data.terraform_remote_state.r.a"), "s": OUTPUTS},
    "terraform.env": {"main.tf": output("terraform.env")},
    "an experiment": {"main.tf": "terraform {\n experiments = [variable_validation]\n}\n"},
    "list in a directive": {"main.tf": output('lower("%{for a in list(1)}x%{endfor}")')},
    "list in a template": {"main.tf": output('templatefile("t", {})'), "t": "%{for a in list(1)}x%{endfor}"},
    "a password": {"main.tf": ROOT + 'resource "random_password" "p" { length = 8 }\n' + output("random_password.p")},
}
OTHERS = {
    "a missing module": {"main.tf": CALL % ""},
    "a missing variable": {"main.tf": CALL % "a = 1", "m/main.tf": ""},
    "an unset variable": {"main.tf": CALL % "", "m/main.tf": 'variable "a" {}\n'},
    "an empty provider block": {"main.tf": CALL % "count = 1", "m/main.tf": 'provider "null" {}\n'},
    "an import in a module": {
        "main.tf": CALL % "",
        "m/main.tf": 'resource "random_id" "a" { byte_length = 4 }\nimport {\n to = random_id.a\n id = "p-9hUg"\n}\n',
    },
    "an open bracket": {"main.tf": "locals {\n a = [1\n}\n"},
    "a sensitive branch": {"main.tf": SECRET + output('true ? "a" : var.s')},
    "a sensitive condition": {"main.tf": SECRET + output('var.s != "" ? "set" : "unset"')},
    "a sensitive merge": {"main.tf": SECRET + output("merge({ a = 1 }, { b = concat([1], [var.s]) })")},
    "a null that gives way to a default": {
        "main.tf": SECRET.replace('"a"', "null") + CALL % "a = var.s" + output("module.m.o"),
        "m/main.tf": 'variable "a" {\n default = "d"\n nullable = false\n}\n' + output("var.a"),
    },
    "a move to another type": {
        "main.tf": RESOURCE + "moved {\n from = random_id.a\n to = null_resource.a\n}\n",
    },
    "a sensitive input": {
        "main.tf": SECRET + CALL % "a = var.s" + output("jsonencode([module.m.o])"),
        "m/main.tf": 'variable "a" {}\n' + output('"a ${var.a}"'),
    },
    "a sensitive for_each": {"main.tf": SECRET + RESOURCE.replace("{}", "{ for_each = toset([var.s]) }")},
    "a harmless secret": {"main.tf": SECRET + "locals { a = [1, var.s] }\n" + output("[local.a[0], length(local.a)]")},
    "a destroy provisioner's loop": {
        "main.tf": 'variable "a" { default = [] }\nresource "null_resource" "a" {\n provisioner "local-exec" {\n'
        ' when = destroy\n command = "%{for a in var.a}x%{endfor}"\n }\n}\n'
    },
    "a variable in a backend": {"main.tf": 'locals { a = "a" }\nterraform {\n backend "local" { path = local.a }\n}\n'},
    "a validation of another": {
        "main.tf": 'locals { a = 1 }\nvariable "v" {\n default = 1\n validation {\n'
        ' condition = var.v == local.a\n error_message = "No."\n }\n}\n'
    },
    "two runs of one name": {"main.tf": "", "a.tftest.hcl": 'run "a" {}\nrun "a" {}\n'},
    "check results": {
        "main.tf": "",
        "terraform.tfstate": json.dumps({**json.loads(state()), "check_results": CHECK_RESULTS}),
    },
    "a legacy orphan": {"main.tf": "", "terraform.tfstate": state(entry("provider.null"), writer="0.12.31")},
}


def failure(box, target, last_command="plan"):
    """What the release prints if it fails on a clean copy."""
    copy = box.base / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(box.work, copy)
    for command in dict.fromkeys(["init", last_command]):
        result = box.terraform(target, command, cwd=copy, ok=None)
        if result.returncode:
            return result.stdout + result.stderr
    return None


def assert_agrees(box, target, last_command="plan"):
    """Returns whether the release refuses the root."""
    printed = failure(box, target, last_command)
    report = box.doctor("scan", "--target", target, ok=None)
    errors = rules(report, "error") - {"removed-block-destroys"}
    assert bool(errors) == bool(printed), f"{target}: {errors}\n{printed}"
    assert_quotes_are_printed({"findings": [f for f in report["findings"] if f["rule"] in errors]}, printed or "")

    depth = "plan" if last_command == "plan" else "validate"
    verified = printed or (failure(box, target, depth) if last_command == "init" else None)
    beside_ours = {finding["message"].split(": ")[-1] for finding in errors_beside_ours(box, target, verified, depth)}
    assert beside_ours <= SECOND_ERRORS, target
    return bool(printed)


def releases_for(case):
    """`tests/cli` compares our verdicts with all that were recorded, so a quick run asks only two releases again."""
    if IS_FULL:
        return RELEASES
    first = list(LAST_COMMAND).index(case)
    return [RELEASES[turn % len(RELEASES)] for turn in (first, first + len(RELEASES) // 2)]


@pytest.mark.parametrize("case", LAST_COMMAND)
def test_a_recorded_case(box, case, request):
    shutil.copytree(TESTDATA / "releases" / case, box.work, dirs_exist_ok=True)
    if case == "test-provider-version":
        for host in ("terraform.io", "opentofu.org"):
            stock(box.mirror, f"registry.{host}/hashicorp/null", "3.2.4", "null")
    if case.startswith("backend-s3"):
        bucket, moto = request.getfixturevalue("bucket"), request.getfixturevalue("moto")
        text = (box.work / "main.tf").read_text().replace("http://127.0.0.1:18741", moto.url)
        write(box.work, {"main.tf": text.replace('"bucket"', f'"{bucket}"')})

    for target in releases_for(case):
        assert_agrees(box, target, LAST_COMMAND[case])


@pytest.mark.parametrize("case", OTHERS)
def test_another_case(box, case):
    write(box.work, OTHERS[case])
    assert any([assert_agrees(box, target) for target in RELEASES])


@pytest.mark.parametrize("case", REPAIRED)
def test_a_repair_makes_the_target_plan(box, case):
    repaired = 0
    for target in RELEASES:
        write(box.work, REPAIRED[case])
        if assert_agrees(box, target):
            box.doctor("fix", "--yes", "--target", target)
            assert failure(box, target) is None, target
            repaired += 1
    assert repaired


def test_a_repaired_removed_block_makes_terraform_forget(box):
    shutil.copytree(TESTDATA / "releases/state-tofu-removed-bare", box.work, dirs_exist_ok=True)
    box.terraform("1.15.5", "init")
    assert "1 to destroy" in box.terraform("1.15.5", "plan").stdout

    box.doctor("fix", "--yes", "--target", "1.15.5")
    assert "0 to destroy" in box.terraform("1.15.5", "plan").stdout


def test_a_provider_that_speaks_only_protocol_4(box):
    old = box.mirror / "registry.terraform.io/hashicorp/null/1.0.0/linux_amd64/terraform-provider-null_v1.0.0"
    write(old.parent, {old.name: launcher("null", "1.0.0")})
    old.chmod(0o755)
    write(box.work, {"main.tf": terraform_block('null = { version = "~> 1.0" }') + RESOURCE})

    assert "API version with plugin" in one_line(failure(box, "1.15.5"))
    assert rules(box.doctor("scan", ok=1), "error") == {"provider-too-old"}


@pytest.mark.parametrize("constraint", ["~> 1.0", ">= 2.0"])
def test_a_constraint_that_no_published_version_meets(box, registry, constraint):
    registry.publish("acme/demo", "1.0.0", launcher("null").encode())
    write(
        box.work,
        {"main.tf": terraform_block(f'demo = {{ source = "example.test/acme/demo", version = "{constraint}" }}')},
    )

    printed = failure(box, "1.15.5", "init")
    report = box.doctor("scan", "--online", ok=int(bool(printed)))
    assert rules(report, "error") == ({"constraint-conflict"} if constraint == ">= 2.0" else set())
    assert_quotes_are_printed(report, printed or "")


@pytest.mark.parametrize("target", RELEASES)
def test_a_printed_command_runs_on_the_target(box, target):
    source = write(box.base / "remote", {"main.tf": ""})
    box.run("tar", "czf", "../remote.tgz", ".", cwd=source)
    write(box.work, {"it's/main.tf": f'module "m" {{ source = "{box.base}/remote.tgz" }}\n'})

    [finding] = box.doctor("scan", "--target", target)["findings"]
    box.shell(finding["help"].split("\n")[1], target)
    assert box.doctor("scan", "--target", target)["roots"][0]["status"] == "ready"
