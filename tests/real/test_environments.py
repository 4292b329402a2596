"""A root with a backend file for each environment is ready only if `init` works with every one of them."""

import json

import pytest
from sandbox import DOCTOR, MOTO_SETTINGS, RESOURCE, backend_block, binary, entry, s3_backend_block, state, write

TARGET = "1.15.5"
ALL = ["--environments", "*.tfbackend"]
GOOD = state(entry('provider["registry.terraform.io/hashicorp/null"]'))
LEGACY = state(entry("provider.null"), writer="0.12.31")


def verdict(box, *more):
    [root] = box.doctor("scan", "--target", TARGET, *more, ok=None)["roots"]
    return root


def by_environment(root):
    return {environment["name"]: environment["status"] for environment in root["environments"]}


def init(box, name, ok=0):
    box.terraform(TARGET, "init", "-reconfigure", f"-backend-config={name}.tfbackend", ok=ok)


@pytest.fixture
def in_s3(box, moto, bucket):
    """A root whose `dev` is sound, and whose `prod` has a legacy address. It gives a reader of objects."""
    write(box.work, {"main.tf": RESOURCE + backend_block("s3", MOTO_SETTINGS)})
    for name, text in [("dev", GOOD), ("prod", LEGACY)]:
        write(box.work, {f"{name}.tfbackend": f'bucket = "{bucket}"\nkey = "{name}"\ndynamodb_table = "{bucket}"\n'})
        moto.s3.put_object(Bucket=bucket, Key=name, Body=text.encode())
    return lambda key: moto.s3.get_object(Bucket=bucket, Key=key)["Body"].read().decode()


def test_reading_one_environment_does_not_make_a_root_ready(box, in_s3):
    init(box, "prod", ok=1)
    init(box, "dev")

    for more in ([], ["--backend-config", "dev.tfbackend"], ["--environments", "dev.*"]):
        report = box.doctor("fix", "--yes", "--remote", *more)
        [root] = report["roots"]
        assert (root["status"], root["configuration"], root["state"]) == ("not-checked", "ready", "not-checked")
        [finding] = [finding for finding in report["findings"] if finding["rule"] == "state-not-read"]
        assert "--environments '*.tfbackend'" in finding["help"] and in_s3("prod") == LEGACY


def test_each_environment_has_its_own_workspaces_and_verdict(box, moto, bucket, in_s3):
    assert by_environment(verdict(box, *ALL)) == {"dev": "not-checked", "prod": "not-checked"}
    root = verdict(box, "--remote", *ALL)
    assert by_environment(root) == {"dev": "ready", "prod": "blocked"}
    assert (root["status"], root["configuration"], root["state"]) == ("blocked", "ready", "blocked")

    moto.s3.put_object(Bucket=bucket, Key="env:/blue/dev", Body=LEGACY.encode())
    assert by_environment(verdict(box, "--remote", *ALL))["dev"] == "blocked"

    report = box.doctor("fix", "--yes", "--remote", *ALL)
    assert len(report["changes"]) == 2 and report["roots"][0]["status"] == "ready"
    for name in ("dev", "prod"):
        init(box, name)
        box.terraform(TARGET, "plan", "-detailed-exitcode")


def test_the_environment_of_the_last_init_is_not_written_unless_it_is_named(box, in_s3):
    init(box, "prod", ok=1)

    report = box.doctor("fix", "--yes", "--remote", ok=1)
    assert report["changes"] == [] and any("--environments" in (found["held"] or "") for found in report["findings"])
    assert box.doctor("fix", "--yes", "--remote", "--backend-config", "region=us-east-1", ok=1)["changes"] == []
    misspelt = box.doctor("fix", "--yes", "--remote", "--environments", "dve.tfbackend", ok=2)
    assert misspelt["changes"] == [] and "matches no file" in misspelt["failures"][0]["message"]
    assert len(box.doctor("fix", "--yes", "--remote", "--backend-config", "prod.tfbackend")["changes"]) == 1


