"""A signed provider registry, a network mirror and a module registry on loopback that real Terraform accepts."""

import base64
import hashlib
import io
import json
import ssl
import subprocess
import tempfile
import threading
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

PLATFORMS = ["darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64"]
HOSTS = ["registry.terraform.io", "registry.opentofu.org", "example.test"]

# Given a path and the right answer: another body, a status, "cut" or "hang"; or None to leave it alone.
Fault = Callable[[str, bytes | None], bytes | int | str | None]


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def h1(files: dict[str, bytes]) -> str:
    listing = "".join(f"{sha256(files[name])}  {name}\n" for name in sorted(files))
    return "h1:" + base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()


def pack(files: dict[str, bytes], mode: int = 0o755) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name, (2020, 1, 1, 0, 0, 0))
            info.create_system, info.external_attr = 3, ((0o040000 if name.endswith("/") else 0o100000) | mode) << 16
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def run(*command: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
    return subprocess.run(command, cwd=cwd, input=stdin, check=True, capture_output=True).stdout


class Identity:
    """A TLS certificate, and a key that, like HashiCorp's, has expired and signs with a subkey."""

    def __init__(self, algorithm: str = "rsa2048") -> None:
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = folder = Path(self.scratch.name)
        new = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
        run("openssl", "req", "-x509", *new, "-keyout", "ca.key", "-out", "ca.pem", "-subj", "/CN=test CA",
            "-addext", "keyUsage=critical,keyCertSign", cwd=folder)  # fmt: skip
        run("openssl", "req", *new, "-keyout", "tls.key", "-out", "tls.csr", "-subj", "/CN=localhost", cwd=folder)
        (folder / "tls.ext").write_text("subjectAltName=DNS:localhost,IP:127.0.0.1\nextendedKeyUsage=serverAuth\n")
        run("openssl", "x509", "-req", "-in", "tls.csr", "-CA", "ca.pem", "-CAkey", "ca.key", "-set_serial", "2",
            "-extfile", "tls.ext", "-out", "tls.pem", cwd=folder)  # fmt: skip
        self.gpg("--quick-gen-key", "Test <test@example.test>", algorithm, "cert", "1y")
        rows = [row.split(":") for row in self.gpg("--with-colons", "--list-keys").decode().splitlines()]
        fingerprint = next(row[9] for row in rows if row[0] == "fpr")
        self.gpg(
            "--quick-add-key",
            fingerprint,
            algorithm if algorithm.startswith("rsa") else f"{algorithm}/ecdsa",
            "sign",
            "1y",
        )
        self.key = {"key_id": fingerprint[-16:], "ascii_armor": self.gpg("--armor", "--export").decode()}

    def gpg(self, *arguments: str, stdin: bytes = b"") -> bytes:
        options = ["--batch", "--pinentry-mode", "loopback", "--passphrase", "", "--faked-system-time", "1577836800!"]
        return run("gpg", "--homedir", self.folder, *options, *arguments, stdin=stdin)

    def close(self) -> None:
        run("gpgconf", "--homedir", self.folder, "--kill", "gpg-agent")
        self.scratch.cleanup()


@dataclass
class Reply:
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""


class Registry:
    def __init__(self, identity: Identity) -> None:
        self.identity = identity
        self.files: dict[str, bytes] = {}
        # By "namespace/type", version and platform: h1, zh, the zip's name and its contents.
        self.releases: dict[str, dict[str, dict[str, dict[str, Any]]]] = {}
        # Answers that are given as they are, by path.
        self.replies: dict[str, Reply] = {}
        # The versions of each module, by "namespace/name/system".
        self.modules: dict[str, list[str]] = {}
        self.requests: list[tuple[str, str | None]] = []
        self.fault: Fault = lambda _path, _body: None
        self.token: str | None = None
        self.lists_packages = False
        self.closing = threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), self.handler())
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(identity.folder / "tls.pem", identity.folder / "tls.key")
        self.server.socket = tls.wrap_socket(self.server.socket, server_side=True, do_handshake_on_connect=False)
        self.host = f"localhost:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def host_blocks(self) -> str:
        """CLI configuration that sends every registry name here."""
        addresses = (f'"{kind}.v1" = "https://{self.host}/v1/{kind}/"' for kind in ("providers", "modules"))
        service = f"services = {{ {', '.join(addresses)} }}"
        return "".join(f'host "{host}" {{\n  {service}\n}}\n' for host in HOSTS)

    def publish(
        self, provider: str, version: str, program: bytes, platforms: list[str] = PLATFORMS, folders: bool = False
    ) -> None:
        name = provider.split("/")[1]
        stem, release = f"terraform-provider-{name}_{version}", {}
        served = {f"{stem}_manifest.json": b'{"version":1,"metadata":{"protocol_versions":["5.0"]}}\n'}
        for platform in platforms:
            files = {"docs/note.txt": f"{provider} {version} {platform}\n".encode()}
            files[f"terraform-provider-{name}_v{version}"] = program
            served[f"{stem}_{platform}.zip"] = data = pack({"docs/": b"", **files} if folders else files)
            release[platform] = {"h1": h1(files), "zh": f"zh:{sha256(data)}", "zip": f"{stem}_{platform}.zip"}
            release[platform]["files"] = files
        sums = "".join(f"{sha256(data)}  {file}\n" for file, data in served.items()).encode()
        served |= {f"{stem}_SHA256SUMS": sums, f"{stem}_SHA256SUMS.sig": self.identity.gpg("--detach-sign", stdin=sums)}
        self.files |= {f"/files/{provider}/{file}": data for file, data in served.items()}
        self.releases.setdefault(provider, {})[version] = release

    def list_module(self, module: str, version: str, location: str | Reply) -> None:
        """Lists a version, and says where it is."""
        self.modules.setdefault(module, []).append(version)
        reply = location if isinstance(location, Reply) else Reply(204, {"X-Terraform-Get": location})
        self.replies[f"/v1/modules/{module}/{version.removeprefix('v')}/download"] = reply

    def publish_module(self, module: str, version: str, files: dict[str, str]) -> None:
        """Lists a version whose package is a zip on this server."""
        path = f"/packages/{module}/{version}.zip"
        self.files[path] = pack({name: text.encode() for name, text in files.items()})
        self.list_module(module, version, path)

    def signed(self, provider: str, version: str) -> list[str]:
        sums = self.files[f"/files/{provider}/terraform-provider-{provider.split('/')[1]}_{version}_SHA256SUMS"]
        return [f"zh:{line.split()[0]}" for line in sums.decode().splitlines()]

    def downloads(self) -> list[str]:
        return [path for path, _ in self.requests if path.endswith(".zip")]

    def export(self, folder: Path, host: str, packed: bool) -> Path:
        """Writes everything as a filesystem mirror."""
        for provider, versions in self.releases.items():
            for version, release in versions.items():
                for platform, package in release.items():
                    zipped = {package["zip"]: self.files[f"/files/{provider}/{package['zip']}"]}
                    unpacked = {f"{version}/{platform}/{name}": data for name, data in package["files"].items()}
                    for name, data in (zipped if packed else unpacked).items():
                        path = folder / host / provider / name
                        path.parent.mkdir(parents=True, exist_ok=True)
                        path.write_bytes(data)
                        path.chmod(0o755)
        return folder

    def document(self, parts: list[str]) -> dict[str, Any] | None:
        match parts:
            case [".well-known", "terraform.json"]:
                return {"providers.v1": "/v1/providers/", "modules.v1": "/v1/modules/"}
            case ["v1", "modules", *address, "versions"] if (module := "/".join(address)) in self.modules:
                return {"modules": [{"versions": [{"version": version} for version in self.modules[module]]}]}
            case ["v1", "providers", "-", name, "versions"]:
                return next(({"id": key, "versions": []} for key in self.releases if key.endswith(f"/{name}")), None)
            case ["v1", "providers", namespace, name, "versions"] if f"{namespace}/{name}" in self.releases:
                versions = []
                for version, release in self.releases[f"{namespace}/{name}"].items():
                    platforms = [dict(zip(("os", "arch"), key.split("_"), strict=True)) for key in release]
                    versions.append({"version": version, "protocols": ["5.0"], "platforms": platforms})
                return {"versions": versions, "warnings": None}
            case ["v1", "providers", namespace, name, version, "download", system, arch]:
                return self.download(f"{namespace}/{name}", version, system, arch)
            case ["mirror", _, namespace, name, "index.json"] if f"{namespace}/{name}" in self.releases:
                return {"versions": {version: {} for version in self.releases[f"{namespace}/{name}"]}}
            case ["mirror", _, namespace, name, file] if file[:-5] in self.releases.get(f"{namespace}/{name}", {}):
                release = self.releases[f"{namespace}/{name}"][file[:-5]].items()
                folder = f"/files/{namespace}/{name}"
                return {"archives": {key: {"url": f"{folder}/{p['zip']}", "hashes": [p["h1"]]} for key, p in release}}
        return None

    def download(self, provider: str, version: str, system: str, arch: str) -> dict[str, Any] | None:
        release = self.releases.get(provider, {}).get(version, {})
        if not (package := release.get(f"{system}_{arch}")):
            return None
        sums = f"/files/{provider}/terraform-provider-{provider.split('/')[1]}_{version}_SHA256SUMS"
        packages = {key: {"hashes": [other["zh"], other["h1"]]} for key, other in release.items()}
        return {
            "protocols": ["5.0"],
            "os": system,
            "arch": arch,
            "filename": package["zip"],
            "download_url": f"/files/{provider}/{package['zip']}",
            "shasum": package["zh"][3:],
            "shasums_url": sums,
            "shasums_signature_url": f"{sums}.sig",
            "signing_keys": {"gpg_public_keys": [self.identity.key]},
            **({"packages": packages} if self.lists_packages else {}),
        }

    def handler(self) -> type[BaseHTTPRequestHandler]:
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                path, token = self.path.split("?")[0], self.headers.get("Authorization")
                registry.requests.append((path, token))
                if path in registry.replies:
                    self.send(registry.replies[path])
                    return
                document = registry.document(path.strip("/").split("/"))
                body = registry.files.get(path) if document is None else json.dumps(document).encode()
                fault = registry.fault(path, body)
                if fault == "hang":
                    registry.closing.wait(60)
                    return
                if registry.token and document is not None and token != f"Bearer {registry.token}":
                    fault = 401
                body = fault if isinstance(fault, bytes) else body
                status = fault if isinstance(fault, int) else 404 if body is None else 200
                body = body if status == 200 else b"{}"
                self.send_response(status)
                self.send_header("Content-Type", "application/octet-stream" if document is None else "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

            def do_HEAD(self) -> None:
                self.send(Reply(200))

            def send(self, reply: Reply) -> None:
                self.send_response(reply.status)
                for name, value in {"Content-Length": str(len(reply.body)), **reply.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.body)

            def log_message(self, *_: object) -> None:
                pass

        return Handler
