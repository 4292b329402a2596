"""States from real applies with Terraform 0.11, converted by `fix` and planned with current providers."""

import base64
import json
import os
from pathlib import Path

import pytest
from sandbox import DOCTOR, REPOSITORY, SAMPLES, TOFU, assert_quotes_are_printed, binary, rules, write

OLD = "0.11.14"
NEWEST = ["1.15.5", TOFU]
STATE = "terraform.tfstate"
# What `0.12upgrade` leaves in a folder whose syntax needs no change.
UPGRADED = {"versions.tf": 'terraform {\n  required_version = ">= 0.12"\n}\n'}

# Every release reads these files.
MAIN = """
provider "null" {}
provider "null" {
  alias = "two"
}
resource "null_resource" "plain" {
  triggers = {
    "a.b"   = "with a dot"
    escaped = "<\\"\\n\\u00e9>"
    empty   = ""
  }
}
resource "null_resource" "aliased" {
  provider = "null.two"
}
resource "null_resource" "none" {
  count = 0
}
resource "null_resource" "one" {
  count = 1
}
resource "null_resource" "many" {
  count    = 12
  triggers = { of = "${null_resource.plain.id}" }
}
resource "random_id" "a" {
  byte_length = 4
  keepers     = { a = "b" }
}
resource "random_integer" "a" {
  min = 1
  max = 9
}
resource "random_pet" "a" {}
resource "random_shuffle" "a" {
  input = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k"]
}
resource "random_string" "a" {
  length  = 8
  special = false
}
data "null_data_source" "a" {
  count  = 1
  inputs = { a = "b" }
}
module "child" {
  source    = "./child"
  providers = { "null" = "null.two" }
}
output "text" {
  value     = "${random_pet.a.id}"
  sensitive = true
}
output "list" {
  value = "${random_shuffle.a.result}"
}
output "map" {
  value = "${random_id.a.keepers}"
}
output "tuple" {
  value = ["a", "b"]
}
variable "untyped" {
  default = ["a", "b"]
}
output "variable" {
  value = "${var.untyped}"
}
output "splat" {
  value = "${null_resource.many.*.id}"
}
output "passed_on" {
  value = "${module.child.object}"
}
"""
CHILD = """
resource "null_resource" "one" {
  count = 1
}
module "grandchild" {
  source = "./grandchild"
}
locals {
  object = { a = "b" }
}
output "object" {
  value = "${local.object}"
}
"""
GRANDCHILD = 'provider "random" {}\nresource "random_pet" "own_provider" {}\n'
ESTATE = {"main.tf": MAIN, "child/main.tf": CHILD, "child/grandchild/main.tf": GRANDCHILD}
LATER_TYPES = 'resource "random_uuid" "a" {}\nresource "random_password" "a" {\n  length = 8\n}\n'


def apply_with_0_11(box, files, **versions):
    write(box.work, files)
    box.init_before_0_13(OLD, **versions)
    box.terraform(OLD, "apply", "-auto-approve")


def upgrade_code(box):
    """Makes the root one for 0.12 and later, with the current providers in the mirror."""
    main = box.work / "main.tf"
    main.write_text(main.read_text().replace('{ "null" = "null.two" }', "{ null = null.two }"))
    write(box.work, UPGRADED)
    box.forget_init()
    box.stock_current_providers()


def planned_actions(box, target):
    box.terraform(target, "init")
    box.terraform(target, "plan", "-out=plan")
    plan = json.loads(box.terraform(target, "show", "-json", "plan").stdout)
    changes = [change for change in plan["resource_changes"] if change["change"]["actions"] != ["no-op"]]
    return {(change["address"], change.get("deposed")): change["change"]["actions"] for change in changes}


@pytest.mark.parametrize("target", ["0.13.7", *NEWEST])
@pytest.mark.parametrize("random", ["1.2.0", "2.3.0"])
def test_a_converted_state_plans_nothing_with_current_providers(box, target, random):
    more = {"more.tf": LATER_TYPES} if random == "2.3.0" else {}
    apply_with_0_11(box, ESTATE | more, random=random)
    original = (box.work / STATE).read_bytes()
    upgrade_code(box)

    report = box.doctor("fix", "--yes", "--target", target)

    [change] = report["changes"]
    assert (box.work / change["backup"]).read_bytes() == original
    assert box.doctor("plan", "--target", target)["changes"] == []
    box.plans_nothing(target)


