"""moto on loopback, and a proxy before it that records requests, delays them and makes them fail."""

import http.client
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import boto3
from sandbox import Sandbox, tool

CREDENTIALS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_REGION": "us-east-1"}


class Moto:
    def __init__(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        command = [tool("python/bin", "moto_server"), "--host", "127.0.0.1", "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    break
            time.sleep(0.1)
        self.s3, self.dynamodb = self.client("s3"), self.client("dynamodb")

    def client(self, service: str) -> Any:  # noqa: ANN401
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        return boto3.client(service, endpoint_url=self.url, region_name="us-east-1", **keys)

    def create(self, name: str) -> None:
        """A versioned bucket and a lock table with this name."""
        self.s3.create_bucket(Bucket=name)
        self.s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
        self.dynamodb.create_table(
            TableName=name,
            KeySchema=[{"AttributeName": "LockID", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "LockID", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        )

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def point_at(sandbox: Sandbox, url: str) -> None:
    """Sends every AWS service to `url`, under the variables of old and new releases."""
    sandbox.env |= {**CREDENTIALS, "AWS_DEFAULT_REGION": "us-east-1", "AWS_ENDPOINT_URL": url}
    for service in ("S3", "DYNAMODB", "STS", "IAM"):
        sandbox.env |= {f"AWS_ENDPOINT_URL_{service}": url, f"AWS_{service}_ENDPOINT": url}


@dataclass
class Request:
    # Such as "PUT state", "GET lock" or "PutItem digest".
    name: str
    headers: dict[str, str]


@dataclass
class Refusal:
    status: int
    code: str
    # Whether moto carries the request out, so that only its answer is lost.
    arrives: bool = False


class Proxy:
    def __init__(self, port: int) -> None:
        self.requests: list[Request] = []
        self.hook: Callable[[Request], Refusal | None] = lambda _request: None
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def relay(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(self.name(body), {name.lower(): value for name, value in self.headers.items()})
                proxy.requests.append(request)
                refusal = proxy.hook(request)
                if refusal is None or refusal.arrives:
                    upstream = http.client.HTTPConnection("127.0.0.1", port)
                    upstream.request(self.command, self.path, body, dict(self.headers))
                    response = upstream.getresponse()
                    status, headers, body = response.status, response.getheaders(), response.read()
                if refusal:
                    is_json = "x-amz-target" in request.headers
                    text = (
                        f'{{"__type":"{refusal.code}"}}' if is_json else f"<Error><Code>{refusal.code}</Code></Error>"
                    )
                    status, body = refusal.status, text.encode()
                    headers = [("Content-Length", str(len(body))), ("x-amz-bucket-region", "eu-west-2")]
                self.send_response_only(status)
                for name, value in headers:
                    if name.lower() != "connection":
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def name(self, body: bytes) -> str:
                if target := self.headers.get("X-Amz-Target"):
                    return f"{target.split('.')[1]} {'digest' if b'-md5' in body else 'lock'}"
                if b"GetCallerIdentity" in body:
                    return "POST identity"
                marks = {".tflock": "tflock", "tagging": "tags", "list-type": "list", "?acl": "acl"}
                return f"{self.command} {next((name for mark, name in marks.items() if mark in self.path), 'state')}"

            do_GET = do_PUT = do_POST = do_DELETE = do_HEAD = relay

            def log_message(self, *_: object) -> None:
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self.server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()
