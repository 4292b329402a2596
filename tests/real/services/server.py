"""A loopback server that records its requests, and lets a test delay them or make them fail."""

import base64
import hashlib
import json
import ssl
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

Json = dict[str, Any]
# A proxy plays these hosts itself, so no name is ever looked up.
PLAYED_HOSTS = ["*.azure.test", "*.blob.azure.test", "*.aws.test", "iamcredentials.googleapis.com"]


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]  # names in lower case
    body: bytes

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query))


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


def as_json(status: int, value: object, kind: str = "application/json") -> Reply:
    return Reply(status, json.dumps(value).encode(), {"Content-Type": kind})


def b64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def md5(data: bytes) -> bytes:
    return hashlib.md5(data, usedforsecurity=False).digest()


@dataclass
class Fault:
    """What happens to a request in place of its answer. With no status, the connection is closed."""

    status: int | None
    # Whether the request is carried out even so.
    arrives: bool = False


@dataclass(frozen=True)
class Pki:
    """A throwaway CA and one certificate. Go programs on Linux trust it through SSL_CERT_FILE."""

    ca: Path
    cert: Path
    key: Path

    @classmethod
    def create(cls, folder: Path) -> Self:
        ca, ca_key, cert, key = (folder / n for n in ("ca.pem", "ca.key", "cert.pem", "cert.key"))
        new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
        names = ",".join(["IP:127.0.0.1", "DNS:localhost", *(f"DNS:{host}" for host in PLAYED_HOSTS)])
        authority = ["-subj", "/CN=test CA", "-keyout", str(ca_key), "-out", str(ca)]
        leaf = ["-subj", "/CN=test", "-keyout", str(key), "-out", str(cert)]
        leaf += ["-CA", str(ca), "-CAkey", str(ca_key), "-addext", f"subjectAltName={names}"]
        leaf += ["-addext", "basicConstraints=CA:FALSE"]
        for arguments in (authority, leaf):
            subprocess.run(new + arguments, check=True, capture_output=True)
        return cls(ca, cert, key)

    def server(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.cert, self.key)
        return context

    def client(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.ca)


class Mock:
    """Answers one request at a time with `answer`."""

    def __init__(self, tls: ssl.SSLContext | None = None) -> None:
        self.requests: list[Request] = []
        self.hook: Callable[[Request], Fault | Reply | None] = lambda _request: None
        self.mutex = threading.Lock()

        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.mock = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True, do_handshake_on_connect=False)
        self.host = f"127.0.0.1:{self.server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def answer(self, request: Request) -> Reply:
        return Reply(403)

    def impersonates(self, authority: str) -> ssl.SSLContext | None:
        """As a proxy, the certificate with which it plays a host. It never opens a tunnel."""
        return None

    def respond(self, request: Request) -> Reply | None:
        self.requests.append(request)
        fault = self.hook(request)
        if isinstance(fault, Reply):
            return fault

        if fault is None or fault.arrives:
            with self.mutex:
                reply = self.answer(request)
        if fault is None:
            return reply
        return Reply(fault.status) if fault.status else None

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()


def fault_at(
    mock: Mock, step: int, kind: str, process: list[subprocess.Popen[str]]
) -> Callable[[Request], Fault | None]:
    """A hook under which the request with the number `step` goes wrong."""
    start = len(mock.requests)

    def hook(_request: Request) -> Fault | None:
        number = len(mock.requests) - 1 - start
        if number == step and kind == "kill":
            process[0].kill()
        if number == step:
            return Fault(403) if kind == "refused" else Fault(None, arrives=True)
        return Fault(503) if number > step and kind == "outage" else None

    return hook


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    mock: Mock


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        parts = []
        while size := int(self.rfile.readline(), 16):
            parts.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(parts)

    def serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.mock.respond(Request(self.command, self.path, headers, self.read_body()))
        if reply is None:
            self.close_connection = True
            return

        self.send_response_only(reply.status)
        if not any(name.lower() == "content-length" for name in reply.headers):
            self.send_header("Content-Length", str(len(reply.body)))
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = do_LOCK = do_UNLOCK = serve

    def do_CONNECT(self) -> None:
        context = self.server.mock.impersonates(self.path)
        self.close_connection = True
        self.send_response_only(200 if context else 403)
        self.end_headers()
        if context:
            with context.wrap_socket(self.connection, server_side=True) as inner:
                Handler(inner, self.client_address, self.server)

    def handle(self) -> None:
        # Clients exit without closing their connections.
        with suppress(ConnectionError, ssl.SSLError):
            super().handle()
