"""What must hold on every remote backend, judged by real releases."""

import json
import signal
import threading
from pathlib import Path

import pytest
from sandbox import DOCTOR, NEW, OLD, RESOURCE, TOFU, binary, one_line, rules, write
from services.server import Fault, fault_at
from services.service import SECRET

RESOURCES = RESOURCE + 'resource "null_resource" "zero" { count = 0 }\noutput "id" { value = null_resource.a.id }\n'
TOOLS = ["1.15.5", TOFU]
FIX = ["fix", "--yes", "--remote", "--select", "state-legacy"]


def select_workspace(box, name):
    write(box.work, {".terraform/environment": name})


@pytest.fixture
def app(box, service):
    """A root whose first workspace has a state from 0.12."""
    write(box.work, {"main.tf": service.block()})
    service.put(OLD)
    return service


@pytest.mark.parametrize("target", TOOLS)
def test_a_state_from_0_12_plans_nothing_after_its_repair(box, service, target):
    write(box.base, {"old/main.tf": RESOURCES})
    box.apply_with_0_12(cwd=box.base / "old")
    original = (box.base / "old/terraform.tfstate").read_bytes()
    for workspace in service.workspaces:
        service.put(original, workspace)
    write(box.work, {"main.tf": service.block() + RESOURCES})

    assert box.doctor("scan")["roots"][0]["state"] == "not-checked" and service.requests == []
    assert "state-legacy-provider" in rules(box.doctor("scan", "--remote", ok=1))
    reads = [request for request in service.requests if request.method == "GET" or b"Consistent" in request.body]
    assert reads == service.requests

    report = box.doctor("fix", "--yes", "--remote", "--target", target)
    assert [Path(change["backup"]).read_bytes() for change in report["changes"]] == [original] * len(service.workspaces)
    assert report["roots"][0]["status"] == "ready" and not service.is_locked()
    for workspace in service.workspaces:
        select_workspace(box, workspace)
        box.plans_nothing(target)


def test_a_state_from_0_11_plans_nothing_after_its_conversion(box, service):
    write(box.base, {"old/main.tf": RESOURCE})
    box.init_before_0_13("0.11.14", box.base / "old")
    box.terraform("0.11.14", "apply", "-auto-approve", cwd=box.base / "old")
    original = (box.base / "old/terraform.tfstate").read_bytes()
    service.put(original)
    write(box.work, {"main.tf": service.block() + RESOURCE, "pin.tf": 'terraform { required_version = ">= 0.13" }\n'})
    box.stock_current_providers()

    [change] = box.doctor("fix", "--yes", "--remote")["changes"]

    assert Path(change["backup"]).read_bytes() == original
    assert (json.loads(service.get())["version"], service.is_locked()) == (4, False)
    select_workspace(box, service.workspaces[0])
    box.plans_nothing("1.15.5")


@pytest.mark.parametrize("kind", ["azurerm", "http", "remote"])
def test_0_12_itself_writes_where_we_read(box, request, kind):
    service = request.getfixturevalue(kind)
    current = service.block('name = "app-one"' if kind == "remote" else "")
    # That release has neither `metadata_host` nor the variables of the http backend.
    old = current.replace('metadata_host = "', 'endpoint = "https://')
    old = old.replace("lock_method", f'username = "user"\npassword = "{SECRET}"\nlock_method', 1)
    write(box.work, {"main.tf": old + RESOURCES})
    box.apply_with_0_12()
    assert len(box.doctor(*FIX)["changes"]) == 1

    write(box.work, {"main.tf": current + RESOURCES})
    box.plans_nothing("1.15.5")


@pytest.mark.parametrize("target", TOOLS)
def test_we_wait_for_terraforms_lock(box, app, target):
    select_workspace(box, app.workspaces[0])
    box.terraform(target, "init", ok=None)
    holder = box.start(binary(target), "state", "replace-provider", "--", "-/random", "hashicorp/random")
    while "Only 'yes'" not in holder.stdout.readline():
        assert holder.poll() is None, holder.stderr.read()

    assert "locked by" in box.doctor(*FIX, ok=2)["failures"][0]["message"] and app.get() == OLD
    waiting = box.start(DOCTOR, *FIX, "--lock-timeout", "60s")
    holder.communicate("no\n")
    assert waiting.communicate() and waiting.returncode == 0
    assert (app.get(), app.is_locked()) == (NEW, False)


def pause_at_write(service):
    """Gives an event that is set when a write comes, and one that lets it go on."""
    reached, resume = threading.Event(), threading.Event()

    def hook(request):
        if service.is_write(request) and not reached.is_set():
            reached.set()
            resume.wait(60)

    service.hook = hook
    return reached, resume


