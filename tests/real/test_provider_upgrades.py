"""Moves roots to another version of a real provider, and has the real binary judge the result."""

import json
import re

import pytest
from registry import PLATFORMS
from remote_modules import call
from sandbox import LOCK, MODERN, entry, launcher, reasons_held, state, terraform_block, write
from schemas import about_schemas, requiring, takes
from verifying import findings, offer, snapshot, verify

TO_HELM_3 = ("--upgrade=helm@3", "--move-pins", "--schemas")
RANDOM = 'provider["registry.terraform.io/hashicorp/random"]'

CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "chart/templates/values.yaml": "apiVersion: v1\nkind: ConfigMap\ndata:\n  all: {{ toJson .Values | quote }}\n",
}

RENDERING = """
variable "zones" {
  default = { east = "1", west = "2" }
}

provider "helm" {
  kubernetes {
    host = "https://127.0.0.1:9"

    exec {
      api_version = "client.authentication.k8s.io/v1beta1"
      command     = "false"
    }
  }
}

data "helm_template" "web" {
  name  = "web"
  chart = "./chart"

  # The first
  set {
    name  = "replicas"
    value = 2
  }

  set_list {
    name  = "hosts"
    value = ["a", "b"]
  }

  # One for each zone
  dynamic "set" {
    for_each = var.zones
    iterator = zone

    content {
      name  = "zones.${zone.key}"
      value = zone.value
    }
  }

  set {
    name  = "motto"
    value = <<-TEXT
      first
        second
    TEXT
  }
}

resource "terraform_data" "rendered" {
  input = data.helm_template.web.manifest
}
"""


def helm_root(code, version="~> 2.17"):
    return {"versions.tf": requiring("helm", version), "main.tf": code}


@pytest.fixture
def helm(box):
    for version in ("2.17.0", "3.1.2"):
        offer(box, "helm", version)


@pytest.mark.parametrize("release", MODERN)
def test_blocks_become_arguments_with_the_same_values(box, helm, release):
    write(box.work, CHART | helm_root(RENDERING.lstrip()))
    box.apply(release)
    assert "zones" in (box.work / "terraform.tfstate").read_text()
    flags = (*TO_HELM_3, "--target", release, "--platform", "linux_amd64", "--ignore", "plugin")

    assert takes(box.doctor("scan", *flags, ok=1)) == {".": "fix"}
    assert takes(box.doctor("fix", "--yes", *flags)) == {".": "nothing"}

    box.plans_nothing(release, "-lockfile=readonly")
    box.terraform(release, "fmt", "-check", "main.tf")
    assert re.findall("#.*", (box.work / "main.tf").read_text()) == ["# The first", "# One for each zone"]
    assert not box.doctor("fix", "--yes", *flags)["changes"]


def test_the_lock_entry_moves_for_every_platform_with_one_download_each(box, registry):
    for version in ("2.3.0", "3.7.2", "3.9.0"):
        registry.publish("hashicorp/random", version, launcher("random", version).encode())
    for root in "ab":
        write(box.work, {f"{root}/main.tf": requiring("random", ">= 2.0, < 3.0") + 'resource "random_pet" "a" {}\n'})
        box.apply("1.15.5", cwd=root)
    registry.requests.clear()

    flags = ("--upgrade=random@3", "--move-pins", "--schemas", "--online", "--platform", ",".join(PLATFORMS))
    box.doctor("fix", "--yes", *flags, "--ignore", "plugin")
    new = [path for path in registry.downloads() if "3.9.0" in path]
    assert sorted(new) == sorted(set(new))

    for root in "ab":
        assert '">= 3.0, < 4.0"' in (box.work / root / "main.tf").read_text()
        ours = (box.work / root / LOCK).read_text()
        box.plans_nothing("1.15.5", "-lockfile=readonly", cwd=root)
        box.terraform("1.15.5", "providers", "lock", *(f"-platform={name}" for name in PLATFORMS), cwd=root)
        assert (box.work / root / LOCK).read_text() == ours


def test_without_schemas_only_a_move_within_a_major_version_is_made(box):
    offer(box, "random", "3.7.2")
    write(box.work, {"old/main.tf": requiring("random", "2.3.0"), "new/main.tf": requiring("random", "~> 3.7.0")})
    for root in ("old", "new"):
        box.terraform("1.15.5", "init", cwd=root)
    offer(box, "random", "3.9.0")

    report = box.doctor("fix", "--yes", "--upgrade=random@3.9", "--move-pins", "--mirror", box.mirror, ok=None)
    assert takes(report) == {"old": "not-checked", "new": "nothing"}
    assert "add --schemas" in reasons_held(report)
    assert '"~> 3.9.0"' in (box.work / "new/main.tf").read_text()
    for root in ("old", "new"):
        box.terraform("1.15.5", "init", "-lockfile=readonly", cwd=root)


