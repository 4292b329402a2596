"""Roots that look as if they worked and do not, and the other way round."""

import shutil

import pytest
from remote_modules import Repository, call
from sandbox import (
    DOCTOR,
    OLD,
    RESOURCE,
    TOFU,
    assert_quotes_are_printed,
    backend_block,
    binary,
    launcher,
    rules,
    s3_backend_block,
    statuses,
    stock,
    terraform_block,
    tool,
    write,
)
from verifying import offer, verify

NEWEST = "1.15.5"


def assert_agrees(box, target, works):
    results = [box.terraform(target, command, ok=None) for command in ("init", "plan")]
    assert all(result.returncode == 0 for result in results) == works, target
    box.forget_init()

    report = box.doctor("scan", "--target", target, ok=int(not works))
    assert_quotes_are_printed(report, "".join(result.stdout + result.stderr for result in results))


@pytest.mark.parametrize("case", ["builtin-test-provider", "duplicate-type-attribute"])
def test_what_only_older_releases_accept(box, case):
    box.copy_case(case)
    for target, works in [("1.5.7", True), (NEWEST, False), (TOFU, False)]:
        assert_agrees(box, target, works)


def test_a_for_each_over_the_sensitive_output_of_a_module(box):
    box.copy_case("sensitive-for-each-missed")
    assert_agrees(box, NEWEST, works=False)


ONLY_FOR_TOFU = {
    "a local value": {"main.tf": 'output "o" {\n  value = local.a\n}\n', "more.tofu": "locals {\n  a = 1\n}\n"},
    "an output": {
        "main.tf": call("./m") + 'output "o" {\n  value = module.m.a\n}\n',
        "m/main.tf": "",
        "m/more.tofu": 'output "a" {\n  value = 1\n}\n',
    },
    "a provider's alias": {
        "main.tf": 'provider "null" {}\nresource "null_resource" "a" {\n  provider = null.two\n}\n',
        "more.tofu": 'provider "null" {\n  alias = "two"\n}\n',
    },
}


def test_a_move_that_only_opentofu_reads(box):
    write(box.work, {"main.tf": RESOURCE})
    box.apply(NEWEST)
    moved = "moved {\n  from = null_resource.a\n  to = null_resource.b\n}\n"
    write(box.work, {"main.tf": RESOURCE.replace('"a"', '"b"'), "moved.tofu": moved})

    assert "1 to destroy" in box.terraform(NEWEST, "plan").stdout
    box.doctor("scan", "--target", NEWEST, ok=1)


@pytest.mark.parametrize("has_settings", [False, True])
def test_an_open_backend_is_not_ready_without_a_state_and_minds_no_other_json(box, has_settings):
    write(box.work, {"app/main.tf": backend_block("local") + RESOURCE, "app/probe.json": '{"name": "a", "path": "/"}'})
    options = ["--backend-config", "path=terraform.tfstate"] if has_settings else []

    report = box.doctor("scan", *options)

    assert statuses(report) == {"app": "ready" if has_settings else "not-checked"}
    assert "probe.json" not in str(report)


@pytest.mark.parametrize("case", ONLY_FOR_TOFU)
def test_a_root_that_needs_a_tofu_file(box, case):
    write(box.work, ONLY_FOR_TOFU[case])
    assert_agrees(box, TOFU, works=True)
    assert_agrees(box, NEWEST, works=False)


def test_an_explicit_source_that_the_registry_does_not_have(box, registry):
    registry.publish("datadog/datadog", "1.0.0", launcher("null").encode())
    write(box.work, {"main.tf": terraform_block('datadog = { source = "hashicorp/datadog" }')})

    assert "does not have a provider named" in box.refusal(NEWEST, "init")
    assert rules(box.doctor("scan", "--target", NEWEST, ok=1), "error") == {"provider-source-missing"}


def test_an_alias_in_the_registry_of_opentofu(box):
    stock(box.mirror, "registry.opentofu.org/hashicorp/cloudflare", "1.0.0", "null")
    write(box.work, {"main.tf": 'resource "null_resource" "a" {\n  provider = cloudflare\n}\n'})
    box.apply(TOFU)
    box.forget_init()

    assert statuses(box.doctor("scan", "--target", TOFU)) == {".": "ready"}
    assert box.doctor("plan", "--target", TOFU)["changes"] == []


def test_a_backend_whose_arguments_we_do_not_list(box):
    write(box.work, {"main.tf": backend_block("etcdv3", 'endpoints = ["127.0.0.1:9"]\nprefix = "a/"\nlock = true')})

    box.terraform("0.13.7", "validate")
    assert rules(box.doctor("scan", "--target", "0.13.7"), "error") == set()


def test_a_module_that_lies_anywhere_gets_no_error_of_a_root(box):
    box.copy_case("library-module-sensitive")
    offer(box, "random", "3.9.0")

    report = box.doctor("scan", "--target", NEWEST)

    assert "lock-file-missing" not in rules(report)
    write(box.work, {"main.tf": call("./db", more="  length = 8\n")})
    box.apply(NEWEST)


def test_a_module_that_a_unit_may_complete_gets_no_error(box):
    box.copy_case("tg-computed-source-false-error")
    stock(box.mirror, "registry.terraform.io/cloudflare/cloudflare", "1.0.0", "null")
    box.run("git", "init")

    assert rules(box.doctor("scan"), "error") == set()

    box.env |= {"TG_TF_PATH": str(binary(NEWEST)), "STAGE": "dev"}
    box.run(tool("terragrunt-1.0.6/bin", "terragrunt"), "init", cwd="live/dev")


