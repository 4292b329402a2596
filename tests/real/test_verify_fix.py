"""`fix --verify` writes only what the real binary has passed."""

import shutil

import pytest
from remote_modules import call
from sandbox import FROM_0_12, OLD, REPOSITORY, RESOURCE, TARGETS, entry, rules, state, terraform_block, write
from verifying import findings, offer, places, snapshot, verdicts, verify

CASES = REPOSITORY / "testdata/fixes"
# Version 3 of the random provider has no `b64`.
USES_B64 = 'resource "random_id" "a" { byte_length = 4 }\noutput "a" { value = random_id.a.b64 }\n'
OLD_LIST = 'output "list" { value = list(1) }\n'
PINNED = terraform_block(settings='  required_version = "~> 0.12.0"')


def changed(report):
    return {change["path"] for change in report["changes"] if change["applied"]}


def held(report):
    return {finding["held"] for finding in report["findings"] if finding["held"]}


@pytest.mark.parametrize("release", TARGETS)
def test_only_the_roots_that_pass_are_written(box, release):
    write(box.work, {"good/main.tf": RESOURCE, "bad/main.tf": USES_B64})
    for root in ("good", "bad"):
        box.apply_with_0_12(cwd=root)
    offer(box, "random", "3.7.2")
    before = snapshot(box.work)

    planned = verify(box, "plan", "--verify=plan", release=release, ok=1)
    assert [change["path"] for change in planned["changes"]] == ["good/terraform.tfstate"]
    assert snapshot(box.work) == before

    report = verify(box, "fix", "--verify=plan", release=release, ok=1)
    assert changed(report) == {"good/terraform.tfstate"} and places(report) == [("bad/main.tf", 2)]
    assert verdicts(report) == {"good": ("ready", "plan"), "bad": ("blocked", None)}
    assert all("refuses the result (Unsupported attribute)" in reason for reason in held(report)) and held(report)
    assert (box.work / "bad/terraform.tfstate").read_bytes() == before[box.work / "bad/terraform.tfstate"]
    box.plans_nothing(release, cwd="good")


def test_pins_move_only_if_the_result_passes(box):
    write(box.work, {"good/main.tf": PINNED + RESOURCE + OLD_LIST, "bad/main.tf": PINNED + OLD_LIST + USES_B64})
    for root in ("good", "bad"):
        write(box.work / root, {".terraform-version": "0.12.31\n"})
        box.apply_with_0_12(cwd=root)
    offer(box, "random", "3.7.2")
    before = snapshot(box.work / "bad")

    report = verify(box, "fix", "--target", "1.15", "--move-pins", ok=1)

    assert snapshot(box.work / "bad") == before and places(report) == [("bad/main.tf", 9)]
    assert held(report) and all("refuses the result" in reason for reason in held(report))
    assert (box.work / "good/.terraform-version").read_text() == "1.15.5\n"
    box.plans_nothing("1.15.5", cwd="good")


def test_an_error_in_a_repaired_file_has_the_line_of_the_file_on_disk(box):
    provider = 'provider "null" {\n  version = "2.1.2"\n}\n'
    write(box.work, {"main.tf": provider + 'resource "null_resource" "a" {\n  colour = "red"\n}\n'})
    write(box.work, FROM_0_12)
    assert box.doctor("plan", ok=1)["changes"]

    report = verify(box, "fix", ok=1)

    assert report["changes"] == [] and places(report) == [("main.tf", 5)]


def test_a_shared_change_needs_all_its_roots(box):
    write(box.work, {"modules/m/main.tf": OLD_LIST, "a/main.tf": call("../modules/m")})
    write(box.work, {"b/main.tf": call("../modules/m") + 'resource "null_resource" "a" { colour = 1 }\n'})
    box.run("git", "init", "--quiet")

    for inputs in ([], ["a", "modules"]):
        report = verify(box, "fix", *inputs, ok=1)
        assert report["changes"] == [] and places(report) == [("b/main.tf", 4)]

    write(box.work, {"b/main.tf": call("../modules/m")})
    assert changed(verify(box, "fix")) == {"modules/m/main.tf"}