def test_a_converted_state_plans_nothing_with_the_providers_that_wrote_it(box):
    apply_with_0_11(box, ESTATE | {"more.tf": LATER_TYPES})
    upgrade_code(box)
    box.run("find", box.mirror, "-name", "3.*", "-prune", "-exec", "rm", "-r", "{}", "+")

    box.doctor("fix", "--yes", "--verify=plan", "--binary", binary("1.15.5"))

    assert json.loads((box.work / STATE).read_text())["version"] == 4
    box.plans_nothing("1.15.5")


REPLACED = """
resource "null_resource" "tainted" {
  count = 2
}
resource "null_resource" "deposed" {
  count    = 1
  triggers = { round = "ROUND" }
  lifecycle {
    create_before_destroy = true
  }
}
resource "null_resource" "failing" {
  triggers = { of = "${null_resource.deposed.0.id}" }
  lifecycle {
    create_before_destroy = true
  }
  provisioner "local-exec" {
    command = "test ! -e fail"
  }
}
"""


@pytest.mark.parametrize("target", NEWEST)
def test_tainted_and_deposed_objects_are_replaced_and_destroyed(box, target):
    # 0.11 would pass it to the copy of itself that runs the provisioner.
    del box.env["TF_CLI_ARGS"]
    apply_with_0_11(box, {"main.tf": REPLACED.replace("ROUND", "1")})
    write(box.work, {"main.tf": REPLACED.replace("ROUND", "2"), "fail": ""})
    box.terraform(OLD, "apply", "-auto-approve", ok=1)
    box.terraform(OLD, "taint", "null_resource.tainted.1")
    upgrade_code(box)

    box.doctor("fix", "--yes", "--target", target)

    assert planned_actions(box, target) == {
        ("null_resource.tainted[1]", None): ["delete", "create"],
        ("null_resource.deposed[0]", "00000001"): ["delete"],
        ("null_resource.failing", None): ["create", "delete"],
        ("null_resource.failing", "00000001"): ["delete"],
    }


@pytest.mark.parametrize("target", NEWEST)
def test_data_sources_may_stay_flat(box, target):
    apply_with_0_11(box, {"main.tf": 'output "ids" {\n  value = ["a"]\n}\n'})
    (box.work / STATE).rename(box.base / "other.tfstate")
    code = f"""
        data "terraform_remote_state" "other" {{
          backend = "local"
          config  = {{ path = "{box.base}/other.tfstate" }}
        }}
        data "template_file" "a" {{
          template = "text"
        }}
    """
    apply_with_0_11(box, {"main.tf": code})
    upgrade_code(box)

    report = box.doctor("fix", "--yes", "--target", target)

    assert "state-flat-attributes" not in rules(report)
    box.plans_nothing(target)


def test_terraform_0_11_still_reads_the_outputs_of_a_converted_state(box):
    apply_with_0_11(box, {"main.tf": 'resource "null_resource" "a" {}\noutput "name" {\n  value = "kept"\n}\n'})
    upgrade_code(box)
    box.doctor("fix", "--yes")
    reader = """
        data "terraform_remote_state" "a" {
          backend = "local"
          config  = { path = "../terraform.tfstate" }
        }
        output "name" {
          value = "${data.terraform_remote_state.a.name}"
        }
    """
    write(box.work, {"reader/main.tf": reader})

    box.init_before_0_13(OLD, "reader")

    assert "name = kept" in box.terraform(OLD, "apply", "-auto-approve", cwd="reader").stdout


@pytest.mark.parametrize(
    ("old", "new", "address"),
    [
        ("null_resource.1st", "null_resource.first", "null_resource.1st"),
        ("module.2nd", "module.second", "module.2nd"),
    ],
)
def test_a_name_that_starts_with_a_digit_is_refused_until_0_11_has_renamed_it(box, old, new, address):
    def code(resource, module):
        return f'resource "null_resource" "{resource}" {{}}\nmodule "{module}" {{\n  source = "./m"\n}}\n'

    names = ("1st", "second") if old.startswith("null") else ("first", "2nd")
    apply_with_0_11(box, {"main.tf": code(*names), "m/main.tf": 'resource "null_resource" "a" {}\n'})
    write(box.work, {"main.tf": code("first", "second")})
    upgrade_code(box)

    report = box.doctor("fix", "--yes", ok=1)
    assert report["changes"] == []
    held = [found["held"] for found in report["findings"] if found["rule"] == "state-old-format"]
    assert held and all(address in reason for reason in held)

    box.terraform(OLD, "state", "mv", old, new)
    box.doctor("fix", "--yes")
    box.plans_nothing("1.15.5")


