"""Unusual CLI configurations and registries, with which a look-up must do as a real release does."""

import json
import time
from contextlib import closing

import pytest
from locks import DEMO, MAIN, PLATFORMS, lock_text
from registry import Identity
from sandbox import LOCK, TOFU, launcher, rules, write

SUMS = "/files/acme/demo/terraform-provider-demo_1.0.0_SHA256SUMS"


@pytest.fixture
def locked(box, registry, demo):
    """The root has a lock file that was made on a Mac."""
    write(box.work, {LOCK: lock_text([demo["darwin_arm64"]["h1"], *registry.signed("acme/demo", "1.0.0")])})
    return demo


def assert_repaired(box, packages):
    box.doctor("fix", "--yes", "--online", *PLATFORMS)
    assert packages["linux_amd64"]["h1"] in (box.work / LOCK).read_text()
    box.terraform("1.15.5", "init", "-lockfile=readonly")


def change_documents(registry, ending, change):
    """Has `change` edit each JSON document whose path has this ending."""

    def fault(path, body):
        if not path.endswith(ending):
            return None
        document = json.loads(body)
        change(document)
        return json.dumps(document).encode()

    registry.fault = fault


@pytest.mark.parametrize(
    "text",
    [
        "provider_installation { direct {} }\n",
        'provider_installation {\n  dev_overrides {\n    "acme/other" = "/tmp"\n  }\n  direct {}\n}\n',
        'provider_installation { dev_overrides { "acme/other" = "/tmp", "acme/more" = "/tmp" } direct {} }\n',
        '"disable_checkpoint" = true\r\ncredentials "other.test" { token = "a=b" } // note\r\n',
    ],
)
def test_a_cli_configuration_that_terraform_accepts_is_read(box, registry, locked, text):
    write(box.home, {"cli.tfrc": text + registry.host_blocks()})
    assert_repaired(box, locked)


def test_a_registry_that_provider_installation_hides_is_named_as_the_cause(box, registry, locked):
    box.install_from(f'filesystem_mirror {{ path = "{box.mirror}" }}', registry.host_blocks())
    [finding] = box.doctor("scan", "--online", "--platform", "linux_amd64")["findings"]
    assert "provider_installation" in " ".join(finding["notes"]) and "again" not in finding["help"]
    box.terraform("1.15.5", "init", ok=1)
    assert registry.requests == []


def test_a_zip_may_take_longer_to_start_than_a_document(box, registry, locked):
    box.env["TF_REGISTRY_CLIENT_TIMEOUT"] = "1"
    registry.fault = lambda path, _: time.sleep(2) if path.endswith(".zip") else None
    assert_repaired(box, locked)


def test_a_platform_that_was_not_listed_is_asked_about_again(box, registry, locked):
    change_documents(registry, "/versions", lambda document: document["versions"][0]["platforms"].pop(1))
    assert "lock-platform-unavailable" in rules(box.doctor("scan", "--online", *PLATFORMS, ok=1))
    registry.fault = lambda _path, _body: None
    assert_repaired(box, locked)


def test_another_platforms_zip_adds_no_hash(box, registry, locked):
    other = registry.download("acme/demo", "1.0.0", "linux", "arm64")
    misplaced = {key: other[key] for key in ("filename", "download_url", "shasum")}
    change_documents(registry, "/windows/amd64", lambda document: document.update(misplaced))
    report = box.doctor("fix", "--yes", "--online", *PLATFORMS, ok=1)
    assert "lock-hash-mismatch" in rules(report, "error") and report["changes"] == []


def test_opentofu_can_be_told_to_refuse_unsigned_providers(box, registry):
    address = "registry.opentofu.org/acme/demo"
    registry.publish("acme/demo", "1.0.0", launcher("null").encode())
    hashes = [registry.releases["acme/demo"]["1.0.0"]["darwin_arm64"]["h1"], *registry.signed("acme/demo", "1.0.0")]
    write(box.work, {"main.tf": MAIN.replace(DEMO, address), LOCK: lock_text(hashes, address)})
    change_documents(registry, "64", lambda document: document.pop("signing_keys"))
    assert len(box.doctor("plan", "--online", *PLATFORMS, ok=1)["changes"]) == 1

    # What the run above put into the cache must not count either.
    box.env["OPENTOFU_ENFORCE_GPG_VALIDATION"] = "true"
    box.terraform(TOFU, "init", ok=1)
    report = box.doctor("plan", "--online", *PLATFORMS, ok=1)
    assert report["changes"] == [] and "OPENTOFU_ENFORCE_GPG_VALIDATION" in json.dumps(report["findings"])


def test_a_credentials_helper_gives_the_token(box, registry, locked):
    registry.token = "planted-secret"
    name = ".terraform.d/plugins/terraform-credentials-vault"
    script = '#!/bin/sh\n[ "$*" = "--team web get example.test" ] && echo \'{"token": "planted-secret"}\'\n'
    write(box.home, {name: script})
    (box.home / name).chmod(0o755)
    helper = 'credentials_helper "vault" {\n  args = ["--team", "web"]\n}\n'
    box.install_from("direct {}", registry.host_blocks() + helper)
    assert_repaired(box, locked)


def test_one_good_signature_among_several_is_enough(box, registry, locked):
    with closing(Identity()) as retired:
        first = retired.gpg("--detach-sign", stdin=registry.files[SUMS])
    registry.files[f"{SUMS}.sig"] = first + registry.files[f"{SUMS}.sig"]
    assert_repaired(box, locked)


def test_a_signature_that_cannot_be_checked_is_no_mismatch(box, registry, locked):
    with closing(Identity("brainpoolP256r1")) as publisher:
        registry.files[f"{SUMS}.sig"] = publisher.gpg("--detach-sign", stdin=registry.files[SUMS])
        registry.identity = publisher
    report = box.doctor("plan", "--online", "--platform", "linux_amd64")
    assert rules(report) == {"lock-platform-unknown"} and report["changes"] == []
    assert "could not be checked" in report["findings"][0]["notes"][0]
    box.terraform("1.15.5", "init")
