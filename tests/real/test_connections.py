"""Certificates, proxies and throttling, as real servers have them and as Terraform meets them."""

import json
import signal
import ssl
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest
from aws import point_at
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from remote_modules import CLEAR, call, why_not_read
from sandbox import DOCTOR, NEW, OLD, write
from services.gitlab import STATE, GitLab
from services.s3 import S3
from services.server import Reply
from services.service import SECRET
from services.socks import Socks

FIX = ["fix", "--yes", "--remote", "--select", "state-legacy"]
RELEASE = "1.15.5"


def serving(box):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(box.base / "own.pem", box.base / "own.key")
    return context


def self_signed(box, name="IP:127.0.0.1"):
    new = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=own", "-addext", f"subjectAltName={name}"]
    box.run("openssl", *new, "-keyout", "own.key", "-out", "own.pem", cwd=box.base)
    return serving(box)


def expired(box):
    """openssl makes no certificate whose dates lie in the past."""
    self_signed(box)
    valid = x509.load_pem_x509_certificate((box.base / "own.pem").read_bytes())
    key, end = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC) - timedelta(days=1)
    builder = x509.CertificateBuilder(
        valid.issuer, valid.subject, key.public_key(), 1, end - timedelta(days=1), end, list(valid.extensions)
    )
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    files = {"own.pem": builder.sign(key, hashes.SHA256()).public_bytes(pem)}
    write(box.base, files | {"own.key": key.private_bytes(pem, form, serialization.NoEncryption())})
    return serving(box)


def trusting(box, setting):
    """Sets the variable, or gives the backend's argument."""
    path = box.base / "own.pem"
    if setting.isupper():
        box.env[setting] = str(path)
        return ""
    return f"{setting} = {json.dumps(path.read_text() if setting.endswith('_pem') else str(path))}"


@pytest.fixture
def over_tls(box, moto, bucket, pki):
    made = []

    def make(kind, tls):
        made.append(S3(box, moto, bucket, pki, tls) if kind == "s3" else GitLab(box, tls))
        made[-1].put(OLD)
        return made[-1], "max_retries = 1\n" if kind == "s3" else "retry_max = 0\n"

    yield make
    for service in made:
        service.close()


WAYS = [("http", "SSL_CERT_FILE"), ("http", "client_ca_certificate_pem"), ("s3", "SSL_CERT_FILE")]
WAYS += [("s3", "custom_ca_bundle")]


@pytest.mark.parametrize(("kind", "setting"), WAYS)
def test_a_trusted_self_signed_certificate_is_accepted(box, over_tls, kind, setting):
    service, once = over_tls(kind, self_signed(box))
    write(box.work, {"main.tf": service.block(once)})
    assert "not trusted" in box.doctor(*FIX, ok=2)["failures"][0]["message"] and not service.requests

    write(box.work, {"main.tf": service.block(trusting(box, setting))})
    box.doctor(*FIX)
    assert service.get() == NEW
    box.terraform(RELEASE, "init")


@pytest.mark.parametrize(("kind", "setting"), WAYS[1:3])
@pytest.mark.parametrize(("make", "cause"), [(expired, "xpired"), (lambda box: self_signed(box, "DNS:a.test"), "name")])
def test_its_dates_and_its_name_are_still_checked(box, over_tls, kind, setting, make, cause):
    service, once = over_tls(kind, make(box))
    write(box.work, {"main.tf": service.block(once + trusting(box, setting))})

    assert cause in box.doctor(*FIX, ok=2)["failures"][0]["message"]
    assert "x509" in box.refusal(RELEASE, "init") and not service.requests


@pytest.mark.parametrize("may_sign", [True, False])
def test_only_an_authority_vouches_for_a_certificate_that_openssl_makes(box, over_tls, may_sign):
    new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
    flag = f"basicConstraints=critical,CA:{str(may_sign).upper()}"
    box.run(*new, "-subj", "/CN=ca", "-addext", flag, "-keyout", "ca.key", "-out", "ca.pem", cwd=box.base)
    own = ["-subj", "/CN=own", "-addext", flag, "-addext", "subjectAltName=IP:127.0.0.1"]
    box.run(*new, *own, "-CA", "ca.pem", "-CAkey", "ca.key", "-keyout", "own.key", "-out", "own.pem", cwd=box.base)
    service, once = over_tls("http", serving(box))
    box.env["SSL_CERT_FILE"] = str(box.base / "ca.pem")
    write(box.work, {"main.tf": service.block(once)})

    box.doctor(*FIX, ok=0 if may_sign else 2)
    box.terraform(RELEASE, "init", ok=0 if may_sign else 1)


@pytest.mark.parametrize(("kind", "argument"), [("s3", "insecure"), ("http", "skip_cert_verification")])
def test_the_report_says_that_no_certificate_is_checked(box, over_tls, kind, argument):
    service, _ = over_tls(kind, expired(box))
    write(box.work, {"main.tf": service.block(f"{argument} = true")})

    assert f"`{argument}` is on" in box.run(DOCTOR, *FIX).stderr and service.get() == NEW
    box.terraform(RELEASE, "init")


@pytest.mark.parametrize("kind", ["s3", "http"])
def test_a_socks_proxy_resolves_the_name(box, over_tls, pki, kind):
    service, _ = over_tls(kind, pki.server())
    service.url = "https://states.aws.test"
    point_at(box, service.url)
    write(box.work, {"main.tf": service.block()})

    with closing(Socks(service.server.server_port)) as proxy:
        box.env |= {"HTTPS_PROXY": proxy.url, "SSL_CERT_FILE": str(pki.ca)}
        box.doctor(*FIX)
        assert service.get() == NEW and set(proxy.names) == {"states.aws.test"}
        box.terraform(RELEASE, "init")

    report = json.dumps(box.doctor("scan", "--remote", ok=2))
    assert "could not be reached" in report and SECRET not in report


