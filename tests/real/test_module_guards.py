"""What the scanned code, a registry or a fetched module asks for is refused where it could do harm."""

import base64
import hashlib
import json
import os
import select
import signal
import socket
import stat
import time

import pytest
from registry import Reply, pack
from remote_modules import BLOCKED, CLEAR, Repository, call, count_git_fetches, status, why_not_read
from sandbox import DOCTOR, write

VPC = "acme/vpc/aws"
SECRET = "planted-secret"


def reason(box, *more):
    """Why the one root is not checked. That must be no error."""
    report = box.doctor("scan", "--online", *more)
    assert status(report) == "not-checked" and report["failures"] == []
    return why_not_read(report)


def program(box, name, body):
    write(box.base, {f"bin/{name}": f"#!/bin/sh\n{body}\n"})
    (box.base / "bin" / name).chmod(0o755)
    box.env["PATH"] = f"{box.base}/bin:{box.env['PATH']}"


@pytest.mark.parametrize(
    "source",
    [
        "git::ext::touch ran",
        "git::ext://touch%20ran",
        "git::ssh://-oProxyCommand=false/r",
        "git::ssh://-oProxyCommand@git.test/r",
        "git@-oProxyCommand=false:r",
        "git::https://git.test/acme/vpc.git?ref=--upload-pack=false",
        "git::https://git.test/acme/vpc.git?ref=main:refs/heads/other",
        "git::https://git.test/acme/vpc.git?ref=%2Bmain",
        "git::https://git.test/acme/vpc.git?ref=v*",
    ],
)
def test_a_source_cannot_carry_an_option_or_a_command(box, source):
    Repository(box).commit({"main.tf": CLEAR}, tag="v1")
    log = count_git_fetches(box)
    write(box.work, {"main.tf": call(source)})
    reason(box)
    assert log.read_text() == ""


def test_only_the_scanned_code_may_name_a_local_repository(box, registry):
    private = Repository(box, "private")
    private.commit({"main.tf": CLEAR})
    outer = Repository(box)
    outer.commit({"main.tf": call(private.url)})
    # Having it in the cache changes nothing.
    write(box.work, {"main.tf": call(private.url)})
    assert status(box.doctor("scan", "--online")) == "ready"

    write(box.work, {"main.tf": call(outer.url)})
    assert "file://" in reason(box)
    for number, location in enumerate([private.url, f"file://{private.path}", "http://127.0.0.1:9/a.zip"]):
        registry.list_module(VPC, f"1.0.{number}", location)
        write(box.work, {"main.tf": call(VPC, f"1.0.{number}")})
        assert "could not be reached" not in reason(box)


def test_a_redirect_cannot_lead_to_plain_http_or_go_on_for_ever(box, registry):
    for number, (to, expected) in enumerate([("http://127.0.0.1:9/a.zip", "not https"), ("/a.zip", "10 times")]):
        registry.replies["/a.zip"] = Reply(302, {"Location": to})
        registry.list_module(VPC, f"1.0.{number}", "/a.zip")
        write(box.work, {"main.tf": call(VPC, f"1.0.{number}")})
        assert expected in reason(box)


def test_no_path_leads_out_of_a_package(box):
    outside = write(box.base / "outside", {"main.tf": BLOCKED})
    repository = Repository(box)
    (repository.path / "file").mkdir()
    (repository.path / "file/main.tf").symlink_to(outside / "main.tf")
    (repository.path / "folder").symlink_to("../../../outside")
    commit = repository.commit({"up/main.tf": call("../../../../outside")})
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{commit},submodule")
    repository.git("commit", "--message", "Add a submodule")

    for subfolder in ("file", "folder", "up", "submodule"):
        write(box.work, {"main.tf": call(f"{repository.url}//{subfolder}")})
        report = box.doctor("scan", "--online", "--target", "1.15")
        assert status(report) == "not-checked", subfolder


