"""Where `--schemas` gets a provider from, what that provider is given, and what happens when it misbehaves."""

import json
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from sandbox import DOCTOR, LOCK, RESOURCE, launcher, statuses, stock, terraform_block, write
from schemas import about_schemas, requiring
from verifying import offer

NULL = "registry.terraform.io/hashicorp/null"
MISSPELT = 'resource "null_resource" "a" {\n  trigger = {}\n}\n'
SECRET = "hunter2-in-a-log"


def demo_root(code=RESOURCE):
    requirement = terraform_block('null = { source = "example.test/acme/demo", version = "1.0.0" }')
    return requirement + code


def install(box, script):
    program = stock(box.mirror, "example.test/acme/demo", "1.0.0", "null")
    program.write_text(f"#!/bin/sh\n{script}\n")


def counting(box):
    """A working provider, and the file to which it adds a line whenever it starts."""
    log = box.base / "starts"
    log.touch()
    return log, launcher("null").replace("exec", f"echo started >> {log}\nexec")


def why_not_checked(report, root="."):
    [found] = [found for found in report["roots"] if found["path"] == root]
    assert found["status"] == "not-checked"
    return "\n".join(schema["not_checked"] or "" for schema in found["schemas"])


def assert_is_checked(box, *flags):
    [finding] = about_schemas(box.doctor("scan", *flags, ok=1))
    assert finding["rule"] == "provider-schema"
    assert "did you mean `triggers`" in finding["help"]


def is_running(pid_file):
    status = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    return status.exists() and status.read_text().split()[2] != "Z"


def test_only_the_flag_runs_a_provider_and_only_once(box):
    log, script = counting(box)
    install(box, script)
    write(box.work, {f"{name}/main.tf": demo_root() for name in "abc"})

    box.doctor("scan")
    box.doctor("plan", "--upgrade=demo@2", "--move-pins")
    assert "not in the cache" in why_not_checked(box.doctor("scan", "--schemas=cached"), "a")
    assert not log.read_text()

    for flag in ("--schemas", "--schemas", "--schemas=cached"):
        assert set(statuses(box.doctor("scan", flag)).values()) == {"ready"}
    assert log.read_text() == "started\n"
    assert "The schemas of demo 1.0.0 were checked." in box.run(DOCTOR, "scan", "--schemas").stdout


def test_a_damaged_entry_is_fetched_again(box):
    write(box.work, {"main.tf": MISSPELT})
    assert_is_checked(box, "--schemas")
    [entry] = (box.home / ".cache/terraform-doctor/schemas").rglob("*.json")
    whole = entry.read_text()

    entry.write_text(whole.replace("triggers", "trigger"))
    assert "not in the cache" in why_not_checked(box.doctor("scan", "--schemas=cached"))
    assert_is_checked(box, "--schemas")
    assert entry.read_text() == whole


def test_a_provider_that_is_built_again_is_asked_again(box):
    install(box, launcher("random"))
    write(box.work, {"main.tf": demo_root()})
    box.doctor("scan", "--schemas", ok=1)

    install(box, launcher("null"))
    assert statuses(box.doctor("scan", "--schemas")) == {".": "ready"}


def test_the_locked_version_counts_and_not_the_newest(box):
    write(box.work, {"main.tf": 'resource "random_bytes" "a" {\n  length = 1\n}\n'})
    box.terraform("1.15.5", "init")
    offer(box, "random", "3.9.0")

    [finding] = about_schemas(box.doctor("scan", "--schemas", ok=1))
    assert finding["message"] == "random 2.3.0 has no type random_bytes"
    box.forget_init()
    assert statuses(box.doctor("scan", "--schemas")) == {".": "ready"}


@pytest.mark.parametrize("place", ["installed", "plugin-cache"])
def test_what_init_left_is_used_if_it_matches_the_lock_file(box, place):
    write(box.work, {"main.tf": MISSPELT})
    folder = box.work / ".terraform/providers"
    box.terraform("1.15.5", "init")
    package = box.base / "package"
    shutil.copytree(folder, package)
    box.run("rm", "-r", ".terraform", box.mirror / NULL)
    if place == "plugin-cache":
        folder = box.base / "plugins"
        box.env["TF_PLUGIN_CACHE_DIR"] = str(folder)
    shutil.copytree(package, folder)

    assert_is_checked(box, "--schemas", "--cache-dir", box.base / "first")

    log, script = counting(box)
    next(folder.rglob("terraform-provider-*")).write_text(script)
    report = box.doctor("scan", "--schemas", "--cache-dir", box.base / "second", "--ignore", "lock,plugin")
    assert "matches no hash" in why_not_checked(report)
    assert not log.read_text()


