"""What is particular to Cloud Storage: Google's credentials, its two kinds of key, and generations."""

import base64
import hashlib
import json

import pytest
from sandbox import NEW, OLD, write
from services.server import b64
from services.service import SECRET

FIX = ["fix", "--yes", "--remote", "--select", "state-legacy"]
OBJECT = ("states", "my app/default.tfstate")


def documents(box, gcs):
    write(box.base, {"job-token": "jwt"})
    return {
        "user": {"type": "authorized_user", "client_id": "a", "client_secret": SECRET, "refresh_token": SECRET}
        | {"token_uri": f"{gcs.url}/token"},
        "federation": {"type": "external_account", "audience": "//a", "token_url": f"{gcs.url}/token"}
        | {"subject_token_type": "urn:ietf:params:oauth:token-type:jwt"}
        | {"credential_source": {"file": str(box.base / "job-token")}},
    }


@pytest.fixture
def signed_out(box, gcs):
    del box.env["GOOGLE_OAUTH_ACCESS_TOKEN"]
    write(box.work, {"main.tf": gcs.block()})
    gcs.put(OLD)


@pytest.mark.usefixtures("signed_out")
@pytest.mark.parametrize("kind", ["user", "federation"])
@pytest.mark.parametrize("place", ["a variable", "an argument", "the default variable", "gcloud's file"])
def test_credentials_are_found_where_terraform_finds_them(box, gcs, kind, place):
    document = json.dumps(documents(box, gcs)[kind])
    write(box.work, {"key.json": document})
    match place:
        case "a variable":
            box.env["GOOGLE_CREDENTIALS"] = document
        case "an argument":
            write(box.work, {"main.tf": gcs.block('credentials = "key.json"')})
        case "the default variable":
            box.env["GOOGLE_APPLICATION_CREDENTIALS"] = str(box.work / "key.json")
        case _:
            write(box.home, {".config/gcloud/application_default_credentials.json": document})

    assert SECRET not in json.dumps(box.doctor(*FIX)) and gcs.get() == NEW
    # For a user, Terraform asks no other address than Google's own.
    if kind == "federation":
        box.terraform("1.15.5", "init")


@pytest.mark.usefixtures("signed_out")
def test_a_service_accounts_key_signs_its_own_token(box, gcs, pki):
    account = {"type": "service_account", "client_email": "ci@example.test", "project_id": "p", "private_key_id": "1"}
    box.env["GOOGLE_CREDENTIALS"] = json.dumps(account | {"private_key": pki.key.read_text()})
    gcs.token = None

    box.doctor(*FIX)
    claims = gcs.requests[-1].headers["authorization"].split(".")[1]
    assert json.loads(base64.urlsafe_b64decode(claims + "=="))["iss"] == "ci@example.test"


@pytest.mark.usefixtures("signed_out")
def test_a_metadata_server_and_then_impersonation(box, gcs, pki):
    box.env |= {"GCE_METADATA_HOST": gcs.host, "HTTPS_PROXY": gcs.url, "SSL_CERT_FILE": str(pki.ca)}
    more = 'impersonate_service_account = "a@example.test"\nimpersonate_service_account_delegates = ["b@example.test"]'
    write(box.work, {"main.tf": gcs.block(more)})

    box.doctor(*FIX)
    [request] = [request for request in gcs.requests if request.path.endswith("a@example.test:generateAccessToken")]
    assert json.loads(request.body)["delegates"] == ["projects/-/serviceAccounts/b@example.test"]


@pytest.mark.usefixtures("signed_out")
def test_bad_credentials_fail_and_are_not_quoted(box):
    for text in (SECRET, json.dumps({"type": SECRET}), json.dumps({"type": "service_account", "private_key": SECRET})):
        box.env["GOOGLE_CREDENTIALS"] = text
        report = box.doctor("scan", "--remote=gcs", ok=2)
        assert "`credentials`" in report["failures"][0]["message"] and SECRET not in json.dumps(report)

    box.env["GOOGLE_CREDENTIALS"] = "absent.json"
    assert box.doctor("scan", "--remote")["roots"][0]["state"] == "not-checked"


def test_a_repair_keeps_metadata_and_the_kms_key(box, gcs):
    kept = {"metadata": {"team": "web"}, "contentType": "text/plain", "cacheControl": "no-store"}
    kept["kmsKeyName"] = "projects/p/cryptoKeys/k/cryptoKeyVersions/1"
    gcs.store(*OBJECT, OLD, kept)
    write(box.work, {"main.tf": gcs.block()})

    box.doctor(*FIX)
    assert gcs.get() == NEW and kept.items() <= gcs.objects[OBJECT].resource.items()


def test_a_customer_key_goes_with_the_state_and_not_with_its_lock(box, gcs):
    key = bytes(range(32))
    gcs.store(*OBJECT, OLD, {}, b64(hashlib.sha256(key).digest()))
    write(box.work, {"main.tf": gcs.block(), "key": f"{b64(key)}\n"})
    assert "encryption_key" in box.doctor(*FIX, ok=2)["failures"][0]["message"]

    write(box.work, {"main.tf": gcs.block('encryption_key = "key"')})
    box.doctor(*FIX)
    box.terraform("1.15.5", "init")
    assert "null_resource.one" in box.terraform("1.15.5", "state", "list").stdout and gcs.get() == NEW


def test_a_write_that_takes_no_lock_is_not_overwritten(box, gcs):
    gcs.put(OLD)
    write(box.work, {"main.tf": gcs.block()})
    gcs.hook = lambda request: gcs.put(b"theirs") if gcs.is_write(request) else None

    assert "changed" in box.doctor(*FIX, ok=2)["failures"][0]["message"]
    assert (gcs.get(), gcs.is_locked()) == (b"theirs", False)


def test_a_prefix_is_an_input_and_every_page_is_read(box, gcs):
    box.env["GOOGLE_STORAGE_CUSTOM_ENDPOINT"] = gcs.endpoint
    for name in ("a", "b", "c/d", "e", "f"):
        gcs.put(OLD, name)
    write(box.work, {"main.tf": gcs.block()})

    assert len(box.doctor("plan", "--remote", "--select", "state-legacy", ok=1)["changes"]) == 4
    assert len(box.doctor("fix", "--yes", "gs://states/my app/")["changes"]) == 5
