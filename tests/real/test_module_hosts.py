"""Modules on web servers and in buckets, and the logins with which they are fetched."""

import hashlib
import json
from contextlib import closing

import pytest
from registry import pack
from remote_modules import BLOCKED, Repository, call, errors, status, why_not_read
from sandbox import write
from services.server import Mock, Reply, as_json, b64
from services.service import SECRET

ZIP = pack({"main.tf": BLOCKED.encode(), "sub/main.tf": BLOCKED.encode()})
LOGIN = "Basic " + b64(f"ann:{SECRET}".encode())


@pytest.fixture
def web(box, pki):
    box.env["SSL_CERT_FILE"] = str(pki.ca)
    with closing(Mock(pki.server())) as server:
        server.answer = lambda _: Reply(200, ZIP)
        yield server


def is_read(box, source, *flags, release="1.15.5"):
    """The module refuses every release, so both we and the release fail only once it is fetched."""
    write(box.work, {"main.tf": call(source)})
    report = box.doctor("scan", "--online", *flags, ok=1)

    assert [finding["rule"] for finding in errors(report)] == ["required-version"] and SECRET not in json.dumps(report)
    assert errors(box.doctor("scan", *flags, ok=1))[0]["message"] == errors(report)[0]["message"]
    assert release is None or "Core version" in box.refusal(release, "init")


def reason(box, source, *flags):
    write(box.work, {"main.tf": call(source)})
    report = box.doctor("scan", "--online", *flags)
    assert SECRET not in json.dumps(report)
    return why_not_read(report)


SHA1 = hashlib.sha1(ZIP, usedforsecurity=False).hexdigest()


@pytest.mark.parametrize(
    "ending",
    ["m.zip", "m.zip//sub", f"{SECRET}?archive=zip", f"m.zip?checksum=sha1:{SHA1}", f"{SECRET}/m.zip?sig={SECRET}"],
)
def test_an_archive(box, web, ending):
    is_read(box, f"{web.url}/{ending}")


def test_an_archive_with_another_checksum_or_on_another_host_is_refused(box, web):
    assert "does not match" in reason(box, f"{web.url}/m.zip?checksum=sha1:{'0' * 40}")
    assert "does not match" in reason(box, f"{web.url}/m.zip?checksum=md5:{SHA1}")
    web.requests.clear()
    assert "--module-hosts" in reason(box, f"{web.url}/m.zip", "--module-hosts", "a.test") and not web.requests


def test_a_page_that_points_to_a_repository(box, web):
    Repository(box).commit({"main.tf": BLOCKED})
    web.answer = lambda _: Reply(204, headers={"X-Terraform-Get": "git::https://git.test/acme/vpc.git"})

    is_read(box, f"{web.url}/vpc")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_login_in_netrc(box, web, encoding):
    web.answer = lambda request: Reply(200, ZIP) if request.headers.get("authorization") == LOGIN else Reply(401)
    refusal = reason(box, f"{web.url}/m.zip")
    assert ".netrc" in refusal and "TF_TOKEN" not in refusal

    netrc = f"\r\n# mine\r\nmachine {web.host} # a b\r\n  login ann password {SECRET}\r\n\r\n# later\r\n"
    netrc += f"macdef m\r\nmachine {web.host}\r\n\r\nmachine {web.host} login b password DOM\\c\r\n"
    write(box.home, {".netrc": netrc.encode(encoding)})
    is_read(box, f"{web.url}/m.zip", release="1.15.5" if encoding == "utf-8" else None)


def test_no_login_follows_a_redirect(box, web, pki):
    write(box.home, {".netrc": f"default login ann password {SECRET}\n"})

    with closing(Mock(pki.server())) as first:
        first.answer = lambda _: Reply(302, headers={"Location": f"{web.url}/m.zip"})
        is_read(box, f"{first.url}/m.zip", release=None)
        assert [request.headers.get("authorization") for request in first.requests + web.requests] == [LOGIN, None]


def test_a_plus_in_a_ref(box):
    repository = Repository(box)
    repository.commit({"main.tf": BLOCKED}, tag="v1.0.0+build")

    is_read(box, f"{repository.url}?ref=v1.0.0%2Bbuild")
    assert "its ref could be taken" in reason(box, f"{repository.url}?ref=%2Bv1.0.0")


@pytest.mark.parametrize("is_wanted", [True, False])
def test_a_registry_that_serves_its_packages_itself(box, web, is_wanted):
    answers = {
        "/m/acme/vpc/aws/versions": as_json(200, {"modules": [{"versions": [{"version": "1.0.0"}]}]}),
        "/m/acme/vpc/aws/1.0.0/download": as_json(200, {"location": "/blob", "use_registry_credentials": is_wanted}),
        "/blob": Reply(200, ZIP),
    }
    web.answer = lambda request: answers[request.path]
    host = f'host "own.test" {{\n  services = {{ "modules.v1" = "{web.url}/m/" }}\n}}\n'
    with (box.home / "cli.tfrc").open("a") as settings:
        settings.write(f'{host}credentials "own.test" {{\n  token = "{SECRET}"\n}}\n')

    write(box.work, {"main.tf": call("own.test/acme/vpc/aws")})
    assert status(box.doctor("scan", "--online", "--target", "tofu")) == "ready"
    assert ("authorization" in web.requests[-1].headers) == is_wanted


@pytest.mark.parametrize("key", ["m.zip", "m.zip//sub", "folder", "m.zip?version=VERSION"])
def test_a_module_in_s3(box, moto, s3, key):
    version = moto.s3.put_object(Bucket=s3.bucket, Key="m.zip", Body=ZIP)["VersionId"]
    moto.s3.put_object(Bucket=s3.bucket, Key="folder/main.tf", Body=BLOCKED.encode())
    moto.s3.put_object(Bucket=s3.bucket, Key="folder-2/broken.tf", Body=b"{")
    if "version" in key:
        moto.s3.put_object(Bucket=s3.bucket, Key="m.zip", Body=b"something else")

    is_read(
        box,
        f"s3::{s3.url}/{s3.bucket}/{key.replace('VERSION', version)}",
        release=None if key == "folder" else "1.15.5",
    )
    assert "does not have" in reason(box, f"s3::{s3.url}/{s3.bucket}/absent.zip?aws_access_key_secret={SECRET}")


@pytest.mark.parametrize("key", ["m.zip", "folder"])
def test_a_module_in_cloud_storage(box, gcs, key):
    box.env["GOOGLE_STORAGE_CUSTOM_ENDPOINT"] = gcs.endpoint
    gcs.store("modules", "m.zip", ZIP, {})
    gcs.store("modules", "folder/main.tf", BLOCKED.encode(), {})

    is_read(box, f"gcs::https://www.googleapis.com/storage/v1/modules/{key}", release=None)
