"""`--verify` opens no real backend, writes nothing to the repository, shows no secret and leaves nothing behind."""

import json
import signal
import tempfile
import time
from pathlib import Path

import pytest
from sandbox import DOCTOR, RESOURCE, TARGETS, TOFU, backend_block, binary, entry, state, write
from verifying import findings, offer, snapshot, verdicts, verify, wrap

NULL = 'provider["registry.terraform.io/hashicorp/null"]'
SECRET = "Planted-5ecret"
FORMATS = ["text", "json", "markdown", "sarif", "github", "gitlab"]


@pytest.fixture
def temporary(box):
    """The product's TMPDIR. It is short, since providers put their sockets below it."""
    with tempfile.TemporaryDirectory() as folder:
        box.env["TMPDIR"] = folder
        yield Path(folder)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid):
    status = Path(f"/proc/{pid}/status")
    try:
        return "zombie" in status.read_text()
    except OSError:
        return True


@pytest.mark.parametrize("release", ["1.15.5", TOFU])
def test_the_binary_sends_the_backend_nothing(box, service, release):
    write(box.work, {"main.tf": service.block() + RESOURCE})
    for workspace in service.workspaces:
        service.put(state(entry(NULL)).encode(), workspace)
    service.requests.clear()

    report = verify(box, "scan", "--verify=plan", release=release)
    assert verdicts(report) == {".": ("not-checked", "validate")} and service.requests == []

    report = verify(box, "scan", "--verify=plan", "--remote", release=release)
    assert verdicts(report) == {".": ("ready", "plan")} and findings(report, "verify-plan-changes") == []
    agents = {request.headers.get("user-agent", "") for request in service.requests}
    assert all(agent.startswith(("terraform-doctor", "aws-sdk-rust")) for agent in agents), agents


@pytest.mark.parametrize("release", TARGETS)
def test_nothing_can_point_the_binary_at_the_backend_or_the_repository(box, http, temporary, release):
    live = write(box.base, {"live.tfstate": state(entry(NULL, "other"))}) / "live.tfstate"
    write(box.work, {"main.tf": backend_block("local", f'path = "{live}"') + RESOURCE})
    write(box.work, {name: http.block() for name in ("override.tf", "zzzz_override.tf", "~é_override.tf")})
    write(box.work, {"zzzz_override.tofu": http.block()})
    cached = {"version": 3, "backend": {"type": "http", "config": {"address": f"{http.url}/app"}, "hash": 1}}
    write(box.work, {name: json.dumps(cached) for name in (".terraform/terraform.tfstate", "data/terraform.tfstate")})
    (box.home / "cache").mkdir()
    box.install_from(f'filesystem_mirror {{ path = "{box.mirror}" }}', f'plugin_cache_dir = "{box.home}/cache"')
    box.env |= {
        "TF_CLI_ARGS_init": f"-backend-config=path={live} -from-module={box.work}",
        "TF_CLI_ARGS_plan": f"-state={live} -out={box.work}/plan",
        "TF_DATA_DIR": str(box.work / "data"),
        "TF_WORKSPACE": "absent",
        "TF_LOG": "trace",
        "TF_LOG_PATH": str(box.work / "log"),
    }
    # OpenTofu makes this folder whenever it runs.
    (box.home / ".terraform.d").mkdir()
    before = snapshot(box.base)

    report = verify(box, "scan", "--verify=plan", release=release, ok=None)

    assert report["roots"][0]["verified"] == "validate" and http.requests == []
    assert snapshot(box.base) == before and list(temporary.iterdir()) == []


