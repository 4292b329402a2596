"""`history` and `restore`, on this machine and on every backend, judged by real plans."""

import json
import threading

import pytest
from sandbox import DOCTOR, IS_FULL, OLD, RESOURCE, TOFU, one_line, write
from services.server import Fault, fault_at
from services.service import SECRET

STATE = "terraform.tfstate"


def code(*names, value=SECRET):
    blocks = [f'resource "terraform_data" "{name}" {{\n  input = {{ "{SECRET}" = "{value}" }}\n}}\n' for name in names]
    return "".join(blocks) + f'output "o" {{\n  value = "{value}"\n}}\n'


def stored(*names, serial, lineage="l"):
    provider = 'provider["terraform.io/builtin/terraform"]'
    entries = [
        {"mode": "managed", "type": "terraform_data", "name": name, "provider": provider}
        | {"instances": [{"attributes": {"id": f"{name}-{SECRET}"}}]}
        for name in names
    ]
    state = {"version": 4, "terraform_version": "1.5.7", "serial": serial, "lineage": lineage, "outputs": {}}
    return json.dumps(state | {"resources": entries}, indent=2).encode()


def changes(version):
    return {f"{change['action']} {change['address']}" for change in version["changes"]}


def run(box, *arguments, ok=0):
    """The JSON report, after a check that neither format has a value."""
    if arguments[0] == "history":
        printed = box.run(DOCTOR, *arguments, ok=ok)
        assert SECRET not in printed.stdout + printed.stderr
    result = box.run(DOCTOR, *arguments, "--format", "json", ok=ok)
    assert SECRET not in result.stdout + result.stderr
    return json.loads(result.stdout or "null") or result.stderr


@pytest.fixture
def app(box, service):
    """A root with `a` and `b`, whose state had both, then got serial 9, and has lost `b`."""
    blocks = 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}\n'
    write(box.work, {"main.tf": service.block() + blocks, ".terraform/environment": service.workspaces[0]})
    fill(service)
    return service


def fill(service):
    service.put(stored("a", "b", serial=4))
    service.keep_version()
    service.put(stored("a", serial=9))


def version_with(box, serial):
    return next(version["id"] for version in run(box, "history")["versions"] if version["serial"] == serial)


@pytest.mark.parametrize("release", ["1.15.5", TOFU])
def test_what_terraform_forgot_comes_back(box, service, release):
    write(box.work, {"main.tf": service.block() + code("a", "b"), ".terraform/environment": service.workspaces[0]})
    box.apply(release)
    service.keep_version()
    box.terraform(release, "state", "rm", "terraform_data.b")
    broken = service.get()

    newest, older = run(box, "history")["versions"][:2]
    assert changes(newest) == {"removed terraform_data.b"} and (newest["objects"], older["objects"]) == (1, 2)
    assert newest["time"] and newest["serial"] > older["serial"]

    shown = box.run(DOCTOR, "restore", "--from", older["id"], ok=2)
    assert "added     terraform_data.b" in shown.stdout and "--yes" in shown.stderr
    assert SECRET not in shown.stdout + shown.stderr and service.get() == broken

    report = run(box, "restore", "--from", older["id"], "--yes")
    assert report["written"] and json.loads(service.get())["serial"] == report["serial"] == newest["serial"] + 1
    assert (box.work / report["backup"]).read_bytes() == broken and not service.is_locked()
    box.plans_nothing(release)

    assert not run(box, "restore", "--from", older["id"], "--yes")["written"]
    [backup] = [version for version in run(box, "history")["versions"] if version["kind"] == "backup"]
    run(box, "restore", "--from", backup["id"], "--yes")
    box.terraform(release, "plan", "-detailed-exitcode", ok=2)


def test_a_deleted_state_comes_back(box, app, request):
    write(box.base, {"copy.json": stored("a", "b", serial=4)})
    app.delete()
    keeps_versions = request.node.callspec.params["service"] in ("s3", "gcs")

    kinds = [version["kind"] for version in run(box, "history")["versions"]]
    assert kinds == (["deletion", "version", "version"] if keeps_versions else [])
    report = box.doctor("scan", "--remote", "--select", "state-missing", "--workspace", app.workspaces[0], ok=None)
    assert [finding["severity"] for finding in report["findings"]] == ["error" if keeps_versions else "warning"]

    report = run(box, "restore", "--yes", "--from", version_with(box, 4) if keeps_versions else "../copy.json")
    assert report["serial"] == (10 if keeps_versions else 5) and not app.is_locked()
    box.plans_nothing("1.15.5")


def test_another_lineage_needs_force(box, app):
    write(box.work, {"other.json": stored("a", "b", serial=1, lineage="other")})

    assert "--force" in run(box, "restore", "--from", "other.json", "--yes", ok=2)
    assert run(box, "restore", "--from", "other.json", "--yes", "--force")["serial"] == 10
    box.plans_nothing("1.15.5")