@pytest.mark.parametrize("target", TOOLS)
def test_terraform_waits_for_our_lock_and_ctrl_c_releases_it(box, app, target):
    select_workspace(box, app.workspaces[0])
    box.terraform(target, "init", ok=None)
    reached, resume = pause_at_write(app)
    fix = box.start(DOCTOR, *FIX)
    assert reached.wait(60)

    refusal = box.terraform(target, "state", "rm", "null_resource.one", ok=1).stderr
    assert "Error acquiring the state lock" in one_line(refusal)
    fix.send_signal(signal.SIGINT)
    assert "stopping" in fix.stderr.readline()
    resume.set()
    fix.communicate()
    assert (app.get(), app.is_locked()) == (NEW, False)


def test_the_command_that_a_failure_gives_frees_our_lock(box, app):
    select_workspace(box, app.workspaces[0])
    box.terraform("1.15.5", "init", ok=None)
    box.env["AWS_MAX_ATTEMPTS"] = "1"
    app.hook = lambda _: Fault(403) if any(map(app.is_write, app.requests)) else None
    said = " ".join(failure["message"] for failure in box.doctor(*FIX, ok=2)["failures"])
    assert app.is_locked()

    app.hook = lambda _: None
    lock_id = said.split("`terraform force-unlock ")[1].split("`")[0]
    box.terraform("1.15.5", "force-unlock", "-force", lock_id)
    assert not app.is_locked()


def test_a_state_that_changes_after_the_plan_is_left_alone(box, app):
    theirs = OLD.replace(b'"serial": 8', b'"serial": 20')
    box.doctor("plan", *FIX[2:], ok=1)
    planning = len(app.requests)

    app.hook = lambda _: app.put(theirs) if len(app.requests) == 2 * planning + 1 else None
    assert "changed" in box.doctor(*FIX, ok=2)["failures"][0]["message"]
    assert (app.get(), app.is_locked()) == (theirs, False)


@pytest.mark.parametrize("kind", ["refused", "answer lost", "outage", "kill"])
def test_a_fault_at_any_request_loses_nothing(box, app, kind):
    box.env |= {"AWS_MAX_ATTEMPTS": "1", "TF_REGISTRY_DISCOVERY_RETRY": "0"}
    fix = [*FIX, "--select", "s3-digest-mismatch", "--workspace", app.workspaces[0]]
    box.doctor(*fix)
    steps = len(app.requests)
    assert app.get() == NEW and steps >= 6

    for step in range(steps):
        app.put(OLD)
        box.run("rm", "-r", box.home / ".local/share/terraform-doctor")
        process = []
        app.hook = fault_at(app, step, kind, process)
        process.append(box.start(DOCTOR, *fix))
        said = "".join(process[0].communicate())
        with app.mutex:
            app.hook = lambda _: None

        assert app.get() in (OLD, NEW) and SECRET not in said and "panicked" not in said, (step, said)
        assert process[0].returncode != 0 or (app.get(), app.is_locked()) == (NEW, False), (step, said)
        if app.get() == NEW:
            assert [path.read_bytes() for path in box.home.rglob("*.backup")] == [OLD], step
        if app.is_locked():
            assert kind == "kill" or "force-unlock" in said, (step, said)
            app.break_lock()

        box.doctor(*fix)
        assert (app.get(), app.is_locked()) == (NEW, False), step


@pytest.mark.parametrize("kind", ["azurerm", "gcs", "http", "remote", "cloud"])
def test_without_credentials_only_a_kind_that_was_named_fails(box, request, kind):
    service = request.getfixturevalue(kind)
    service.put(OLD)
    write(box.work, {"main.tf": service.block()})
    box.doctor("scan", f"--remote=s3,{kind}", ok=1)
    assert "state-not-read" in rules(box.doctor("scan", "--remote=s3"))

    box.install_from("direct {}")
    for name in ("ARM_ACCESS_KEY", "GOOGLE_OAUTH_ACCESS_TOKEN", "TF_HTTP_USERNAME"):
        box.env.pop(name, None)
    report = box.doctor("scan", "--remote")
    assert report["roots"][0]["state"] == "not-checked" and "credentials" in json.dumps(report["findings"])
    assert "credentials" in box.doctor("scan", f"--remote={kind}", ok=2)["failures"][0]["message"]


@pytest.mark.parametrize("kind", ["azurerm", "gcs", "http", "remote"])
def test_the_arguments_may_come_from_an_environment_or_terragrunt(box, request, kind):
    service = request.getfixturevalue(kind)
    arguments = service.block().split("{", 2)[2].rsplit("}", 2)[0]
    empty = f'terraform {{\n  backend "{kind}" {{}}\n}}\n'
    as_object = arguments.replace("workspaces {", "workspaces = {")
    unit = f'remote_state {{\n  backend = "{kind}"\n  config = {{\n{as_object}}}\n}}\n'
    write(box.work, {"a/main.tf": empty, "a/prod.tfbackend": arguments, "b/main.tf": empty, "b/terragrunt.hcl": unit})

    for inputs in (["a", "--environments", "*.tfbackend"], ["b"]):
        service.put(OLD)
        box.doctor(*FIX, *inputs)
        assert service.get() == NEW
