"""Azure Storage: Microsoft's emulator Azurite, behind a proxy that plays a private cloud."""

import base64
import hmac
import http.client
import json
import socket
import ssl
import subprocess
import time
import uuid
from email.utils import formatdate
from urllib.parse import quote, urlencode

from sandbox import Sandbox, backend_block, tool

from .server import Json, Pki, Reply, Request, as_json, b64
from .service import SECRET, Service

ACCOUNT = "teststate"
KEY = b64(b"not a secret: a key for the emulator")
BLOB = "my app/é.tfstate"
SIGNED_HEADERS = "content-encoding content-language content-length content-md5 content-type date if-modified-since"
SIGNED_HEADERS += " if-match if-none-match if-unmodified-since range"


def sign(lines: list[str]) -> str:
    return b64(hmac.digest(base64.b64decode(KEY), "\n".join(lines).encode(), "sha256"))


class Azurite:
    """It checks leases, ETags, MD5s and signatures. It does not check roles."""

    def __init__(self, pki: Pki) -> None:
        self.pki = pki
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

        program = tool("azurite-3.37.0/node_modules/.bin", "azurite-blob")
        command = ["env", f"AZURITE_ACCOUNTS={ACCOUNT}:{KEY}", program, "--blobHost", "127.0.0.1"]
        command += ["--blobPort", str(self.port), "--inMemoryPersistence", "--disableTelemetry", "--silent"]
        command += ["--skipApiVersionCheck", "--oauth", "basic", "--cert", pki.cert, "--key", pki.key]
        self.process = subprocess.Popen(command, cwd=pki.ca.parent, stdout=subprocess.DEVNULL)
        for _ in range(1200):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    break
            time.sleep(0.1)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