def test_a_fix_of_a_state_from_0_12_is_undone(box, service):
    write(box.work, {"main.tf": service.block(), ".terraform/environment": service.workspaces[0]})
    service.put(OLD)
    [change] = box.doctor("fix", "--yes", "--remote", "--select", "state-legacy")["changes"]

    report = run(box, "restore", "--from", change["backup"], "--yes")

    assert {name for change in report["changes"] for name in change["attributes"]} == {"provider"}
    assert service.get() == OLD.replace(b'"serial": 8', b'"serial": 10')


def test_0_12_reads_a_local_state_whose_fix_was_undone(box):
    write(box.work, {"main.tf": RESOURCE})
    box.apply_with_0_12()
    box.doctor("fix", "--yes", "--select", "state-legacy", "--target", "1.15")

    [backup] = [version["id"] for version in run(box, "history")["versions"] if "doctor-backups" in version["id"]]
    run(box, "restore", "--from", backup, "--yes")

    box.init_before_0_13("0.12.31")
    box.terraform("0.12.31", "plan", "-detailed-exitcode")


def test_a_real_errored_state_is_found_and_pushed(box, s3):
    write(box.work, {"main.tf": s3.block() + code("a")})
    box.apply("1.15.5")
    write(box.work, {"main.tf": s3.block() + code("a", "b")})
    s3.hook = lambda request: Fault(403) if s3.is_write(request) else None
    box.terraform("1.15.5", "apply", "-auto-approve", ok=1)
    s3.hook = lambda _: None

    [finding] = [found for found in box.doctor("scan", "--remote", ok=1)["findings"] if found["severity"] == "error"]
    assert [resource["address"] for resource in finding["resources"]] == ["terraform_data.b"]
    box.shell(finding["help"].splitlines()[1] + " --yes")

    box.plans_nothing("1.15.5")
    box.doctor("scan", "--remote")


def test_a_plan_that_was_applied_cannot_be_applied_again(box, s3):
    write(box.work, {"main.tf": s3.block() + code("a")})
    box.apply("1.15.5")
    before = run(box, "history")["versions"][0]["id"]
    write(box.work, {"main.tf": s3.block() + code("a", "b")})
    box.terraform("1.15.5", "plan", "-out=saved")
    box.terraform("1.15.5", "apply", "saved")

    run(box, "restore", "--from", before, "--yes")

    assert "Saved plan is stale" in box.refusal("1.15.5", "apply", "saved")


def test_the_serial_is_above_every_one_that_was_stored(box, s3):
    write(box.work, {"main.tf": s3.block()})
    for serial in (3, 70, 2):
        s3.put(stored(f"r{serial}", serial=serial))

    assert run(box, "restore", "--from", version_with(box, 3), "--yes")["serial"] == 71


def test_every_kind_of_change_is_named_and_no_value(box):
    write(box.work, {"main.tf": code("kept", "moved", "replaced", "tainted", "removed")})
    box.apply("1.15.5")
    first = (box.work / STATE).read_bytes()
    moved = "moved {\n  from = terraform_data.moved\n  to = terraform_data.there\n}\n"
    write(box.work, {"main.tf": code("kept", "there", "replaced", "tainted", "added", value=f"{SECRET}2") + moved})
    box.terraform("1.15.5", "apply", "-auto-approve", "-replace=terraform_data.replaced")
    box.terraform("1.15.5", "taint", "terraform_data.tainted")
    write(box.work, {f"{STATE}.backup": first})

    newest = run(box, "history")["versions"][0]

    expected = {f"{name} terraform_data.{name}" for name in ("replaced", "tainted", "removed", "added")}
    assert changes(newest) == expected | {
        "changed terraform_data.kept",
        "moved terraform_data.there",
        "changed output.o",
    }
    assert [change["attributes"] for change in newest["changes"] if "kept" in change["address"]] == [
        ["input", "output"]
    ]


def test_only_the_versions_that_are_shown_are_downloaded(box, s3):
    write(box.work, {"main.tf": s3.block()})
    for serial in range(1, 8):
        s3.put(stored("a", serial=serial))
        s3.moto.s3.put_object(Bucket=s3.bucket, Key="app.tflock", Body=b"{}")

    # The real service cuts a page at 1,000 versions.
    def short_pages(request):
        request.target += "&max-keys=2" if "versions" in request.target.partition("?")[2].split("&")[0] else ""

    s3.hook = short_pages
    report = box.doctor("history", "--limit", "3")

    assert [version["serial"] for version in report["versions"]] == [7, 6, 5] and report["has_more"]
    assert sum("versionId" in request.query for request in s3.requests) == 3
    assert sum("version-id-marker" in request.query for request in s3.requests) >= 3
    assert len(box.doctor("history", f"s3://{s3.bucket}/app", "--all")["versions"]) == 7