def test_a_proxy_for_plain_http_gets_whole_addresses_and_its_login(box, s3):
    s3.put(OLD)
    point_at(box, "http://states.aws.test")
    box.env["HTTP_PROXY"] = s3.url.replace("//", "//ann:word@")
    write(box.work, {"main.tf": s3.block()})
    s3.hook = lambda request: None if request.headers["proxy-authorization"] == "Basic YW5uOndvcmQ=" else Reply(407)

    box.doctor(*FIX)
    assert s3.get() == NEW and all(request.target.startswith("http://states.aws.test/") for request in s3.requests)


def test_this_machine_is_never_reached_through_a_proxy(box, http):
    http.put(OLD)
    box.env |= {"NO_PROXY": "", "HTTPS_PROXY": "socks://127.0.0.1:9", "ALL_PROXY": "socks://127.0.0.1:9"}
    write(box.work, {"main.tf": http.block()})

    box.doctor(*FIX)
    box.terraform(RELEASE, "init")


def throttle_after_the_write(service, seconds, header=str):
    """Refuses every request for that long, as a limit for each minute does."""
    end = []

    def hook(request):
        if service.is_write(request):
            end.append(time.time() + seconds)
        elif end and time.time() < end[0]:
            return Reply(429, headers={"Retry-After": header(seconds)})
        return None

    service.hook = hook


@pytest.mark.parametrize(
    ("kind", "header"),
    [("s3", str), ("http", str), ("http", lambda seconds: formatdate(time.time() + seconds + 1, usegmt=True))],
)
def test_a_server_is_waited_for_as_long_as_it_asks(box, request, kind, header):
    service = request.getfixturevalue(kind)
    service.put(OLD)
    write(box.work, {"main.tf": service.block()})
    throttle_after_the_write(service, 6, header)
    limit, refused = service.hook, []
    service.hook = lambda request: (reply := limit(request)) and (refused.append(request) or reply)

    assert "waiting " in box.run(DOCTOR, *FIX).stderr
    assert (service.get(), service.is_locked(), len(refused)) == (NEW, False, 1)


def test_a_wait_beyond_the_limit_is_refused_at_once(box, http):
    http.hook = lambda _: Reply(429, headers={"Retry-After": "86400"})
    write(box.work, {"main.tf": http.block()})

    assert "waits at most 300 s" in box.doctor("scan", "--remote", ok=2)["failures"][0]["message"]


@pytest.mark.parametrize("kind", ["s3", "http"])
def test_ctrl_c_ends_a_wait_and_the_printed_command_frees_the_lock(box, request, kind):
    service = request.getfixturevalue(kind)
    write(box.work, {"main.tf": service.block()})
    box.terraform(RELEASE, "init")
    service.put(OLD)
    throttle_after_the_write(service, 200)

    with box.start(DOCTOR, *FIX) as process:
        next(line for line in process.stderr if "waiting 200 s" in line)
        process.send_signal(signal.SIGINT)
        printed = "".join(process.communicate(timeout=60))
    assert service.is_locked()

    service.hook = lambda _: None
    box.terraform(RELEASE, "force-unlock", "-force", printed.split("force-unlock ")[1][:36])
    box.doctor("fix", "--yes", "--remote", ok=None)
    assert "null_resource.one" in box.terraform(RELEASE, "state", "list").stdout and not service.is_locked()


def test_a_project_that_the_token_cannot_see_is_not_checked(box, http):
    http.shows_project = False
    write(box.work, {"main.tf": http.block()})

    report = box.doctor("scan", "--remote", ok=2)
    assert report["roots"][0]["state"] == "not-checked" and "may not see it" in report["failures"][0]["message"]


def test_only_what_the_holder_of_a_lock_wrote_is_shown(box, http):
    http.put(OLD)
    http.locks[STATE] = {"ID": "1", "Who": "ann", "Operation": "OperationTypeApply"}
    write(box.work, {"main.tf": http.block()})

    message = box.doctor(*FIX, ok=2)["failures"][0]["message"]
    assert "locked by ann" in message and "terraform-doctor" not in message


def hanging(box, path):
    write(box.base, {path: "#!/bin/sh\nsleep 600\n"})
    (box.base / path).chmod(0o755)
    box.env["TF_REGISTRY_CLIENT_TIMEOUT"] = "1"


def test_a_credentials_helper_that_hangs_is_given_up_on(box, registry):
    hanging(box, box.home / ".terraform.d/plugins/terraform-credentials-slow")
    with (box.home / "cli.tfrc").open("a") as settings:
        settings.write('credentials_helper "slow" {}\n')
    registry.publish_module("acme/vpc/aws", "1.0.0", {"main.tf": CLEAR})
    registry.token = SECRET
    write(box.work, {"main.tf": call("example.test/acme/vpc/aws")})

    assert "401" in why_not_read(box.doctor("scan", "--online"))


def test_git_needs_no_temporary_folder(box):
    box.run("git", "init", "--quiet")
    write(box.work, {"main.tf": CLEAR})
    box.env["TMPDIR"] = str(box.base / "absent")

    box.doctor("scan", "--staged")


def test_git_that_hangs_is_given_up_on(box):
    box.run("git", "init", "--quiet")
    hanging(box, "bin/git")
    box.env["PATH"] = f"{box.base}/bin:{box.env['PATH']}"
    write(box.work, {"main.tf": CLEAR})

    assert "did not end within 6 s" in box.run(DOCTOR, "scan", "--staged", ok=2).stderr
