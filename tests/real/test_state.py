"""States that real releases wrote are repaired, and real releases then plan nothing."""

import json
import shutil

import pytest
from sandbox import (
    DOCTOR,
    MODERN,
    RESOURCE,
    SAMPLES,
    TARGETS,
    TOFU,
    Sandbox,
    entry,
    rules,
    state,
    stock,
    terraform_block,
    write,
)

CONFIGURATION = {
    "main.tf": """
        provider "null" {}
        provider "null" { alias = "two" }
        resource "null_resource" "one" { triggers = { h = "<a&b> é provider.null" } }
        resource "null_resource" "aliased" { provider = null.two }
        resource "null_resource" "counted" { count = 2 }
        resource "null_resource" "mapped" { for_each = toset(["a", "b"]) }
        resource "null_resource" "zero" { count = 0 }
        resource "random_id" "zero" {
          count       = 0
          byte_length = 2
        }
        data "terraform_remote_state" "other" {
          backend = "local"
          config  = { path = "other.json" }
        }
        module "outer" { source = "./outer" }
    """,
    "other.json": state(writer="0.12.0"),
    "outer/main.tf": 'module "inner" { source = "./inner" }\nresource "null_resource" "middle" {}\n',
    "outer/inner/main.tf": 'resource "random_pet" "deep" {}\nresource "null_resource" "zero" { count = 0 }\n',
}


@pytest.fixture(scope="module")
def applied(tmp_path_factory):
    box = Sandbox(tmp_path_factory.mktemp("applied"))
    write(box.work, CONFIGURATION)
    box.apply_with_0_12(("dev",))
    return box.work


@pytest.fixture
def old(box, applied):
    shutil.copytree(applied, box.work, dirs_exist_ok=True)
    return box


def plans_nothing_in_both_workspaces(box, target):
    for workspace in ("default", "dev"):
        box.env["TF_WORKSPACE"] = workspace
        box.plans_nothing(target)


@pytest.mark.parametrize("target", TARGETS)
def test_a_repaired_0_12_state_plans_nothing(old, target):
    if target != "0.13.7":
        assert "Invalid legacy provider address" in old.terraform(target, "init", ok=1).stderr
        old.forget_init()
    report = old.doctor("scan", ok=1)
    empty = {(f["path"], r["address"]) for f in report["findings"] for r in f["resources"] if r["instances"] == 0}
    assert ("terraform.tfstate.d/dev/terraform.tfstate", "module.outer.module.inner.null_resource.zero") in empty
    assert len(old.doctor("fix", "--yes")["changes"]) == 2
    assert old.doctor("fix", "--yes")["changes"] == []
    # Only the repair may make it work: 0.13 could otherwise install the legacy address.
    shutil.rmtree(old.mirror / "registry.terraform.io/-")
    plans_nothing_in_both_workspaces(old, target)


def test_0_12_refuses_a_repaired_state(old):
    old.doctor("fix", "--yes")
    refusal = old.terraform("0.12.31", "state", "list", ok=1).stderr
    assert "created by Terraform v0.13.0" in " ".join(refusal.split())


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("options", [[], ["--prune-empty"]])
def test_the_leftovers_of_a_0_13_refresh(old, target, options):
    old.terraform("0.13.7", "init")
    old.terraform("0.13.7", "refresh")
    old.forget_init()
    report = old.doctor("scan", "terraform.tfstate", ok=1)
    assert {resource["instances"] for finding in report["findings"] for resource in finding["resources"]} == {0}
    if target != "0.13.7":
        old.terraform(target, "init", ok=1)
        old.forget_init()
    old.doctor("fix", "--yes", *options)
    old.plans_nothing(target)


@pytest.mark.parametrize("target", TARGETS)
def test_the_commands_that_plan_prints_do_the_same(old, target):
    changes = old.doctor("plan", "--target", target, ok=1)["changes"]
    old.terraform(target, "get")
    old.shell("\n".join(command for change in changes for command in change["commands"]), target)
    assert old.doctor("plan", "--target", target)["changes"] == []
    plans_nothing_in_both_workspaces(old, target)


def test_pull_fix_push(old):
    old.terraform("1.15.5", "init", ok=1)
    result = old.shell("terraform state pull | terraform-doctor fix - | terraform state push -")
    assert "silently drops" in result.stderr
    old.plans_nothing("1.15.5")


def test_the_command_for_a_0_11_state_converts_it(box):
    shutil.copy(SAMPLES / "v3-0.11.14.tfstate", box.work / "terraform.tfstate")
    report = box.doctor("scan", ok=1)
    assert rules(report) == {"state-old-format", "state-legacy-provider"}

    box.shell(next(f["help"] for f in report["findings"] if f["severity"] == "error").split("\n")[1] + " --yes")

    assert "null_resource.c[1]" in box.terraform("1.15.5", "state", "list").stdout
    assert box.doctor("scan")["findings"] == []


@pytest.mark.parametrize("target", MODERN)
def test_a_provider_that_moved_gets_its_address_and_its_source(box, target):
    host = "registry.opentofu.org" if target == TOFU else "registry.terraform.io"
    stock(box.mirror, f"{host}/terraform-provider-openstack/openstack", "1.0.0", "null")
    block = 'resource "null_resource" "a" { provider = openstack }\n'
    resources = [entry("provider.openstack"), entry("provider.openstack", module="module.m")]
    files = {"main.tf": block + 'module "m" { source = "./m" }\n', "m/main.tf": block}
    write(box.work, {**files, "terraform.tfstate": state(*resources, writer="0.12.31")})
    assert rules(box.doctor("scan", ok=1), "error") == {"state-legacy-provider", "provider-source-missing"}
    box.doctor("fix", "--yes")
    box.terraform(target, "fmt", "-check", "-recursive")
    box.plans_nothing(target)


def test_map_moves_any_address(box):
    stock(box.mirror, "registry.terraform.io/acme/null", "1.0.0", "null")
    configuration = terraform_block('null = { source = "acme/null" }') + RESOURCE
    write(box.work, {"main.tf": configuration, "terraform.tfstate": state(entry('provider["gone/null"]'))})
    box.terraform("1.15.5", "init", ok=1)
    assert box.doctor("fix", "--yes")["changes"] == []
    box.doctor("fix", "--yes", "--map", "gone/null=acme/null")
    box.plans_nothing("1.15.5")


@pytest.mark.parametrize(
    "string",
    ["hashicorp/null", 'provider["registry.opentofu.org/-/null"]', 'provider["registry.terraform.io/-/null"]'],
)
def test_entries_that_terraform_would_forget_are_saved(box, string):
    write(box.work, {"main.tf": RESOURCE, "terraform.tfstate": state(entry(string))})
    is_forgotten = box.terraform("1.15.5", "state", "list").stdout == ""
    report = box.doctor("scan", "--target", "1.15.5", ok=1)
    assert rules(report, "error") == {"state-invalid-provider" if is_forgotten else "state-legacy-provider"}
    box.doctor("fix", "--yes", "--target", "1.15.5")
    box.plans_nothing("1.15.5")


def test_the_legacy_look_up_is_used_only_online(box, registry):
    registry.publish("acme/obscure", "1.0.0", b"")
    write(box.work, {"old.tfstate": state(entry("provider.obscure"))})
    assert box.doctor("fix", "--yes", ok=1)["changes"] == [] and registry.requests == []
    assert "legacy look-up" in box.run(DOCTOR, "fix", "--yes", "--online").stdout
    written = json.loads((box.work / "old.tfstate").read_text())
    assert written["resources"][0]["provider"] == 'provider["registry.terraform.io/acme/obscure"]'