def test_a_lock_entry_alone_moves_without_move_pins(box):
    write(box.work, {"main.tf": requiring("random", ">= 2.0")})
    box.terraform("1.15.5", "init")
    offer(box, "random", "3.9.0")

    box.doctor("fix", "--yes", "--upgrade=random@3", "--schemas", "--mirror", box.mirror)
    assert "v3.9.0" in box.terraform("1.15.5", "init", "-lockfile=readonly").stdout


def test_a_remote_module_is_checked_and_its_clearing_version_named(box, registry):
    for version in ("2.17.0", "3.1.2"):
        registry.publish("hashicorp/helm", version, launcher("helm", version).encode(), ["linux_amd64"])
    old = 'resource "helm_release" "a" {\n  name = "a"\n  chart = "a"\n  set {\n    name = "a"\n    value = 1\n  }\n}\n'
    new = old.replace("set {", "set = [{").replace("  }\n}", "  }]\n}")
    for version, code in {"1.0.0": old, "1.1.0": new + requiring("helm", "< 3"), "1.2.0": new, "2.0.0": new}.items():
        registry.publish_module("acme/web/helm", version, {"main.tf": code})
    write(box.work, helm_root(call("acme/web/helm", "1.0.0")))
    before = snapshot(box.work)

    report = box.doctor("fix", "--yes", *TO_HELM_3, "--online", ok=1)
    [upgrade] = report["roots"][0]["upgrades"]
    assert (upgrade["takes"], len(upgrade["causes"])) == ("module", 1)
    assert upgrade["causes"][0].endswith("which 1.2.0 clears")
    assert snapshot(box.work) == before

    write(box.work, {"main.tf": call("acme/web/helm", "1.2.0")})
    assert takes(box.doctor("fix", "--yes", *TO_HELM_3, "--online")) == {".": "nothing"}
    box.shell("terraform init; terraform validate")


def test_a_constraint_that_terragrunt_generates_moves(box, helm):
    contents = terraform_block('null = { version = "~> 2.0" }\n    helm = { version = "~> 2.0" }')
    unit = f'generate "v" {{\n  path = "v.tf"\n  if_exists = "overwrite"\n  contents = <<EOF\n{contents}EOF\n}}\n'
    write(box.work, {"terragrunt.hcl": unit, "main.tf": 'terraform {\n  required_version = ">= 1.0"\n}\n'})

    assert takes(box.doctor("fix", "--yes", *TO_HELM_3)) == {".": "nothing"}
    moved = unit.replace('helm = { version = "~> 2.0"', 'helm = { version = "~> 3.0"')
    assert (box.work / "terragrunt.hcl").read_text() == moved


STORED = {
    "list-for-string": ({"prefix": []}, True),
    "word-for-number": ({"length": "planted-secret"}, True),
    "empty-string-for-number": ({"length": ""}, True),
    "list-for-map": ({"keepers": []}, True),
    "number-in-quotes": ({"length": "2"}, False),
    "number-for-string": ({"prefix": 1}, False),
    "attribute-that-is-gone": ({"gone": [1]}, False),
}


@pytest.mark.parametrize("version", ["2.3.0", "3.9.0"], ids=["sdk", "framework"])
@pytest.mark.parametrize(("attributes", "fails"), STORED.values(), ids=STORED)
def test_a_stored_value_is_an_error_where_the_plan_fails(box, version, attributes, fails):
    offer(box, "random", version)
    stored = entry(RANDOM, type="random_pet")
    stored["instances"] = [{"schema_version": 0, "attributes": {"id": "a", "length": 2, **attributes}}]
    code = requiring("random", version) + 'resource "random_pet" "a" {}\n'
    write(box.work, {"main.tf": code, "terraform.tfstate": state(stored)})

    report = box.doctor("scan", "--schemas", ok=int(fails))
    assert "planted-secret" not in json.dumps(report)
    assert findings(verify(box, "scan", "--schemas", ok=int(fails)), "state-schema") == about_schemas(report)
    box.terraform("1.15.5", "init")
    box.terraform("1.15.5", "plan", ok=int(fails))


@pytest.mark.parametrize("release", ["1.15.5", "tofu@1.11.5"])
def test_a_removed_block_does_not_help_once_the_type_is_gone(box, release):
    removed = "removed {\n  from = random_bytes.a\n  lifecycle {\n    destroy = false\n  }\n}\n"
    stored = state(entry(RANDOM, type="random_bytes"))
    write(box.work, {"main.tf": requiring("random", "2.3.0") + removed, "terraform.tfstate": stored})

    assert about_schemas(box.doctor("scan", "--schemas", "--target", release, ok=1))
    box.terraform(release, "init")
    assert "random_bytes" in box.refusal(release, "plan")