def test_an_archive_past_a_limit_or_with_a_bad_name_is_refused(box, registry):
    registry.files["/0.zip"] = pack({"../main.tf": b""})
    registry.files["/1.zip"] = pack({"main.tf": b"", "filler": bytes(501 << 20)})
    registry.replies["/2.zip"] = Reply(200, {"Content-Length": str(101 << 20)})
    registry.files["/3.zip"] = b"not a zip"

    for number, expected in enumerate(["leads out", "500 MiB", "100 MiB", "cannot be read"]):
        registry.list_module(VPC, f"1.0.{number}", f"/{number}.zip")
        write(box.work, {"main.tf": call(VPC, f"1.0.{number}")})
        assert expected in reason(box)


def test_module_hosts_limits_sources_and_where_a_registry_points(box, registry):
    repository = Repository(box)
    repository.commit({"main.tf": CLEAR}, tag="v1")
    registry.list_module(VPC, "1.0.0", "git::https://git.test/acme/vpc.git?ref=v1")
    log = count_git_fetches(box)

    for source in ("github.com/acme/vpc", repository.url, f"example.test/{VPC}"):
        write(box.work, {"main.tf": call(source)})
        assert "--module-hosts" in reason(box, "--module-hosts", "registry.terraform.io")
    assert registry.requests == []

    write(box.work, {"main.tf": call(VPC, "1.0.0")})
    assert "git.test is not among" in reason(box, "--module-hosts", "registry.terraform.io")
    assert log.read_text() == ""
    assert status(box.doctor("scan", "--online", "--module-hosts", "*.terraform.io,git.test")) == "ready"
    assert "git.test is not among" in reason(box, "--module-hosts", "registry.terraform.io")


def test_no_credential_reaches_a_report_the_cache_or_a_package_host(box, registry):
    repository = Repository(box)
    repository.commit({"main.tf": BLOCKED, "terraform.tfvars": SECRET}, tag="v1.0.0")
    with (box.home / ".gitconfig").open("a") as config:
        config.write(f"  insteadOf = https://me:{SECRET}@git.test/\n")
    registry.token = box.env["TF_TOKEN_registry_terraform_io"] = SECRET
    registry.files["/a.zip"] = pack({"main.tf": BLOCKED.encode()})
    registry.list_module(VPC, "1.0.0", f"/a.zip?signature={SECRET}")
    registry.list_module(VPC, "1.1.0", f"/{SECRET}/absent.zip?signature={SECRET}")
    url = f"git::https://me:{SECRET}@git.test/acme"
    calls = [call(VPC, "1.0.0", "a"), call(VPC, "1.1.0", "b"), call(f"{url}/absent.git", name="c")]
    write(box.work, {"main.tf": "".join(calls) + call(f"{url}/vpc.git?ref=v1.0.0&sshkey={SECRET}")})

    for name in ("text", "json", "sarif", "github", "gitlab", "markdown"):
        result = box.run(DOCTOR, "scan", "--online", "--all", "--format", name, ok=1)
        assert "git.test/acme/vpc@v1.0.0" in result.stdout and SECRET not in result.stdout + result.stderr

    cache = box.home / ".cache/terraform-doctor/modules"
    for path in [cache, *cache.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)
        text = path.name + (path.read_text() if path.is_file() else "")
        assert SECRET not in text and base64.b64encode(SECRET.encode()).decode()[:16] not in text
    assert {token for path, token in registry.requests if path.endswith(".zip")} == {None}


def test_git_may_not_prompt_and_keeps_the_users_ssh_command(box):
    program(box, "ssh", f'echo "$GIT_TERMINAL_PROMPT $*" > {box.base}/ssh.log; echo "Permission denied" >&2; exit 255')
    write(box.home, {".gitconfig": "[core]\n  sshCommand = ssh -i /own/key\n"})
    write(box.work, {"main.tf": call("git@other.test:acme/vpc.git")})

    assert "no credentials" in reason(box)
    assert (box.base / "ssh.log").read_text().startswith("0 -i /own/key -o BatchMode=yes")


def test_the_scanned_repositorys_own_git_settings_and_a_hooks_variables_are_ignored(box):
    repository = Repository(box)
    repository.commit({"main.tf": CLEAR})
    write(box.work, {"main.tf": call("github.com/acme/vpc")})
    box.run("git", "init")
    box.run("git", "config", "url.file:///absent/.insteadOf", "https://github.com/acme/")
    box.env |= {"GIT_DIR": str(box.work / ".git"), "GIT_OBJECT_DIRECTORY": str(box.work / ".git/objects")}

    assert status(box.doctor("scan", "--online")) == "ready"
    assert list((box.work / ".git/objects/pack").iterdir()) == []