def test_an_older_gitlab_gives_versions_without_times(box, http):
    write(box.work, {"main.tf": http.block()})
    fill(http)
    http.lists_versions = False

    assert [(version["id"], version["time"]) for version in run(box, "history")["versions"]] == [
        ("9", None),
        ("4", None),
    ]


ENCRYPTION = """
terraform {
  encryption {
    key_provider "pbkdf2" "main" { passphrase = "sixteen letters or more" }
    method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
    state { method = method.aes_gcm.main }
  }
}
"""


def test_what_cannot_be_restored_is_refused(box):
    write(box.work, {"main.tf": ENCRYPTION + code("a")})
    box.apply(TOFU)
    encrypted = (box.work / STATE).read_bytes()
    files = {"encrypted": encrypted, "cut": stored("a", serial=1)[:200], "twice": stored("a", "a", serial=1)}
    write(box.work, {**files, "plain": stored("a", serial=1), "empty": ""})

    causes = {
        "encrypted": "cannot be raised",
        "cut": "truncated",
        "twice": "twice",
        "plain": "in clear",
        "empty": "empty",
    }
    for name, cause in (causes | {"nothing": "neither a file nor a version"}).items():
        assert cause in one_line(run(box, "restore", "--from", name, "--yes", ok=2))
    assert (box.work / STATE).read_bytes() == encrypted


def test_a_state_that_changes_after_it_was_shown_is_left_alone(box, app):
    source, theirs = version_with(box, 4), stored("c", serial=20)
    start = len(app.requests)
    run(box, "restore", "--from", source, ok=2)
    showing, once = len(app.requests) - start, threading.Lock()

    def overtake(_request):
        if len(app.requests) > start + 2 * showing and once.acquire(blocking=False):
            app.put(theirs)

    app.hook = overtake
    assert "changed" in box.run(DOCTOR, "restore", "--from", source, "--yes", ok=2).stderr
    assert (app.get(), app.is_locked()) == (theirs, False)


@pytest.mark.parametrize(
    "kind", ["refused", "answer lost", "outage", "kill"] if IS_FULL else ["answer lost", "refused"]
)
def test_a_fault_at_any_request_loses_nothing(box, app, kind):
    box.env |= {"AWS_MAX_ATTEMPTS": "1", "TF_REGISTRY_DISCOVERY_RETRY": "0"}
    source = version_with(box, 4)
    restore = [DOCTOR, "restore", "--from", source, "--yes", "--parallelism", "1"]
    old, start = app.get(), len(app.requests)
    box.run(*restore)
    steps = len(app.requests) - start

    def is_restored():
        state = json.loads(app.get())
        return state["serial"] > 9 and state | {"serial": 4} == json.loads(stored("a", "b", serial=4))

    for step in range(steps):
        app.start_again(old, source)
        box.run("rm", "-rf", box.home / ".local/share/terraform-doctor")
        process = []
        app.hook = fault_at(app, step, kind, process)
        process.append(box.start(*restore))
        said = "".join(process[0].communicate())
        with app.mutex:
            app.hook = lambda _: None

        assert (app.get() == old or is_restored()) and SECRET not in said and "panicked" not in said, (step, said)
        assert process[0].returncode != 0 or (is_restored() and not app.is_locked()), (step, said)
        if is_restored():
            assert [path.read_bytes() for path in box.home.rglob("*.backup")] == [old], step
        if app.is_locked():
            assert kind == "kill" or "force-unlock" in said, (step, said)
            app.break_lock()

        box.run(*restore)
        assert is_restored() and not app.is_locked(), step
    box.plans_nothing("1.15.5")


def test_a_shared_backup_folder_lists_only_a_roots_own(box):
    write(box.work, {"a/main.tf": code("a"), "b/main.tf": code("a"), "new.json": stored("b", serial=1)})
    write(box.work, {"a/terraform.tfstate": stored("a", serial=1)})
    run(box, "restore", "a", "--from", "new.json", "--yes", "--backup-dir", "kept")

    for root, count in (("a", 1), ("b", 0)):
        versions = box.doctor("history", root, "--backup-dir", "kept")["versions"]
        assert sum(version["id"].startswith("kept") for version in versions) == count


@pytest.mark.parametrize("name", ["../../x", "", ".."])
def test_what_is_no_name_of_a_workspace_is_refused(box, name):
    write(box.work, {"main.tf": code("a"), "new.json": stored("a", serial=1)})
    run(box, "restore", "--from", "new.json", "--yes", "--workspace", name, ok=2)
    assert not (box.work / "terraform.tfstate.d").exists()


def test_a_link_whose_state_is_gone_gets_it_back(box):
    write(box.work, {"main.tf": code("a"), "new.json": stored("a", serial=1)})
    (box.work / "terraform.tfstate").symlink_to("real.tfstate")

    assert box.doctor("restore", "--from", "new.json", "--yes")["backup"] is None
    assert (box.work / "terraform.tfstate").is_symlink()
    assert box.terraform("1.15.5", "state", "list").stdout.split() == ["terraform_data.a"]
