"""Each input in testdata/fixes works before `fix`, and real releases find that it works as well after it."""

import json
import re
import shutil
from contextlib import closing

import pytest
from registry import Registry, h1
from sandbox import (
    LOCK,
    PROVIDERS,
    REPOSITORY,
    RESOURCE,
    TOFU,
    binary,
    launcher,
    rules,
    stock,
    terraform_block,
    tool,
    write,
)

CASES = REPOSITORY / "testdata/fixes"
MOVE_PINS = ["--target", "1.15.5", "--move-pins"]
NULL = "registry.terraform.io/hashicorp/null"


def copy_case(box, name):
    shutil.copytree(CASES / name, box.work, dirs_exist_ok=True)


def text(box, name):
    return (box.work / name).read_text()


def files(box):
    paths = (path for path in box.work.rglob("*") if path.is_file() and ".terraform" not in path.parts)
    return {path: path.read_bytes() for path in paths}


def fix(box, *options):
    """Runs `fix`, which must leave nothing that it could repair, and nothing for a second run."""
    report = box.doctor("fix", "--yes", *options, ok=None)
    assert report["failures"] == []
    assert [finding["rule"] for finding in report["findings"] if finding["fixable"]] == []
    assert box.doctor("plan", *options, ok=None)["changes"] == []
    return report


def fix_changes_nothing(box, *options):
    before = files(box)
    report = fix(box, *options)
    assert report["changes"] == [] and files(box) == before
    return report


def held(report):
    return {finding["rule"] for finding in report["findings"] if finding.get("held")}


def apply(box, release, *init):
    box.terraform(release, "init", *init)
    box.terraform(release, "apply", "-auto-approve")
    box.forget_init()


def locked(box, folder="."):
    return dict(re.findall(r'provider "(.+)" \{\s+version += "(.+)"', text(box, f"{folder}/{LOCK}")))


def installs(box, release):
    """The versions that `init` chooses in a new clone."""
    shutil.rmtree(box.work / ".terraform", ignore_errors=True)
    box.terraform(release, "init")
    return locked(box)


@pytest.fixture
def newer_null(box):
    """Makes a lost pin show, since `init` then takes this version."""
    for host in ("registry.terraform.io", "registry.opentofu.org"):
        stock(box.mirror, f"{host}/hashicorp/null", "3.2.4", "null")


@pytest.fixture
def old_init(box):
    """The options with which 0.11 and 0.12 install the null provider."""
    plugin = stock(box.base / "plugins", NULL, PROVIDERS["null"], "null")
    return [f"-plugin-dir={plugin.parent}", "-get-plugins=false"]


@pytest.fixture
def moto_init(bucket):
    """The options that turn a case's S3 backend to moto."""
    settings = [f"bucket={bucket}", "force_path_style=true", "skip_credentials_validation=true"]
    return ["-reconfigure", *(f"-backend-config={setting}" for setting in [*settings, "skip_metadata_api_check=true"])]


@pytest.mark.parametrize("options", [[], ["--select", "removed-syntax"], MOVE_PINS], ids=["plain", "by-id", "move"])
def test_pinned_to_0_11(box, old_init, options):
    copy_case(box, "pinned-to-0.11")
    apply(box, "0.11.14", *old_init)

    assert "removed-syntax" in held(fix_changes_nothing(box, *options))
    box.plans_nothing("0.11.14", *old_init)


def test_block_for_list_variable(box, old_init):
    copy_case(box, "block-for-list-variable")
    box.plans_nothing("0.11.14", *old_init)

    assert "removed-syntax" in held(fix_changes_nothing(box))
    box.plans_nothing("0.11.14", *old_init)

    box.terraform("0.12.31", "init", *old_init)
    box.terraform("0.12.31", "0.12upgrade", "-yes", "m")
    box.terraform("0.12.31", "0.12upgrade", "-yes")


def test_block_for_list_variable_selected_by_id_is_right_or_reported(box):
    copy_case(box, "block-for-list-variable")

    if rules(fix(box, "--select", "removed-syntax"), "error"):
        assert text(box, "main.tf") == (CASES / "block-for-list-variable/main.tf").read_text()
    else:
        box.plans_nothing("1.15.5")


def test_pinned_to_1_5(box, bucket, moto_init):
    copy_case(box, "pinned-to-1.5")
    apply(box, "1.5.7", *moto_init)

    assert held(fix_changes_nothing(box)) == {"removed-backend"}
    box.plans_nothing("1.5.7", *moto_init)
    box.forget_init()

    # A root is moved only if its states were seen.
    assert rules(fix(box, *MOVE_PINS, "--remote", "--backend-config", f"bucket={bucket}"), "error") == set()
    assert re.search(r'required_version = "~> 1\.15\.\d+"', text(box, "main.tf"))
    assert "arn:aws:iam::123456789012:role/x" in text(box, "main.tf")
    box.plans_nothing("1.15.5", *moto_init, "-backend-config=skip_requesting_account_id=true")


