"""Whether the state in use is the right one: our findings against what real releases then do."""

import shutil

import pytest
from plans import findings, plan
from pull_request import commit, start_pull_request
from sandbox import DOCTOR, MODERN, backend_block, reasons_held, rules, s3_backend_block, write

RELEASE = "1.15.5"


def resource(name):
    return f'resource "terraform_data" "{name}" {{}}\n'


def severities(report, rule):
    return [finding["severity"] for finding in findings(report, rule)]


def test_a_shared_state_is_an_error_once_it_shows_the_destroy(box, service):
    for name in ("billing", "search"):
        write(
            box.work / name,
            {"main.tf": service.block('name = "app-one"' if hasattr(service, "kind") else "") + resource(name)},
        )

    [offline] = findings(box.doctor("scan"), "state-shared")
    assert (offline["severity"], offline["roots"], service.requests) == ("warning", ["billing", "search"], [])

    box.apply(RELEASE, cwd="billing")
    report = box.doctor("scan", "--remote", ok=1)
    assert severities(report, "state-shared") == ["error"] and not findings(report, "state-object-shared")
    assert plan(box, RELEASE, cwd="search").actions["delete"] == {"terraform_data.billing"}


def test_units_that_share_a_key_are_named(box):
    state = 'remote_state {\n  backend = "s3"\n  config = { bucket = "b", key = basename(get_terragrunt_dir()) }\n}\n'
    unit = 'include {\n  path = find_in_parent_folders("root.hcl")\n}\n'
    write(box.work, {"root.hcl": state})
    for folder in ("dev/app", "prod/app", "prod/db"):
        write(box.work / folder, {"terragrunt.hcl": unit, "main.tf": backend_block("s3")})

    [finding] = findings(box.doctor("scan"), "state-shared")
    assert finding["message"].startswith("dev/app and prod/app keep")


def test_pins_do_not_move_past_a_missing_state(box, bucket):
    pin = 'terraform {\n  required_version = "~> 1.5.0"\n}\n'
    write(
        box.work, {"main.tf": s3_backend_block(bucket, "typo", "use_lockfile = false") + resource("a"), "pin.tf": pin}
    )
    move = ("fix", "--yes", "--remote", "--target", "1.15", "--move-pins")

    report = box.doctor(*move, ok=None)
    assert severities(report, "state-missing") == ["warning"] and report["changes"] == []
    assert "there is no state at" in reasons_held(report)
    assert len(box.doctor(*move, "--ignore", "state-missing", ok=None)["changes"]) == 1


@pytest.mark.parametrize("release", [*MODERN, "1.3.9"])
def test_an_edited_backend_is_told_from_an_overridden_one(box, bucket, release):
    write(box.work, {"main.tf": s3_backend_block(bucket, "old", f'dynamodb_table = "{bucket}"\nmax_retries = 2')})
    scan = ("scan", "--target", release)

    box.terraform(release, "init", "-backend-config=key=other")
    assert "backend-changed" not in rules(box.doctor(*scan))
    box.terraform(release, "init")

    for flags in ([], ["-backend-config=encrypt=true"]):
        write(box.work, {"main.tf": s3_backend_block(bucket, "old", f'dynamodb_table = "{bucket}"\nmax_retries = 2')})
        box.terraform(release, "init", "-reconfigure", *flags)
        assert "backend-changed" not in rules(box.doctor(*scan))

        box.run("sed", "-i", 's/"old"/"new"/', "main.tf")
        [finding] = findings(box.doctor(*scan), "backend-changed")
        assert f"s3://{bucket}/old" in finding["message"]
        assert "Backend configuration changed" in box.refusal(release, "init", *flags)


def test_the_flag_for_init_follows_from_where_the_state_is(box, moto, bucket):
    write(box.work, {"main.tf": s3_backend_block(bucket, "old") + resource("a")})
    box.apply(RELEASE)
    box.run("sed", "-i", 's/"old"/"new"/', "main.tf")

    report = box.doctor("scan", "--remote", ok=1)
    [finding] = findings(report, "backend-changed")
    assert finding["help"].endswith("init -migrate-state") and "state-missing" not in rules(report)

    moto.s3.copy_object(Bucket=bucket, Key="new", CopySource=f"{bucket}/old")
    [finding] = findings(box.doctor("scan", "--remote"), "backend-changed")
    assert finding["help"].endswith("init -reconfigure")
    box.plans_nothing(RELEASE, "-reconfigure")


