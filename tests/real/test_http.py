"""What is particular to the `http` backend: its optional lock, its TLS settings and its redirects."""

import json
import ssl
from contextlib import closing

from sandbox import NEW, OLD, backend_block, write
from services.gitlab import STATE, GitLab
from services.server import Mock, Reply
from services.service import SECRET

FIX = ["fix", "--yes", "--remote", "--select", "state-legacy"]


def test_a_backend_with_no_lock_is_refused_at_plan(box, http):
    http.put(OLD)
    write(box.work, {"main.tf": backend_block("http")})
    box.env["TF_HTTP_ADDRESS"] = f"{http.url}{STATE}"

    box.doctor("scan", "--remote", ok=1)
    report = box.doctor("plan", "--remote", ok=2)
    assert "--lock=false" in report["failures"][0]["message"] and report["changes"] == []
    box.doctor(*FIX, ok=2)
    assert http.get() == OLD

    box.doctor(*FIX, "--lock=false")
    assert http.get() == NEW


def test_a_state_is_locked_if_any_root_that_shares_it_names_a_lock(box, http):
    http.put(OLD)
    http.locks[STATE] = {"ID": "theirs", "Who": "ann"}
    write(box.work, {"a/main.tf": backend_block("http", f'address = "{http.url}{STATE}"'), "b/main.tf": http.block()})

    assert "locked by ann" in box.doctor(*FIX, ok=2)["failures"][0]["message"]
    assert (http.get(), http.is_locked()) == (OLD, True)


def test_a_server_that_needs_no_credentials_is_read(box, http):
    http.authorization = None
    del box.env["TF_HTTP_USERNAME"]
    http.put(OLD)
    write(box.work, {"main.tf": http.block()})

    box.doctor(*FIX)
    assert http.get() == NEW


def test_no_credential_follows_a_redirect_to_another_host_or_reaches_a_report(box, http):
    address = f"{http.url.replace('://', f'://user:{SECRET}@')}{STATE}?token={SECRET}"
    block = http.block(f'headers = {{ X-Token = "{SECRET}" }}').replace(f'"{http.url}{STATE}"', f'"{address}"')
    write(box.work, {"main.tf": block})

    with closing(Mock()) as other:
        other.hook = lambda _: Reply(200, OLD)
        http.hook = lambda request: Reply(307, headers={"Location": other.url}) if request.path == STATE else None
        report = box.doctor(*FIX, ok=2)

    assert "redirected" in report["failures"][0]["message"] and not http.is_locked()
    assert {request.method for request in other.requests} == {"GET"}
    assert all(request.headers.keys() <= {"host", "accept", "user-agent"} for request in other.requests)
    assert SECRET not in json.dumps(report) + str(list(box.home.rglob("*")))


def test_certificates_in_both_directions(box, pki):
    tls = pki.server()
    tls.load_verify_locations(pki.ca)
    tls.verify_mode = ssl.CERT_REQUIRED

    with closing(GitLab(box, tls)) as http:
        http.put(OLD)
        write(box.work, {"main.tf": http.block()})
        box.env["TF_HTTP_CLIENT_CERTIFICATE_PEM"] = pki.cert.read_text()
        box.env["TF_HTTP_CLIENT_PRIVATE_KEY_PEM"] = pki.key.read_text()
        assert "could not be reached" in box.doctor(*FIX, ok=2)["failures"][0]["message"]

        write(box.work, {"unchecked/main.tf": http.block("skip_cert_verification = true")})
        box.doctor("scan", "--remote", "unchecked", ok=1)
        box.env["TF_HTTP_CLIENT_CA_CERTIFICATE_PEM"] = pki.ca.read_text()
        box.doctor(*FIX)
        box.terraform("1.15.5", "init")


def test_one_address_may_be_another_state_for_another_user(box, http):
    write(box.work, {f"{user}/main.tf": http.block(f'username = "{user}"') for user in ("user", "other")})
    http.put(NEW)
    http.hook = lambda request: Reply(200, OLD) if request.headers["authorization"] != http.authorization else None

    report = box.doctor("scan", "--remote", "--select", "state-legacy", ok=1)
    assert [root["path"] for root in report["roots"] if root["status"] == "blocked"] == ["other"]


def test_what_a_stranger_is_told_proves_nothing(box, http):
    write(box.work, {"main.tf": http.block()})
    with closing(Mock()) as other:
        other.hook = lambda _: Reply(404)
        http.hook = lambda _: Reply(301, headers={"Location": other.url})
        assert "final address" in box.doctor("scan", "--remote", ok=2)["failures"][0]["message"]

    del box.env["TF_HTTP_PASSWORD"]
    for reply in (Reply(200, b"<html>Sign in</html>"), Reply(404), Reply(401)):
        http.hook = lambda _, reply=reply: reply
        assert box.doctor("scan", "--remote")["roots"][0]["state"] == "not-checked"