@pytest.mark.parametrize("name", ["errored.tfstate", "copy of prod.tfstate"])
def test_a_state_that_terraform_does_not_read_blocks_no_root(box, bucket, name):
    write(box.work, {"main.tf": s3_backend_block(bucket, "a") + RESOURCE, name: OLD})
    box.apply("1.5.7")

    report = box.doctor("scan", "--remote", "--target", "1.5.7")

    assert statuses(report) == {".": "ready"}
    assert {finding["path"] for finding in report["findings"] if finding["rule"] == "state-legacy-provider"} == {name}
    box.doctor("fix", "--yes", "--remote", "--target", "1.5.7")
    assert ((box.work / name).read_bytes() == OLD) == (name == "errored.tfstate")
    box.plans_nothing("1.5.7")


def test_a_state_behind_a_file_that_does_not_parse_is_not_ready(box):
    box.copy_case("unread-state-ready")
    assert_agrees(box, NEWEST, works=False)

    assert box.doctor("scan", ok=1)["roots"][0]["state"] == "not-checked"


def test_an_exact_pin_meets_a_target_of_its_series(box):
    box.copy_case("exact-pin")

    fix = ["fix", "--target", "1.15", "--move-pins", "--verify=plan", "--yes", "--binary", binary(NEWEST)]
    printed = box.run(DOCTOR, *fix).stdout

    assert "- 1.5.7" in printed and f"+ {NEWEST}" in printed
    assert statuses(box.doctor("scan", "--target", "1.15")) == {".": "ready"}
    box.plans_nothing(NEWEST)


def test_a_version_file_of_opentofu_hides_no_pipeline(box):
    box.copy_case("tofu-hides-pipeline")
    box.run("git", "init")

    assert "Unsupported Terraform Core version" in box.refusal("1.5.7", "init", cwd="envs/a")
    assert "version-drift" in rules(box.doctor("scan", "--target", TOFU))


def test_a_floor_is_not_taken_for_the_version_in_use(box):
    box.copy_case("pin-advice-downgrades")
    offer(box, "random", "3.7.2")
    box.apply(NEWEST)
    box.forget_init()

    [finding] = [finding for finding in box.doctor("scan")["findings"] if finding["rule"] == "pin-root-unbounded"]

    assert not any(character.isdigit() for character in finding["help"])


def test_a_key_that_has_expired_is_a_warning_for_1_6_0_alone(box, demo):
    box.terraform(NEWEST, "init")

    def warnings(target):
        findings = box.doctor("scan", "--online", "--target", target, "--platform", "linux_amd64")["findings"]
        return [finding for finding in findings if "expired" in str(finding)]

    assert warnings("1.6.0") and not warnings("1.6.1") and not warnings(NEWEST)


@pytest.mark.parametrize("has_cache", [False, True])
def test_a_provider_that_was_published_again_with_other_bytes(box, registry, demo, has_cache):
    box.terraform(NEWEST, "init")
    if has_cache:
        box.doctor("scan", "--online", "--platform", "linux_amd64")
        box.shell(f"find {box.home}/.cache -type f -exec touch --date '20 minutes ago' {{}} +")
    shutil.rmtree(box.work / ".terraform")
    registry.publish("acme/demo", "1.0.0", launcher("null").encode() + b"# again\n")

    assert "checksums previously recorded" in box.refusal(NEWEST, "init")
    report = box.doctor("scan", "--online", ok=1)
    assert rules(report, "error") == {"lock-hash-mismatch"} and report["failures"] == []
    assert not any("--online" in (finding["help"] or "") for finding in report["findings"])


@pytest.mark.parametrize("data_folder", [".terraform", "data"])
def test_verify_takes_a_branch_as_it_is_now(box, data_folder):
    box.env["TF_DATA_DIR"] = data_folder
    repository = Repository(box)
    repository.commit({"main.tf": 'output "o" { value = { a = 1 } }\n'})
    main = call(f"{repository.url}?ref=main") + 'output "o" { value = module.m.o.a }\n'
    write(box.work, {"main.tf": main})
    box.terraform(NEWEST, "init")
    repository.commit({"main.tf": 'output "o" { value = { b = 1 } }\n'})

    assert "verify-failed" in rules(verify(box, "scan", "--online", "--verify=plan", ok=1))

    write(box.work, {"main.tf": main.replace("o.a", "o.b")})
    assert verify(box, "scan", "--online", "--verify=plan")["roots"][0]["verified"] == "plan"


def test_verify_takes_the_modules_from_the_data_folder(box):
    box.env["TF_DATA_DIR"] = "data"
    repository = Repository(box)
    repository.commit({"main.tf": ""}, tag="v1")
    write(box.work, {"main.tf": call(f"{repository.url}?ref=v1")})
    box.terraform(NEWEST, "init")
    shutil.rmtree(repository.path)

    assert verify(box, "scan", "--verify=plan")["roots"][0]["verified"] == "plan"


def test_a_mistyped_backend_setting_is_not_echoed(box):
    write(box.work, {"main.tf": backend_block("s3", 'bucket = "b"\nkey = "k"')})

    result = box.run(DOCTOR, "scan", "--backend-config", "secret_key:MADE_UP_SECRET", ok=None)

    assert "MADE_UP" not in result.stdout + result.stderr