def test_empty_role(box, moto_init):
    copy_case(box, "empty-role")
    apply(box, "1.5.7", *moto_init)

    assert rules(fix(box, "--target", "1.15"), "error") == set()
    assert "role" not in text(box, "main.tf")
    box.plans_nothing("1.5.7", *moto_init)
    box.plans_nothing("1.15.5", *moto_init, "-backend-config=skip_requesting_account_id=true")


def test_pin_lost_to_overlap(box, newer_null):
    copy_case(box, "pin-lost-to-overlap")
    apply(box, "1.15.5")

    assert "removed-syntax" not in rules(fix(box))
    assert installs(box, "1.15.5") == {NULL: "2.1.2", "registry.terraform.io/hashicorp/random": "2.3.0"}
    box.plans_nothing("1.15.5")


@pytest.mark.parametrize("obstacle", ["excluded", "read-only"])
def test_pin_lost_to_exclude(box, newer_null, obstacle):
    copy_case(box, "pin-lost-to-exclude")
    apply(box, "1.15.5")
    if obstacle == "read-only":
        (box.work / "versions.tf").chmod(0o444)

    options = ["--exclude", "versions.tf"] if obstacle == "excluded" else []
    assert held(fix_changes_nothing(box, *options)) == {"removed-syntax"}
    assert installs(box, "1.15.5") == {NULL: "2.1.2"}
    box.plans_nothing("1.15.5")


def test_second_required_providers(box, newer_null):
    copy_case(box, "second-required-providers")
    terragrunt = tool("terragrunt-1.0.6/bin", "terragrunt")
    box.env |= {"TG_TF_PATH": str(binary("1.15.5")), "TG_NON_INTERACTIVE": "true"}
    box.env["TG_NO_AUTO_PROVIDER_CACHE_DIR"] = "true"
    del box.env["TF_CLI_ARGS"]
    box.run(terragrunt, "apply", "-auto-approve", cwd="live")
    (box.work / "live" / LOCK).unlink()

    assert held(fix_changes_nothing(box)) == {"removed-syntax"}
    box.run(terragrunt, "init", "-upgrade", cwd="live")
    box.run(terragrunt, "plan", "-detailed-exitcode", cwd="live")
    assert locked(box, "live")[NULL] == "2.1.2"


def test_heredoc(box, old_init):
    copy_case(box, "heredoc")
    apply(box, "0.12.31", *old_init)
    output = box.terraform("0.12.31", "output", "-json", "o").stdout

    report = fix(box)
    assert report["changes"] or held(report) == {"removed-syntax"}
    for release in ["0.12.31", "1.15.5"] if report["changes"] else ["0.12.31"]:
        apply(box, release, *(old_init if release == "0.12.31" else []))
        assert json.loads(box.terraform(release, "output", "-json", "o").stdout) == json.loads(output)


@pytest.mark.parametrize("options", [[], MOVE_PINS], ids=["plain", "move"])
def test_try_fallback(box, options):
    copy_case(box, "try-fallback")
    apply(box, "1.15.5")

    assert rules(fix_changes_nothing(box, *options)) >= {"removed-syntax"}
    box.plans_nothing("1.15.5")


def test_try_fallback_is_repaired_where_the_call_worked(box):
    copy_case(box, "try-fallback")
    apply(box, "0.13.7")

    assert "removed-syntax" not in rules(fix(box))
    box.plans_nothing("0.13.7")
    box.plans_nothing("1.15.5")


def plans_nothing_with_prod_state(box, release, *init):
    box.terraform(release, "init", *init)
    box.terraform(release, "plan", "-detailed-exitcode", "-state=prod.tfstate")
    box.forget_init()


def test_state_by_flag(box, old_init):
    copy_case(box, "state-by-flag")
    plans_nothing_with_prod_state(box, "0.12.31", *old_init)

    assert held(fix_changes_nothing(box)) == {"state-legacy-provider"}
    plans_nothing_with_prod_state(box, "0.12.31", *old_init)

    assert rules(fix(box, *MOVE_PINS), "error") == set()
    plans_nothing_with_prod_state(box, "1.15.5")


def test_state_by_flag_gets_the_source_of_its_root(box):
    copy_case(box, "state-by-flag")
    stock(box.mirror, "registry.terraform.io/acme/null", "1.0.0", "null")
    write(box.work, {"main.tf": terraform_block('null = { source = "acme/null" }') + RESOURCE})

    fix(box)
    assert json.loads(text(box, "prod.tfstate"))["resources"][0]["provider"].endswith('/acme/null"]')
    plans_nothing_with_prod_state(box, "1.15.5")