@pytest.mark.parametrize("source", ["registry", "network-mirror", "zips"])
def test_a_package_is_downloaded_and_unpacked_once(box, registry, source):
    registry.publish("acme/demo", "1.0.0", launcher("null").encode())
    write(box.work, {f"{name}/main.tf": demo_root(MISSPELT if name == "a" else RESOURCE) for name in "abc"})
    flags = {
        "registry": ["--online"],
        "network-mirror": ["--mirror", f"https://{registry.host}/mirror/"],
        "zips": ["--mirror", registry.export(box.base / "zips", "example.test", packed=True)],
    }[source]
    box.env["TMPDIR"] = str(write(box.base, {"tmp/keep": ""}) / "tmp")

    assert "--online or --mirror" in why_not_checked(box.doctor("scan", "--schemas"), "a")
    for _ in range(2):
        assert_is_checked(box, "--schemas", *flags)
    assert len(registry.downloads()) == (source != "zips")
    assert [path.name for path in (box.base / "tmp").iterdir()] == ["keep"]


@pytest.mark.parametrize("forged", [".zip", "SHA256SUMS", LOCK])
def test_a_download_that_is_not_verified_is_not_run(box, registry, forged):
    log, script = counting(box)
    registry.publish("acme/demo", "1.0.0", script.encode())
    write(box.work, {"main.tf": demo_root()})
    registry.fault = lambda path, body: body + b"\n" if path.endswith(forged) else None
    if forged == LOCK:
        entry = f'provider "example.test/acme/demo" {{\n  version = "1.0.0"\n  hashes = ["zh:{"0" * 64}"]\n}}\n'
        write(box.work, {LOCK: entry})

    assert why_not_checked(box.doctor("scan", "--schemas", "--online", "--ignore", "lock"))
    assert not log.read_text()


def test_a_provider_gets_nothing_of_the_user(box):
    seen = box.base / "seen"
    install(box, f'{{ env; ls -A "$HOME"; }} > {seen}\n{launcher("null")}')
    write(box.home, {".aws/credentials": SECRET})
    write(box.work, {"main.tf": demo_root()})
    box.env |= {"AWS_SECRET_ACCESS_KEY": SECRET, "NO_PROXY": "*"}
    box.doctor("scan", "--schemas")

    variables = dict(line.split("=", 1) for line in seen.read_text().splitlines())
    assert not {"AWS_SECRET_ACCESS_KEY", "NO_PROXY", "TF_CLI_CONFIG_FILE"} & variables.keys()
    assert not Path(variables["HOME"]).exists()
    for name in ("HTTPS_PROXY", "HTTP_PROXY", "GCE_METADATA_HOST"):
        assert variables[name].endswith("127.0.0.1:9")


MISBEHAVIOUR = {
    "hangs": ("wait", "within 6 seconds"),
    "crashes": ("kill $!; exit 2", "ended or broke off"),
    "floods-stderr": (f"yes {SECRET} >&2", "printed without end"),
    "floods-stdout": (f"yes {SECRET}", "neither version 5 nor"),
    "speaks-protocol-4": ("echo '1|4|unix|socket|grpc|'; wait", "neither version 5 nor"),
    "names-another-address": ("echo '1|5|tcp|0.0.0.0:9|grpc|'; wait", "not on this machine"),
    "sends-too-much": (f"{sys.executable} {Path(__file__).with_name('endless_provider.py')}", "limit of 64 MiB"),
}


@pytest.mark.parametrize(("script", "cause"), MISBEHAVIOUR.values(), ids=MISBEHAVIOUR)
def test_a_provider_that_misbehaves_is_ended_and_other_roots_go_on(box, script, cause):
    child = box.base / "child"
    install(box, f"echo {SECRET} >&2\nsleep 100 &\necho $! > {child}\n{script}")
    write(box.work, {"bad/main.tf": demo_root(), "good/main.tf": requiring("null", "2.1.2") + RESOURCE})
    if script == "wait":
        box.env["TF_REGISTRY_CLIENT_TIMEOUT"] = "1"

    result = box.run(DOCTOR, "scan", "--schemas", "--format", "json")
    report = json.loads(result.stdout)
    assert cause in why_not_checked(report, "bad")
    assert statuses(report)["good"] == "ready"
    assert SECRET not in result.stdout + result.stderr
    assert not is_running(child)


def test_an_interrupt_ends_the_provider(box):
    child = box.base / "child"
    install(box, f"sleep 100 &\necho $! > {child}.new\nmv {child}.new {child}\nwait")
    write(box.work, {"main.tf": demo_root()})

    with box.start(DOCTOR, "scan", "--schemas") as scan:
        while not child.exists():
            assert scan.poll() is None
            time.sleep(0.02)
        scan.send_signal(signal.SIGINT)
        assert scan.wait() == 130
    assert not is_running(child)