class Azure(Service):
    """An HTTPS_PROXY that plays the cloud `azure.test`, and refuses any other host.

    It serves the cloud's metadata, its tokens and Resource Manager, and hands blob requests to Azurite unchanged.
    """

    def __init__(self, box: Sandbox, azurite: Azurite) -> None:
        super().__init__()
        self.azurite, self.container = azurite, f"c{uuid.uuid4().hex[:12]}"
        self.cloud = 'metadata_host = "management.azure.test"'
        self.call("PUT", "", {"restype": "container"})
        box.env |= {"HTTPS_PROXY": self.url, "SSL_CERT_FILE": str(azurite.pki.ca), "ARM_ACCESS_KEY": KEY}

    def block(self, more: str = "") -> str:
        place = f'storage_account_name = "{ACCOUNT}"\ncontainer_name = "{self.container}"\nkey = "{BLOB}"'
        return backend_block("azurerm", f"{place}\n{self.cloud}\n{more}")

    @staticmethod
    def blob_of(workspace: str | None) -> str:
        return BLOB if workspace in (None, "default") else f"{BLOB}env:{workspace}"

    def put(self, data: bytes, workspace: str | None = None, headers: dict[str, str] | None = None) -> None:
        self.call("PUT", self.blob_of(workspace), {}, {"x-ms-blob-type": "BlockBlob"} | (headers or {}), data)

    def get(self, workspace: str | None = None) -> bytes:
        return self.call("GET", self.blob_of(workspace), {}).body

    def properties(self) -> dict[str, str]:
        return {name.lower(): value for name, value in self.call("HEAD", BLOB, {}).headers.items()}

    def delete(self) -> None:
        self.call("DELETE", BLOB, {}, {"x-ms-delete-snapshots": "include"})

    def keep_version(self) -> None:
        """Azurite keeps no versions."""
        self.call("PUT", BLOB, {"comp": "snapshot"})

    def is_locked(self) -> bool:
        return self.properties()["x-ms-lease-status"] == "locked"

    def break_lock(self) -> None:
        self.call("PUT", BLOB, {"comp": "lease"}, {"x-ms-lease-action": "break", "x-ms-lease-break-period": "0"})

    def is_write(self, request: Request) -> bool:
        return request.method == "PUT" and "x-ms-blob-type" in request.headers

    def call(
        self, method: str, blob: str, query: dict[str, str], more: dict[str, str] | None = None, body: bytes = b""
    ) -> Reply:
        """A request of the test's own, signed with the account's key."""
        path = quote(f"/{self.container}/{blob}".rstrip("/"))
        headers = (more or {}) | {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2023-11-03"}
        if body:
            headers["content-length"] = str(len(body))

        lines = [method, *(headers.get(name, "") for name in SIGNED_HEADERS.split())]
        own = sorted((name for name in headers if name.startswith("x-ms-")), key=lambda name: name.replace("_", " "))
        lines += [f"{name}:{headers[name]}" for name in own]
        lines += [f"/{ACCOUNT}{path}", *(f"{name}:{query[name]}" for name in sorted(query))]
        headers |= {"authorization": f"SharedKey {ACCOUNT}:{sign(lines)}", "host": f"{ACCOUNT}.blob.azure.test"}

        reply = self.forward(Request(method, f"{path}?{urlencode(query)}", headers, body))
        assert reply.status < 300, reply
        return reply

    @staticmethod
    def signature() -> str:
        """A shared access signature for the whole account."""
        fields = {"sp": "rwdlac", "ss": "b", "srt": "sco", "se": "2999-01-01T00:00:00Z", "sv": "2018-11-09"}
        lines = [ACCOUNT, fields["sp"], fields["ss"], fields["srt"], "", fields["se"], "", "", fields["sv"], ""]
        return urlencode(fields | {"sig": sign(lines)})

    def impersonates(self, authority: str) -> ssl.SSLContext | None:
        return self.azurite.pki.server() if authority.endswith(".azure.test:443") else None

    @staticmethod
    def token() -> str:
        """A token that passes `azurite --oauth basic`, which does not check signatures."""
        now = int(time.time())
        claims = {"aud": "https://storage.azure.com", "iss": "https://sts.windows.net/test/"}
        times = {"iat": now - 60, "nbf": now - 60, "exp": now + 3600}
        parts = ({"alg": "RS256", "typ": "JWT"}, claims | times)
        return ".".join(base64.urlsafe_b64encode(json.dumps(p).encode()).decode().rstrip("=") for p in parts) + ".eA"

    def answer(self, request: Request) -> Reply:
        if request.headers.get("host", "").endswith(".blob.azure.test"):
            return self.forward(request)
        if request.path == "/metadata/endpoints":
            login = {"loginEndpoint": "https://login.azure.test/", "audiences": ["https://management.azure.test/"]}
            cloud: Json = {"name": "test", "resourceManager": "https://management.azure.test/"}
            cloud["authentication"] = login | {"tenant": "common", "identityProvider": "AAD"}
            cloud["suffixes"] = {"storage": "azure.test", "keyVaultDns": "vault.azure.test"}
            cloud["microsoftGraphResourceId"] = cloud["graph"] = "https://graph.azure.test/"
            # Terraform 0.13 to 1.10 asks with this version, for a list, and picks by `environment`.
            return as_json(200, [cloud] if request.query.get("api-version") == "2020-06-01" else cloud)
        if request.path.endswith("/token"):
            return as_json(200, {"access_token": self.token(), "token_type": "Bearer", "expires_in": 3600})
        if request.path == "/oidc":
            return as_json(200, {"oidcToken" if request.method == "POST" else "value": f"job-{SECRET}"})
        if request.path.endswith("/listKeys"):
            return as_json(200, {"keys": [{"keyName": "key1", "value": KEY, "permissions": "FULL"}]})
        if request.path.endswith(f"/storageAccounts/{ACCOUNT}"):
            endpoints = {"blob": f"https://{ACCOUNT}.blob.azure.test/"}
            return as_json(200, {"kind": "StorageV2", "properties": {"primaryEndpoints": endpoints}})
        return Reply(404)

    def forward(self, request: Request) -> Reply:
        connection = http.client.HTTPSConnection(
            "127.0.0.1", self.azurite.port, context=self.azurite.pki.client(), timeout=60
        )
        headers = {name: value for name, value in request.headers.items() if name != "transfer-encoding"}
        try:
            connection.request(request.method, request.target, request.body or None, headers)
            response = connection.getresponse()
            dropped = ("transfer-encoding", "connection", "keep-alive")
            kept = {name: value for name, value in response.getheaders() if name.lower() not in dropped}
            return Reply(response.status, response.read(), kept)
        finally:
            connection.close()