def test_a_pull_request_that_changes_a_key(box, bucket):
    write(box.work, {"app/main.tf": s3_backend_block(bucket, "old") + resource("a")})
    box.apply(RELEASE, cwd="app")
    box.forget_init("app")
    start_pull_request(box)
    scan = ("scan", "--changed-since", "origin/main")

    commit(box, {"app/main.tf": s3_backend_block(bucket, "old", "encrypt = true") + resource("a")})
    report = box.doctor(*scan)
    assert "backend-changed" not in rules(report) and report["notices"] == []

    commit(box, {"app/main.tf": s3_backend_block(bucket, "new") + resource("a")})
    report = box.doctor(*scan)
    assert severities(report, "backend-changed") == ["warning"] and "compare states" in report["notices"][0]
    assert severities(box.doctor(*scan, "--remote", ok=1), "backend-changed") == ["error"]
    assert plan(box, RELEASE, cwd="app").actions["create"]


def test_a_state_over_the_pointer(box):
    write(box.work, {"main.tf": backend_block("local", 'path = "app.tfstate"') + resource("a")})
    box.apply(RELEASE)
    box.run("cp", "app.tfstate", ".terraform/terraform.tfstate")

    assert rules(box.doctor("scan", ok=1), "error") == {"backend-invalid"}
    assert "version 4" in box.refusal(RELEASE, "init")


READER = """
variable "stage" {
  default = "prod"
}

locals {
  place = { bucket = "BUCKET", region = "us-east-1", use_path_style = true, skip_credentials_validation = true }
}

data "terraform_remote_state" "network" {
  backend = "s3"
  config  = merge(local.place, { key = KEY })
  MORE
}

locals {
  a = VALUE
}
"""
OUTPUTS = "data.terraform_remote_state.network.outputs"


@pytest.mark.parametrize(
    ("key", "more", "value", "severity", "fails"),
    [
        ('"prod"', "", f"{OUTPUTS}.zone", None, False),
        ('"prod"', "", f"{OUTPUTS}.subnet", "error", True),
        ('"prod"', "", f'{OUTPUTS}["subnet"]', "error", True),
        ('"prod"', "", f"try({OUTPUTS}.subnet, 1)", None, False),
        ('"prod"', "", f"false ? {OUTPUTS}.subnet : 1", "warning", False),
        ('"prod"', "defaults = { subnet = 1 }", f"{OUTPUTS}.subnet", None, False),
        ("var.stage", "", f"{OUTPUTS}.subnet", "warning", True),
        ('"typo"', "defaults = { subnet = 1 }", f"{OUTPUTS}.subnet", "error", True),
        ('"typo"', "count = 0", "1", None, False),
        ('"prod"', 'workspace = "typo"', f"{OUTPUTS}.zone", "error", True),
        (
            "each.key",
            'for_each = toset(["prod"])',
            'data.terraform_remote_state.network["prod"].outputs.no',
            "error",
            True,
        ),
    ],
)
def test_a_reader(box, bucket, key, more, value, severity, fails):
    write(box.base, {"network/main.tf": s3_backend_block(bucket, "prod") + 'output "zone" {\n  value = 1\n}\n'})
    box.apply(RELEASE, cwd=box.base / "network")
    code = READER.replace("BUCKET", bucket).replace("KEY", key).replace("MORE", more).replace("VALUE", value)
    write(box.work, {"main.tf": code})

    assert not findings(box.doctor("scan"), "remote-state-broken")
    assert severities(box.doctor("scan", "--remote", ok=None), "remote-state-broken") == (
        [severity] if severity else []
    )
    assert bool(plan(box, RELEASE).errors) == fails


def test_an_orphan_is_what_no_root_workspace_or_reader_uses(box, moto, bucket):
    write(box.work, {"app/main.tf": s3_backend_block(bucket, "app.tfstate") + resource("a")})
    box.apply(RELEASE, cwd="app")
    for key in ("env:/dev/app.tfstate", "read.tfstate", "orphan.tfstate"):
        moto.s3.copy_object(Bucket=bucket, Key=key, CopySource=f"{bucket}/app.tfstate")
    code = READER.replace("BUCKET", bucket).replace("KEY", '"read.tfstate"').replace("MORE", "").replace("VALUE", "1")
    write(box.work, {"reader/main.tf": code})
    scan = ("scan", ".", f"s3://{bucket}/")

    for flags in ([], ["--remote"]):
        assert [found["path"] for found in findings(box.doctor(*scan, *flags), "state-orphan")] == [
            f"s3://{bucket}/orphan.tfstate"
        ]

    write(box.work, {"open/main.tf": backend_block("s3")})
    report = box.doctor(*scan)
    assert not findings(report, "state-orphan") and "where open keeps" in " ".join(report["notices"])


