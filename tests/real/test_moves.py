"""A provider moves to another address at the same version, or stays, and real releases agree."""

import pytest
from sandbox import LOCK, MODERN, TOFU, entry, launcher, rules, state, terraform_block, write

RESOURCE = 'resource "null_resource" "a" { provider = github }\n'
PROGRAM = launcher("null").encode()


def publish_github(registry):
    registry.publish("hashicorp/github", "4.0.0", PROGRAM)
    registry.publish("integrations/github", "4.0.0", PROGRAM + b"# rebuilt\n")


def apply(box, target):
    box.terraform(target, "init")
    box.terraform(target, "apply", "-auto-approve")


@pytest.mark.parametrize("target", MODERN)
@pytest.mark.parametrize(
    "request_", [["--select", "provider-source-missing"], ["--map", "hashicorp/github=integrations/github"]]
)
def test_a_move_keeps_the_version_and_the_plan(box, registry, target, request_):
    publish_github(registry)
    write(box.work, {"main.tf": RESOURCE})
    apply(box, target)
    registry.publish("integrations/github", "6.0.0", PROGRAM)
    assert box.doctor("fix", "--yes", "--online")["changes"] == []
    assert box.doctor("fix", "--yes", *request_)["changes"] == []

    assert len(box.doctor("fix", "--yes", "--online", *request_)["changes"]) == 3

    box.plans_nothing(target, "-lockfile=readonly")
    lock = (box.work / LOCK).read_text()
    assert '"4.0.0"' in lock and "hashicorp/github" not in lock


@pytest.mark.parametrize(
    ("request_", "unwritten"),
    [
        (["--select", "provider-source-missing"], ["main.tf"]),
        (["--select", "provider-source-missing"], ["terraform.tfstate", "main.tf"]),
        (["--map", "hashicorp/github=integrations/github"], ["main.tf"]),
        (["--map", "hashicorp/github=integrations/github"], ["terraform.tfstate"]),
        (["--map", "hashicorp/github=integrations/github"], ["terraform.tfstate", "main.tf"]),
    ],
)
def test_a_second_run_finishes_a_move_that_was_killed(box, registry, request_, unwritten):
    publish_github(registry)
    write(box.work, {"main.tf": terraform_block('github = { version = ">= 4.0" }') + RESOURCE})
    apply(box, "1.15.5")
    registry.publish("integrations/github", "6.0.0", PROGRAM)
    originals = {name: (box.work / name).read_text() for name in unwritten}
    box.doctor("fix", "--yes", "--online", *request_)
    write(box.work, originals)

    box.doctor("fix", "--yes", "--online", *request_)

    box.plans_nothing("1.15.5", "-lockfile=readonly")
    lock = (box.work / LOCK).read_text()
    assert '"4.0.0"' in lock and "hashicorp/github" not in lock
    assert "hashicorp/github" not in (box.work / "terraform.tfstate").read_text()


def test_one_run_ends_a_duplicate_provider(box, registry):
    publish_github(registry)
    root = terraform_block('github = { source = "integrations/github" }') + 'module "m" { source = "./m" }\n'
    write(box.work, {"main.tf": root, "m/main.tf": RESOURCE})
    apply(box, "1.15.5")

    box.doctor("fix", "--yes", "--select", "provider-duplicate-type")

    box.plans_nothing("1.15.5", "-lockfile=readonly")
    assert "hashicorp/github" not in box.terraform("1.15.5", "providers").stdout


def test_the_registry_shows_that_an_address_lacks_the_pinned_version(box, registry):
    registry.publish("datadog/datadog", "3.0.0", PROGRAM)
    legacy = state(entry("provider.datadog"), writer="0.12.31")
    write(box.work, {"main.tf": terraform_block('datadog = "~> 2.0"'), "terraform.tfstate": legacy})

    assert box.doctor("fix", "--yes", "--online", ok=1)["changes"] == []


def test_a_provider_that_opentofus_registry_lacks_keeps_its_entry(box, registry):
    registry.publish("acme/github", "1.0.0", PROGRAM)
    write(box.work, {"main.tf": terraform_block('github = { source = "acme/github" }') + RESOURCE})
    apply(box, "1.15.5")
    registry.fault = lambda path, _body: 404 if path.endswith("/acme/github/versions") else None
    failure = box.terraform(TOFU, "init", ok=1).stderr

    report = box.doctor("fix", "--yes", "--target", TOFU, "--online", ok=1)

    assert report["changes"] == [] and rules(report, "error") == {"lock-wrong-registry"}
    finding = next(finding for finding in report["findings"] if finding["severity"] == "error")
    assert 'source = "registry.terraform.io/acme/github"' in finding["help"]
    assert finding["notes"][0].split('"')[1] in failure


@pytest.mark.parametrize("answer", [503, b'{"versions": []}'])
def test_an_entry_stays_unless_opentofus_registry_shows_its_version(box, registry, answer):
    registry.publish("acme/github", "1.0.0", PROGRAM)
    write(box.work, {"main.tf": terraform_block('github = { source = "acme/github" }')})
    box.terraform("1.15.5", "init")
    registry.fault = lambda path, _body: answer if path.endswith("/versions") else None

    assert box.doctor("fix", "--yes", "--target", TOFU, "--online")["changes"] == []