def test_the_users_limit_on_protocols_holds(box):
    repository = Repository(box)
    repository.commit({"main.tf": CLEAR})
    write(box.work, {"main.tf": call(repository.url)})
    box.env["GIT_ALLOW_PROTOCOL"] = "https"
    assert "protocol" in reason(box)


def test_a_silent_git_server_is_given_up_on(box):
    box.env["TF_REGISTRY_CLIENT_TIMEOUT"] = "1"
    log = count_git_fetches(box)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"git::http://127.0.0.1:{server.getsockname()[1]}/r.git"
        write(box.work, {"main.tf": "".join(call(f"{url}?ref=v{n}", name=f"m{n}") for n in range(30))})
        assert "sent nothing" in reason(box)
    assert len(log.read_text().splitlines()) <= 8


def test_ctrl_c_stops_git_and_leaves_no_temporary_repository(box):
    temporary = box.base / "tmp"
    temporary.mkdir()
    box.env["TMPDIR"] = str(temporary)
    started = box.base / "ssh.pid"
    program(box, "ssh", f"echo $$ > {started}.part; mv {started}.part {started}; exec sleep 60")
    write(box.work, {"main.tf": call("git@other.test:acme/vpc.git")})

    scan = box.start(DOCTOR, "scan", "--online")
    while not started.exists() and scan.poll() is None:
        time.sleep(0.02)
    ssh = os.pidfd_open(int(started.read_text()))
    scan.send_signal(signal.SIGINT)
    scan.communicate()

    assert scan.returncode == 130 and list(temporary.iterdir()) == []
    assert select.select([ssh], [], [], 30)[0] == [ssh]


def test_a_machine_without_git_says_so(box):
    write(box.work, {"main.tf": call("github.com/acme/vpc")})
    box.env["PATH"] = str(box.base / "absent")
    assert "git is not installed" in reason(box)


def test_a_registry_that_fails_leaves_the_root_not_checked(box, registry):
    registry.publish_module(VPC, "1.0.0", {"main.tf": CLEAR})
    write(box.work, {"main.tf": call(VPC)})
    assert status(box.doctor("scan", "--online")) == "ready"

    for fault in (500, 403, 404, "cut", json.dumps({"modules": []}).encode()):
        registry.fault = lambda _path, _body, fault=fault: fault
        assert "was not fetched from registry.terraform.io/acme/vpc/aws" in reason(box)


def test_an_installed_copy_does_not_hide_a_failed_fetch(box, registry):
    registry.publish_module(VPC, "1.0.0", {"main.tf": CLEAR})
    write(box.work, {"main.tf": call(VPC, "~> 1.0")})
    box.terraform("1.15.5", "get")

    registry.list_module(VPC, "1.1.0", "/absent.zip")
    assert "was not fetched" in reason(box)


def test_a_checksum_is_checked_as_init_checks_it(box, registry):
    registry.publish_module(VPC, "1.0.0", {"main.tf": CLEAR})
    path = f"/packages/{VPC}/1.0.0.zip"
    registry.list_module(VPC, "2.0.0", f"{path}?checksum=sha256:{hashlib.sha256(registry.files[path]).hexdigest()}")
    registry.list_module(VPC, "3.0.0", f"{path}?checksum=sha256:{'0' * 64}")

    write(box.work, {"main.tf": call(VPC, "2.0.0")})
    assert status(box.doctor("scan", "--online")) == "ready"
    box.terraform("1.15.5", "get")

    write(box.work, {"main.tf": call(VPC, "3.0.0")})
    assert "checksum" in reason(box)
    box.terraform("1.15.5", "get", ok=1)


def test_a_parameter_that_git_would_get_is_refused(box):
    repository = Repository(box)
    repository.commit({"main.tf": CLEAR}, tag="v1")
    write(box.work, {"main.tf": call(f"{repository.url}?ref=v1&foo=1")})

    assert "parameter" in reason(box)
    box.terraform("1.15.5", "get", ok=1)