def test_placeholders_reach_every_state_of_an_estate_with_empty_blocks(box, bucket):
    for folder in ("dev/app", "prod/app"):
        write(box.work / folder, {"main.tf": s3_backend_block(bucket, "").replace('key = ""', "") + resource("a")})
        box.terraform(RELEASE, "init", f"-backend-config=key={folder}.tfstate", cwd=folder)
        box.terraform(RELEASE, "apply", "-auto-approve", cwd=folder)
        box.forget_init(folder)
        write(box.work, {f"settings/{folder.replace('/', '-')}.hcl": f'key = "{folder}.tfstate"\n'})

    for setting in ("key={path}.tfstate", "key={parent}/{name}.tfstate", "settings/{parent}-{name}.hcl"):
        report = box.doctor("scan", "--remote", "--backend-config", setting)
        assert [root["state"] for root in report["roots"]] == ["ready"] * 2 and "state-missing" not in rules(report)
        assert box.doctor("history", "prod/app", "--backend-config", setting)["path"].endswith("/prod/app.tfstate")
    assert "{path}" in box.run(DOCTOR, "scan", "--backend-config", "key={folder}.tfstate", ok=2).stderr


@pytest.mark.parametrize("change", ['s/"old"/"new"/', 's/^ *key /workspace_key_prefix = "w"\\n&/'])
def test_a_changed_backend_is_judged_by_every_workspace(box, bucket, change):
    write(box.work, {"main.tf": s3_backend_block(bucket, "old") + resource("a")})
    box.terraform(RELEASE, "init")
    box.terraform(RELEASE, "workspace", "new", "prod")
    box.terraform(RELEASE, "apply", "-auto-approve")
    box.run("sed", "-i", change, "main.tf")

    [finding] = findings(box.doctor("scan", "--remote", ok=1), "backend-changed")
    assert finding["message"].endswith("env:/prod/old") and finding["help"].endswith("init -migrate-state")
    box.plans_nothing(RELEASE, "-migrate-state", "-force-copy")


def test_a_key_that_is_changed_to_that_of_another_root_gets_no_command(box, bucket):
    for name in ("a", "b"):
        write(box.work / name, {"main.tf": s3_backend_block(bucket, name) + resource(name)})
        box.apply(RELEASE, cwd=name)
    write(box.work / "a", {"main.tf": s3_backend_block(bucket, "b") + resource("a")})

    [finding] = findings(box.doctor("scan", "--remote", "a", ok=1), "backend-changed")
    assert finding["severity"] == "error" and "\n" not in finding["help"]


def state_made_elsewhere(box, name):
    write(box.work / "elsewhere", {"main.tf": resource("a")})
    box.apply(RELEASE, cwd="elsewhere")
    (box.work / "elsewhere/terraform.tfstate").rename(name)
    shutil.rmtree(box.work / "elsewhere")


@pytest.mark.parametrize(("workspace", "file"), [("prod", "errored.tfstate"), ("default", "terraform.tfstate")])
def test_a_local_file_goes_to_the_selected_workspace(box, bucket, workspace, file):
    write(box.work, {"main.tf": s3_backend_block(bucket, "app", "use_lockfile = true") + resource("a")})
    box.terraform(RELEASE, "init")
    box.terraform(RELEASE, "workspace", "select", "-or-create", workspace)
    state_made_elsewhere(box, box.work / file)

    [finding] = findings(box.doctor("scan", "--remote", ok=1), "state-unpushed")
    box.shell(finding["help"].splitlines()[1] + " --yes")
    (box.work / file).unlink()
    box.plans_nothing(RELEASE)


def test_a_units_workspace_and_errored_state_are_those_in_its_cache(box, bucket):
    write(box.work / "module", {"main.tf": s3_backend_block(bucket, "app", "use_lockfile = true") + resource("a")})
    write(box.work / "unit", {"terragrunt.hcl": 'terraform {\n  source = "../module"\n}\n'})
    copy = box.work / "unit/.terragrunt-cache/unit/source"
    shutil.copytree(box.work / "module", copy)
    box.terraform(RELEASE, "init", cwd=copy)
    box.terraform(RELEASE, "workspace", "new", "prod", cwd=copy)
    state_made_elsewhere(box, copy / "errored.tfstate")

    assert box.doctor("history", "unit")["path"].endswith("env:/prod/app")
    [finding] = findings(box.doctor("scan", "--remote", "unit", ok=1), "state-unpushed")
    box.shell(finding["help"].splitlines()[1] + " --yes")
    box.terraform(RELEASE, "plan", "-detailed-exitcode", cwd=copy)
