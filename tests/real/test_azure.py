"""What is particular to Azure: its many ways to sign in, its leases, and what a blob carries."""

import base64
import json
from urllib.parse import parse_qsl

import pytest
from sandbox import DOCTOR, NEW, OLD, write
from services.azure import ACCOUNT, BLOB, KEY
from services.server import Fault, Reply, b64
from services.service import SECRET

FIX = ["fix", "--yes", "--remote", "--select", "state-legacy"]
APPLICATION = {"ARM_TENANT_ID": "tenant", "ARM_CLIENT_ID": "client", "ARM_SUBSCRIPTION_ID": "subscription"}
OIDC = APPLICATION | {"ARM_USE_OIDC": "true"}
IDENTITIES = {
    "a secret": APPLICATION | {"ARM_CLIENT_SECRET": SECRET},
    "a secret in a file": APPLICATION | {"ARM_CLIENT_SECRET_FILE_PATH": "token"},
    "an OIDC token": OIDC | {"ARM_OIDC_TOKEN": SECRET},
    "GitHub": OIDC | {"ACTIONS_ID_TOKEN_REQUEST_URL": "URL/oidc?a=1", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": SECRET},
    "Azure Pipelines": OIDC
    | {"SYSTEM_OIDCREQUESTURI": "URL/oidc", "SYSTEM_ACCESSTOKEN": SECRET, "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID": "c"},
    "AKS": {"ARM_USE_AKS_WORKLOAD_IDENTITY": "true", "AZURE_FEDERATED_TOKEN_FILE": "token"}
    | {"AZURE_TENANT_ID": "tenant", "AZURE_CLIENT_ID": "client", "ARM_SUBSCRIPTION_ID": "subscription"},
    "a managed identity": APPLICATION | {"ARM_USE_MSI": "true", "ARM_MSI_ENDPOINT": "URL/msi/token"},
}
ACCESS = {"a token": "use_azuread_auth = true", "a listed key": 'resource_group_name = "group"'}


def sign_in_requests(azurerm):
    """Takes out the distinct requests that were for neither blobs nor the cloud's metadata."""
    requests, azurerm.requests = azurerm.requests, []
    return {
        (request.method, request.path, *sorted(request.query.items()), *sorted(parse_qsl(request.body.decode())))
        for request in requests
        if ".blob." not in request.headers["host"] and request.path != "/metadata/endpoints"
    }


@pytest.mark.parametrize("access", ACCESS)
@pytest.mark.parametrize("identity", IDENTITIES)
def test_we_sign_in_with_the_requests_that_terraform_sends(box, azurerm, identity, access):
    del box.env["ARM_ACCESS_KEY"]
    box.env |= {name: value.replace("URL", azurerm.url) for name, value in IDENTITIES[identity].items()}
    write(box.work, {"main.tf": azurerm.block(ACCESS[access]), "token": f"{SECRET}\n"})
    azurerm.put(OLD)

    report = box.doctor(*FIX)
    ours = sign_in_requests(azurerm)
    assert azurerm.get() == NEW and SECRET not in json.dumps(report)

    box.terraform("1.15.5", "init")
    # Terraform also asks for the Kerberos keys, which neither uses.
    theirs = {tuple(part for part in request if part != ("$expand", "kerb")) for request in sign_in_requests(azurerm)}
    assert ours == theirs and ours


@pytest.mark.parametrize("access", ACCESS)
def test_the_az_program_is_asked_once_for_all_roots(box, azurerm, access):
    del box.env["ARM_ACCESS_KEY"]
    answer = json.dumps({"id": "subscription", "accessToken": azurerm.token()})
    write(box.base, {"bin/az": f"#!/bin/sh\necho \"$*\" >> {box.base}/calls\necho '{answer}'\n"})
    (box.base / "bin/az").chmod(0o755)
    box.env["PATH"] = f"{box.base}/bin:{box.env['PATH']}"
    write(box.work, {f"{root}/main.tf": azurerm.block(ACCESS[access]) for root in "abc"})
    azurerm.put(OLD)

    box.doctor(*FIX)
    assert azurerm.get() == NEW and len((box.base / "calls").read_text().splitlines()) == 2

    write(box.base, {"bin/az": "#!/bin/sh\nexit 1\n"})
    assert "az login" in json.dumps(box.doctor("scan", "--remote")["findings"])


@pytest.mark.parametrize("user", [{"cloudShellID": True}, {"name": "systemAssignedIdentity"}, {"name": "ann"}])
def test_az_is_told_the_tenant_only_where_it_takes_one(box, azurerm, user):
    del box.env["ARM_ACCESS_KEY"]
    answer = json.dumps({"id": "subscription", "user": user, "accessToken": azurerm.token()})
    write(box.base, {"bin/az": f"#!/bin/sh\necho \"$*\" >> {box.base}/calls\necho '{answer}'\n"})
    (box.base / "bin/az").chmod(0o755)
    box.env |= {"PATH": f"{box.base}/bin:{box.env['PATH']}", "ARM_TENANT_ID": "tenant"}
    write(box.work, {"main.tf": azurerm.block(ACCESS["a token"])})

    box.doctor("scan", "--remote")
    assert ("--tenant" in (box.base / "calls").read_text()) == (user == {"name": "ann"})


def decoded(part):
    return base64.urlsafe_b64decode(part + "==")


@pytest.mark.parametrize("cipher", [[], ["-keypbe", "PBE-SHA1-3DES", "-certpbe", "PBE-SHA1-3DES", "-macalg", "sha1"]])
@pytest.mark.parametrize("setting", ["ARM_CLIENT_CERTIFICATE_PATH", "ARM_CLIENT_CERTIFICATE"])
def test_a_client_certificate_signs_what_terraform_signs(box, azurerm, pki, setting, cipher):
    del box.env["ARM_ACCESS_KEY"]
    export = ["pkcs12", "-export", "-in", pki.cert, "-inkey", pki.key, "-passout", f"pass:{SECRET}", "-out", "app.pfx"]
    box.run("openssl", *export, *cipher)
    bundle = "app.pfx" if setting.endswith("PATH") else b64((box.work / "app.pfx").read_bytes())
    box.env |= APPLICATION | {setting: bundle, "ARM_CLIENT_CERTIFICATE_PASSWORD": SECRET}
    write(box.work, {"main.tf": azurerm.block(ACCESS["a token"])})
    azurerm.put(OLD)

    box.doctor(*FIX)
    box.terraform("1.15.5", "init")
    forms = [dict(parse_qsl(request.body.decode())) for request in azurerm.requests if request.path.endswith("/token")]
    ours, theirs = (form["client_assertion"].split(".") for form in (forms[0], forms[-1]))
    for part, names in ((0, ("alg", "kid")), (1, ("aud", "iss", "sub"))):
        # Terraform keeps the slash at the end of this cloud's login address.
        mine, other = (json.loads(decoded(token[part]).replace(b"test//", b"test/")) for token in (ours, theirs))
        assert [mine[name] for name in names] == [other[name] for name in names]
    write(box.work, {"signed": ".".join(ours[:2]), "signature": decoded(ours[2])})
    box.run("openssl", "dgst", "-sha256", "-prverify", pki.key, "-signature", "signature", "signed")

    box.env["ARM_CLIENT_CERTIFICATE_PASSWORD"] = "another"
    assert "client_certificate_password" in box.doctor("scan", "--remote", ok=2)["failures"][0]["message"]


# Only OpenTofu knows these.
@pytest.mark.parametrize(
    ("variables", "argument", "sent"),
    [
        ({"AZURE_FEDERATED_TOKEN_FILE": "token"}, "", ("client_assertion", SECRET)),
        ({"AZURESUBSCRIPTION_SERVICE_CONNECTION_ID": "c"}, "", ("serviceConnectionId", "c")),
        ({}, 'ado_service_connection_id = "c"', ("serviceConnectionId", "c")),
    ],
)
def test_the_other_names_of_an_oidc_sign_in(box, azurerm, variables, argument, sent):
    del box.env["ARM_ACCESS_KEY"]
    box.env |= OIDC | variables | {"SYSTEM_OIDCREQUESTURI": f"{azurerm.url}/oidc", "SYSTEM_ACCESSTOKEN": SECRET}
    write(box.work, {"main.tf": azurerm.block(f"{ACCESS['a token']}\n{argument}"), "token": SECRET})
    azurerm.put(OLD)

    box.doctor(*FIX, "--target", "tofu")
    assert any(sent in request for request in sign_in_requests(azurerm)) and azurerm.get() != OLD


def test_an_app_service_has_its_own_endpoint_for_a_managed_identity(box, azurerm):
    del box.env["ARM_ACCESS_KEY"]
    box.env |= {"ARM_USE_MSI": "true", "IDENTITY_ENDPOINT": f"{azurerm.url}/msi/token", "IDENTITY_HEADER": SECRET}
    write(box.work, {"main.tf": azurerm.block(ACCESS["a token"])})
    azurerm.put(OLD)

    box.doctor(*FIX)
    [request] = [request for request in azurerm.requests if request.path == "/msi/token"]
    assert (request.headers["x-identity-header"], request.query["api-version"]) == (SECRET, "2019-08-01")
    assert azurerm.get() == NEW


@pytest.mark.parametrize(("cloud", "ending"), [("usgovernment", "USGov"), ("china", "China"), ("public", "")])
def test_a_jobs_token_is_made_out_to_its_cloud(box, azurerm, cloud, ending):
    del box.env["ARM_ACCESS_KEY"]
    box.env |= {name: value.replace("URL", azurerm.url) for name, value in IDENTITIES["GitHub"].items()}
    azurerm.cloud = f'environment = "{cloud}"'
    write(box.work, {"main.tf": azurerm.block(ACCESS["a token"])})

    # The proxy then refuses the cloud's own hosts.
    box.doctor("scan", "--remote", ok=2)
    assert azurerm.requests[0].query["audience"] == f"api://AzureADTokenExchange{ending}"


def test_a_signature_works_and_is_never_shown(box, azurerm):
    del box.env["ARM_ACCESS_KEY"]
    box.env["ARM_SAS_TOKEN"] = f"?{azurerm.signature()}"
    write(box.work, {"main.tf": azurerm.block()})
    azurerm.put(OLD)
    box.doctor(*FIX)
    assert azurerm.get() == NEW

    for fault in (Fault(None), Fault(403), Reply(200, b"{", {"Content-Length": "9", "Connection": "close"})):
        azurerm.hook = lambda request, fault=fault: fault if "sig" in request.query else None
        assert "sig" not in json.dumps(box.doctor("scan", "--remote", ok=2)["failures"])


def test_a_repair_keeps_what_a_plain_write_would_wipe(box, azurerm):
    metadata = {"x-ms-meta-a_b": "1", "x-ms-meta-a1": "two words"}
    more = {"x-ms-blob-cache-control": "no-store", "x-ms-access-tier": "Cool", "x-ms-tags": "cost%20centre=web"}
    azurerm.put(OLD, headers=metadata | more)
    write(box.work, {"main.tf": azurerm.block("snapshot = true")})

    [change] = box.doctor(*FIX)["changes"]
    after = azurerm.properties()
    assert {name: value for name, value in after.items() if name.startswith("x-ms-meta-")} == metadata
    assert (after["cache-control"], after["x-ms-access-tier"]) == ("no-store", "Cool")
    assert b"<Key>cost centre</Key>" in azurerm.call("GET", BLOB, {"comp": "tags"}).body

    [time] = [note.split(": ")[1] for note in change["outcome"] if "snapshot" in note]
    assert (azurerm.call("GET", BLOB, {"snapshot": time}).body, azurerm.get()) == (OLD, NEW)


def test_tags_that_may_not_be_read_are_named_in_the_plan(box, azurerm):
    azurerm.put(OLD, headers={"x-ms-tags": "a=b"})
    azurerm.hook = lambda request: Fault(403) if request.query.get("comp") == "tags" else None
    write(box.work, {"main.tf": azurerm.block()})

    assert "index tags" in json.dumps(box.doctor("plan", "--remote", ok=1)["changes"])
    box.doctor(*FIX)
    assert azurerm.get() == NEW


def test_a_lease_with_no_record_gets_the_command_that_breaks_it(box, azurerm):
    azurerm.put(NEW)
    azurerm.call("PUT", BLOB, {"comp": "lease"}, {"x-ms-lease-action": "acquire", "x-ms-lease-duration": "-1"})
    write(box.work, {"main.tf": azurerm.block()})

    [finding] = box.doctor("scan", "--remote", "--select", "state-locked")["findings"]
    assert "az storage blob lease break" in finding["help"]


def test_addresses_are_inputs_and_a_scan_creates_nothing(box, azurerm):
    box.env["ARM_METADATA_HOSTNAME"] = "management.azure.test"
    write(box.work, {"main.tf": azurerm.block()})
    assert box.doctor("scan", "--remote")["roots"][0]["status"] == "ready"
    assert b"<Blob>" not in azurerm.call("GET", "", {"restype": "container", "comp": "list"}).body

    container = f"az://{ACCOUNT}/{azurerm.container}"
    for address in (f"{container}/{BLOB}", f"{container}/my app/", f"{container}/"):
        azurerm.put(OLD)
        [change] = box.doctor("fix", "--yes", address)["changes"]
        assert (change["path"], azurerm.get()) == (f"{container}/{BLOB}", NEW)

    assert "container_name" in box.doctor("scan", f"az://{ACCOUNT}/absent/a", ok=2)["failures"][0]["message"]
    box.env["ARM_ACCESS_KEY"] = b64(KEY.encode())
    assert "is wrong" in box.doctor("scan", f"{container}/", ok=2)["failures"][0]["message"]


@pytest.mark.parametrize("identity", ["a secret in a file", "a managed identity"])
def test_an_identity_that_this_machine_lacks_is_only_a_warning(box, azurerm, identity):
    del box.env["ARM_ACCESS_KEY"]
    box.env |= {name: value.replace("URL", azurerm.url) for name, value in IDENTITIES[identity].items()}
    azurerm.hook = lambda request: Fault(400) if request.path.endswith("/token") else None
    write(box.work, {"main.tf": azurerm.block(ACCESS["a token"])})

    assert box.doctor("scan", "--remote")["roots"][0]["state"] == "not-checked"


def test_an_input_with_a_signature_is_refused_unquoted(box):
    for address in (f"az://a/c/k?sig={SECRET}", f"https://me:{SECRET}@a.test/k"):
        result = box.run(DOCTOR, "scan", address, ok=2)
        assert "ARM_SAS_TOKEN" in result.stderr and SECRET not in result.stdout + result.stderr