def test_a_replacement_holds_the_repair_only_under_plan(box):
    write(box.work, {"main.tf": 'resource "random_pet" "p" { length = 1 }\n'})
    box.apply_with_0_12()
    write(box.work, {"main.tf": 'resource "random_pet" "p" { length = 2 }\n'})

    report = verify(box, "fix", "--verify=plan", "--fail-on", "never", ok=1)
    assert report["changes"] == [] and held(report) == {"the plan of Terraform 1.15.5 would then replace random_pet.p"}
    assert changed(verify(box, "fix")) == {"terraform.tfstate"}


def test_a_root_that_is_not_verified_is_held(box):
    write(box.work, {"main.tf": 'variable "a" {}\nprovider "null" { version = "2.1.2" }\n', **FROM_0_12})

    report = verify(box, "fix", "--verify=plan", ok=1)

    assert report["changes"] == [] and rules(report, "error") == set()
    assert held(report) == {"the result was not verified: the variable `a` has no value"}


def test_a_loose_state_needs_its_root(box):
    write(box.work, {"app/main.tf": RESOURCE})
    box.apply_with_0_12(cwd="app")
    (box.work / "app/terraform.tfstate").rename(box.work / "download")

    report = verify(box, "fix", "download", "--prune-empty", ok=1)
    assert report["changes"] == [] and all("--config-dir" in reason for reason in held(report)) and held(report)
    assert changed(verify(box, "fix", "--verify=plan", "download", "--config-dir", "app")) == {"download"}


def test_a_remote_state_is_rehearsed_before_it_is_locked(box, http):
    write(box.work, {"main.tf": http.block() + 'resource "null_resource" "a" { colour = 1 }\n'})
    http.put(OLD)

    report = verify(box, "fix", "--remote", ok=1)

    assert len(findings(report)) == 1 and {request.method for request in http.requests} == {"GET"}


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_the_inputs_that_once_broke_get_the_real_verdict_before_and_after(box, case):
    """A root that needs its remote backend or Terragrunt is left out."""
    shutil.copytree(CASES / case, box.work, dirs_exist_ok=True)

    for command in ("scan", "fix"):
        report = verify(box, command, "--verify=plan", "--move-pins", ok=None)
        real = shutil.copytree(box.work, box.base / command)
        for root in report["roots"]:
            if root["state"] == "not-checked" or (real / root["path"] / "terragrunt.hcl").exists():
                continue
            steps = (box.terraform("1.15.5", step, cwd=real / root["path"], ok=None) for step in ("init", "plan"))
            passes = all(step.returncode == 0 for step in steps)
            assert passes == (root["verified"] == "plan"), f"{command}: {root}"
            assert passes or root["status"] == "blocked" or "none of the mirrors" in root["not_verified"]


def test_the_repair_of_a_template_is_rehearsed_by_every_root_that_reads_it(box):
    reads = 'output "a" { value = templatefile("${path.module}/../t.tpl", {}) }\n'
    write(box.work, {"t.tpl": "${jsonencode(list(1))}", "a/main.tf": reads})
    write(box.work, {"b/main.tf": reads + 'resource "null_resource" "a" { colour = 1 }\n'})
    assert verify(box, "fix", ok=1)["changes"] == []

    write(box.work, {"b/main.tf": reads})
    assert changed(verify(box, "fix")) == {"t.tpl"}


def test_every_workspace_is_validated(box):
    old = state(entry("provider.null"), writer="0.12.31")
    main = 'locals { n = { dev = 1 } }\nresource "null_resource" "a" { count = local.n[terraform.workspace] }\n'
    write(box.work, {"main.tf": main, "terraform.tfstate": state()})
    write(box.work, {f"terraform.tfstate.d/{name}/terraform.tfstate": old for name in ("dev", "prod")})

    report = verify(box, "fix", ok=1)

    [finding] = findings(report)
    assert report["changes"] == [] and finding["notes"][0].endswith("in the workspace prod")