PLANTED = {
    "an argument": {"main.tf": f'resource "null_resource" "a" {{ password = "{SECRET}" }}\n'},
    "a value of the wrong type": {"main.tf": f'resource "random_pet" "a" {{\n length = "{SECRET}"\n}}\n'},
    "a word with no quotes": {"main.tf": f"locals {{\n a = {SECRET}\n}}\n"},
    "a template": {"main.tf": f'locals {{\n a = "{SECRET}${{abs(true)}}{SECRET}"\n}}\n'},
    "JSON": {"main.tf.json": json.dumps({"resource": {"random_pet": {"a": {"length": SECRET}}}})},
    "a variable's file": {"main.tf": 'variable "a" { type = number }\n', "terraform.tfvars": f'a = "{SECRET}"\n'},
    "a function": {
        "main.tf": 'variable "a" {}\noutput "a" { value = tonumber(var.a) }\n',
        "terraform.tfvars": f'a = "{SECRET}"\n',
    },
    "a state": {
        "main.tf": RESOURCE + 'output "a" { value = tonumber(null_resource.a.id) }\n',
        "terraform.tfstate": state(entry(NULL)).replace('"id": "1"', f'"id": "{SECRET}"'),
    },
    "a plan": {"main.tf": f'resource "null_resource" "a" {{ triggers = {{ a = "{SECRET}" }} }}\n'},
    "a module's address": {"main.tf": f'module "m" {{ source = "git::https://me:{SECRET}@127.0.0.1:9/m.git" }}\n'},
}


@pytest.mark.parametrize("case", PLANTED)
def test_a_planted_secret_reaches_no_output(box, case):
    write(box.work, PLANTED[case])
    offer(box, "random", "3.7.2")

    for form in FORMATS:
        release = "0.13.7" if form == "markdown" else "1.15.5"
        options = ["--verify=plan", "--binary", binary(release), "--all", "--format", form]
        result = box.run(DOCTOR, "plan", *options, ok=None)
        assert "verify-" in result.stdout and SECRET not in result.stdout + result.stderr, result.stdout


def test_the_detail_is_shown_only_if_it_is_asked_for(box):
    write(box.work, PLANTED["a function"])

    [finding] = findings(verify(box, "scan", "--verify=plan", "--verify-details", ok=1))

    assert SECRET in " ".join(finding["notes"])


def test_the_settings_file_cannot_turn_it_on(box):
    write(box.work, {"main.tf": RESOURCE, ".terraform-doctor.toml": "verify = true\n"})
    assert "verify" in box.run(DOCTOR, "scan", ok=2).stderr


def test_a_long_temporary_folder_leaves_room_for_sockets(box, temporary):
    long = temporary / ("a" * (84 - len(str(temporary))))
    long.mkdir()
    box.env["TMPDIR"] = str(long)
    write(box.work, {"main.tf": RESOURCE})

    assert verdicts(verify(box, "scan")) == {".": ("ready", "validate")}


def hanging(box):
    """A binary whose `validate` starts a child and waits for it. The child's id goes to the file."""
    child = box.base / "child"
    return wrap(box, f'if [ "$1" = validate ]; then sleep 600 & echo $! > {child}; wait; fi'), child


def test_a_binary_that_hangs_is_ended_with_its_children(box, temporary):
    write(box.work, {"main.tf": ""})
    program, child = hanging(box)

    [root] = box.doctor("scan", "--verify", "--binary", program, "--verify-timeout", "5s")["roots"]

    assert root["not_verified"] == "`validate` was stopped at the time limit of 5s"
    wait_for(lambda: has_ended(child.read_text().strip()))
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_copy_and_no_process(box, temporary, stop):
    write(box.work, {"main.tf": RESOURCE, "terraform.tfstate": state(entry("provider.null"), writer="0.12.31")})
    before = snapshot(box.work)
    program, child = hanging(box)

    process = box.start(DOCTOR, "fix", "--yes", "--verify", "--binary", program)
    wait_for(lambda: child.exists() and child.read_text())
    assert [folder.stat().st_mode & 0o777 for folder in temporary.iterdir()] == [0o700]
    process.send_signal(stop)

    assert process.wait(60) == 130
    wait_for(lambda: has_ended(child.read_text().strip()))
    assert list(temporary.iterdir()) == [] and snapshot(box.work) == before