@pytest.mark.parametrize("has_version_file", [True, False])
def test_one_tofu_file(box, newer_null, has_version_file):
    copy_case(box, "one-tofu-file")
    if not has_version_file:
        (box.work / ".terraform-version").unlink()
    assert installs(box, "1.15.5") == {NULL: "2.1.2"}
    box.terraform("1.15.5", "apply", "-auto-approve")

    fix(box)
    assert installs(box, "1.15.5") == {NULL: "2.1.2"}
    box.plans_nothing("1.15.5")


@pytest.fixture
def github(box, registry):
    """The stand-ins have no `github_repository`, so `init` is the only judge."""
    copy_case(box, "github-swap")
    registry.publish("hashicorp/github", "4.0.0", b"")
    for version in ("4.0.0", "6.0.0"):
        registry.publish("integrations/github", version, b"")
    assert installs(box, "1.15.5") == {"registry.terraform.io/hashicorp/github": "4.0.0"}


def test_github_swap(box, github):
    assert "provider-source-missing" in rules(fix_changes_nothing(box), "warning")
    assert installs(box, "1.15.5") == {"registry.terraform.io/hashicorp/github": "4.0.0"}


@pytest.mark.parametrize(
    "options", [["--map", "hashicorp/github=integrations/github"], ["--select", "provider-source-missing"]]
)
def test_github_swap_on_request_moves_everything_at_the_same_version(box, github, options):
    # Only the registry can say that the new address has the locked version.
    fix(box, *options, "--online")
    assert installs(box, "1.15.5") == {"registry.terraform.io/integrations/github": "4.0.0"}
    assert "hashicorp/github" not in text(box, "terraform.tfstate")


@pytest.mark.parametrize("options", [[], ["--select", "provider-source-missing"]], ids=["plain", "by-id"])
def test_moved_provider_lacks_version(box, registry, options):
    copy_case(box, "moved-provider-lacks-version")
    registry.publish("hashicorp/oci", "3.97.0", b"")
    registry.publish("oracle/oci", "4.67.3", b"")
    assert installs(box, "1.15.5") == {"registry.terraform.io/hashicorp/oci": "3.97.0"}
    box.forget_init()

    fix_changes_nothing(box, *options)
    assert installs(box, "1.15.5") == {"registry.terraform.io/hashicorp/oci": "3.97.0"}


def test_formatting(box):
    copy_case(box, "formatting")
    box.terraform("1.15.5", "fmt", "-check")

    assert "removed-syntax" not in rules(fix(box))
    box.terraform("1.15.5", "fmt", "-check", "-diff")
    lines = [line for path in box.work.glob("*.tf") for line in path.read_text().splitlines()]
    (commented,) = [line for line in lines if "# 3.x breaks us" in line]
    assert '"~> 2.0"' in commented


@pytest.fixture
def empty_tofu_registry(box, registry, identity):
    """Gives OpenTofu's registry a server of its own, which answers 404 for every provider."""
    with closing(Registry(identity)) as empty:
        theirs = re.compile(r'host "registry\.opentofu\.org" \{\n.*\n\}\n')
        hosts = theirs.sub("", registry.host_blocks()) + theirs.search(empty.host_blocks()).group()
        box.install_from("direct {}", hosts)
        yield empty


def test_not_in_tofu_registry(box, registry, empty_tofu_registry):
    copy_case(box, "not-in-tofu-registry")
    registry.publish("acme/widget", "1.0.0", b"")
    # The case's hashes are those of another stand-in.
    box.forget_init()
    widget = {"registry.terraform.io/acme/widget": "1.0.0"}
    assert installs(box, "1.15.5") == widget

    report = fix_changes_nothing(box, "--target", "tofu", "--online")
    assert empty_tofu_registry.requests
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    assert any('source = "registry.terraform.io/acme/widget"' in (finding["help"] or "") for finding in errors)
    assert installs(box, "1.15.5") == widget

    box.terraform(TOFU, "init", ok=1)
    write(box.work, {"main.tf": text(box, "main.tf").replace("acme/", "registry.terraform.io/acme/")})
    assert installs(box, TOFU) == widget


def test_explicit_host_tofu(box, newer_null):
    copy_case(box, "explicit-host-tofu")
    stand_in = h1({"terraform-provider-null_v3.2.4": launcher("null").encode()})
    write(box.work, {LOCK: re.sub(r'h1:[^"]+', stand_in, text(box, LOCK))})
    box.plans_nothing("1.15.5")
    shutil.rmtree(box.work / ".terraform")

    report = box.doctor("scan", "--target", "tofu", ok=None)
    assert "provider-duplicate-type" in rules(report)
    for finding in report["findings"]:
        assert finding["replacement"] is None or finding["replacement"] != finding["provider"]
        if finding["fixable"]:
            assert box.doctor("plan", "--target", "tofu", "--select", finding["rule"], ok=1)["changes"]

    fix(box, "--target", "tofu")
    box.plans_nothing(TOFU)
    assert set(locked(box).values()) == {"3.2.4"}