@pytest.mark.parametrize("folder", ["envs", "../backends"])
@pytest.mark.parametrize("states", [".", "../states"])
def test_naming_one_local_environment_leaves_the_others_state(box, folder, states):
    write(box.work, {"app/main.tf": RESOURCE + backend_block("local", 'path = "other"')})
    for name in ("dev", "prod"):
        path = f"{states}/{name}.tfstate"
        write(box.work / "app", {f"{folder}/{name}.hcl": f'path = "{path}"\n', path: LEGACY})

    report = box.doctor("fix", "--yes", "--environments", f"{folder}/dev.hcl", ok=1)
    assert [change["path"].split("/")[-1] for change in report["changes"]] == ["dev.tfstate"]
    assert (box.work / "app" / states / "prod.tfstate").read_text() == LEGACY


def test_the_printed_command_acts_on_its_own_environment(box, in_s3):
    init(box, "dev")
    [change] = box.doctor("plan", "--remote", *ALL, ok=1)["changes"]

    box.run("env", f"PATH={binary(TARGET).parent}:{box.env['PATH']}", "sh", "-c", change["commands"][0])
    assert in_s3("dev") == GOOD and "hashicorp/null" in in_s3("prod")
    assert json.loads((box.work / ".terraform/terraform.tfstate").read_text())["backend"]["config"]["key"] == "dev"


def test_repeated_backend_config_is_one_environment(box, bucket, in_s3):
    for name in ("dev", "prod"):
        (box.work / f"{name}.tfbackend").unlink()
    write(box.work, {"bucket.tfbackend": f'bucket = "{bucket}"\nkey = "prod"\n', "key.tfbackend": 'key = "dev"\n'})

    root = verdict(box, "--remote", "--backend-config", "bucket.tfbackend", "--backend-config", "key.tfbackend")
    assert (root["status"], root["environments"]) == ("ready", [])
    box.terraform(TARGET, "init", "-backend-config=bucket.tfbackend", "-backend-config=key.tfbackend")


def test_a_file_that_a_root_lacks_does_not_hide_its_complete_backend(box, moto, bucket):
    moto.s3.put_object(Bucket=bucket, Key="k", Body=GOOD.encode())
    write(box.work, {"whole/main.tf": RESOURCE + s3_backend_block(bucket, "k")})
    write(box.work, {f"{root}/main.tf": RESOURCE + backend_block("s3", MOTO_SETTINGS) for root in ("has", "lacks")})
    write(box.work, {"has/dev.hcl": f'bucket = "{bucket}"\nkey = "k"\n'})

    def statuses(name):
        return [root["status"] for root in box.doctor("scan", "--remote", "--backend-config", name)["roots"]]

    assert statuses("dev.hcl") == ["ready", "not-checked", "ready"]
    assert statuses("misspelt.hcl") == ["not-checked"] * 3


def test_the_local_backend_has_environments_too(box):
    write(box.work, {"main.tf": RESOURCE + backend_block("local")})
    for name in ("dev", "prod"):
        write(box.work, {f"envs/{name}.tfbackend": f'path = "{name}.tfstate"\n', f"{name}.tfstate": LEGACY})

    report = box.doctor("fix", "--yes", "--environments", "envs/dev.tfbackend", ok=1)
    assert [change["path"] for change in report["changes"]] == ["dev.tfstate"]
    init(box, "envs/dev")
    init(box, "envs/prod", ok=1)

    write(box.work, {".terraform-doctor.toml": 'environments = ["*.tfbackend"]\n'})
    assert by_environment(verdict(box)) == {"envs/dev": "ready", "envs/prod": "blocked"}
    assert "environments: envs/dev ready, envs/prod blocked" in box.run(DOCTOR, "scan", ok=1).stdout
    box.doctor("fix", "--yes")
    init(box, "envs/prod")
    box.terraform(TARGET, "plan", "-detailed-exitcode")


def test_an_argument_that_the_target_refuses_blocks_only_its_environment(box, in_s3):
    with (box.work / "prod.tfbackend").open("a") as file:
        file.write('role_arn = "arn:aws:iam::123456789012:role/r"\n')

    root = verdict(box, *ALL)
    assert by_environment(root) == {"dev": "not-checked", "prod": "blocked"} and root["configuration"] == "blocked"
    assert verdict(box, *ALL, "--backend-config", "prod.tfbackend")["environments"] == root["environments"]
    assert box.doctor("fix", "--yes", "--target", TARGET, *ALL, ok=None)["failures"] == []
    init(box, "dev")