@pytest.mark.parametrize("target", NEWEST)
def test_flat_attributes_that_replace_provider_left_are_reported_and_unflattened(box, target):
    code = (
        'resource "null_resource" "a" {\n  triggers = { a = "b" }\n}\nresource "random_string" "a" {\n  length = 4\n}\n'
    )
    apply_with_0_11(box, {"main.tf": code}, random="1.2.0")
    upgrade_code(box)
    for name in ("null", "random"):
        box.terraform(target, "state", "replace-provider", "-auto-approve", "--", f"-/{name}", f"hashicorp/{name}")
    box.terraform(target, "init")

    report = box.doctor("scan", "--target", target, ok=1)
    refused = box.terraform(target, "plan", ok=1)
    assert rules(report, "error") == {"state-flat-attributes"}
    assert_quotes_are_printed(report, refused.stderr)

    box.doctor("fix", "--yes", "--target", target)
    box.plans_nothing(target)


def test_the_printed_refresh_clears_the_flat_attributes_of_another_provider(box):
    code = 'resource "template_file" "a" {\n  template = "text"\n}\n'
    apply_with_0_11(box, {"main.tf": code})
    upgrade_code(box)

    report = box.doctor("fix", "--yes")
    [finding] = [found for found in report["findings"] if found["rule"] == "state-flat-attributes"]
    assert finding["severity"] == "warning"

    box.terraform("1.15.5", "init")
    box.shell(f"{finding['help'].splitlines()[-1]} -auto-approve")
    assert "state-flat-attributes" not in rules(box.doctor("scan"))


def format_3_samples():
    """TERRAFORM_DOCTOR_STATES can name one more folder, for states that are not ours to keep here."""
    folders = [REPOSITORY / "testdata", *map(Path, filter(None, [os.environ.get("TERRAFORM_DOCTOR_STATES")]))]
    files = [path for folder in folders for path in folder.rglob("*.tfstate") if path.is_file()]
    return sorted(path for path in files if b'"version": 3' in path.read_bytes() and b'"primary"' in path.read_bytes())


def flatten(attributes):
    flat = {}
    for name, value in attributes.items():
        if isinstance(value, dict):
            flat |= {f"{name}.%": str(len(value))} | {f"{name}.{key}": part for key, part in value.items()}
        elif isinstance(value, list):
            flat |= {f"{name}.#": str(len(value))} | {f"{name}.{key}": part for key, part in enumerate(value)}
        else:
            flat[name] = value
    return flat


def comparable(text):
    """A state without the differences that docs/old-states.md lists, as far as they arise with no configuration."""
    state = json.loads(text)
    for resource in state["resources"]:
        resource["provider"] = resource["provider"].replace(
            "provider.terraform", 'provider["terraform.io/builtin/terraform"]'
        )
        for instance in resource["instances"]:
            assert instance.pop("sensitive_attributes", []) == []
            assert instance.pop("identity_schema_version", 0) == 0
            if "attributes" in instance:
                instance["attributes_flat"] = flatten(instance.pop("attributes"))
            if "private" in instance:
                instance["private"] = json.loads(base64.b64decode(instance["private"]))
    return {name: state[name] for name in ("version", "lineage", "outputs", "resources")}


def assert_equals_terraforms_own(box, original):
    write(box.base, {"ours/old.tfstate": original, f"theirs/{STATE}": original})
    report = json.loads(box.run(DOCTOR, "fix", "--yes", "--format=json", box.base / "ours/old.tfstate").stdout)

    added = [line for hunk in report["changes"][0]["diff"] for line in hunk["added"]]
    for address in {line.split('"')[1] for line in added}:
        arguments = ["state", "replace-provider", "-auto-approve", "--", f"-/{address.split('/')[-1]}", address]
        box.terraform("1.15.5", *arguments, cwd=box.base / "theirs")

    ours, theirs = (box.base / "ours/old.tfstate").read_text(), (box.base / "theirs" / STATE).read_text()
    assert comparable(ours) == comparable(theirs)


@pytest.mark.parametrize("sample", format_3_samples(), ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_conversion_of_each_sample_equals_terraforms_own(box, sample):
    assert_equals_terraforms_own(box, sample.read_bytes())


def test_the_conversion_of_a_real_apply_equals_terraforms_own(box):
    assert SAMPLES / "v3-unusual.tfstate" in format_3_samples()
    apply_with_0_11(box, ESTATE | {"more.tf": LATER_TYPES})

    assert_equals_terraforms_own(box, (box.work / STATE).read_bytes())
