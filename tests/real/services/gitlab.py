"""The `http` backend as GitLab serves it."""

import json
import ssl

from sandbox import Sandbox, backend_block

from .server import Json, Reply, Request, as_json, b64, md5
from .service import SECRET, Service

LOCK_FIELDS = {"ID", "Operation", "Info", "Who", "Version", "Created", "Path"}


class GitLab(Service):
    """`/NAME` is a state, and POST or DELETE on `/NAME/lock` locks or unlocks it."""

    workspaces = ["default"]

    def __init__(self, box: Sandbox, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(tls)
        self.authorization: str | None = "Basic " + b64(f"user:{SECRET}".encode())
        self.states: dict[str, bytes] = {}
        self.locks: dict[str, Json] = {}
        box.env |= {"TF_HTTP_USERNAME": "user", "TF_HTTP_PASSWORD": SECRET}

    def block(self, more: str = "") -> str:
        lock = f'lock_address = "{self.url}/app/lock"\nunlock_address = "{self.url}/app/lock"\n'
        methods = 'lock_method = "POST"\nunlock_method = "DELETE"\n'
        return backend_block("http", f'address = "{self.url}/app"\n{lock}{methods}{more}')

    def put(self, data: bytes, workspace: str | None = None) -> None:
        self.states["/app"] = data

    def get(self, workspace: str | None = None) -> bytes:
        return self.states["/app"]

    def is_locked(self) -> bool:
        return "/app" in self.locks

    def break_lock(self) -> None:
        self.locks.clear()

    def is_write(self, request: Request) -> bool:
        return (request.method, request.path) == ("POST", "/app")

    def answer(self, request: Request) -> Reply:
        if request.headers.get("authorization") != self.authorization:
            return Reply(401)
        if request.body and request.headers.get("content-md5") not in (None, b64(md5(request.body))):
            return Reply(400)
        name = request.path.removesuffix("/lock")
        held = self.locks.get(name)
        match request.method, request.path.endswith("/lock"):
            case ("POST" | "LOCK", True):
                if held:
                    return as_json(409, held)
                if LOCK_FIELDS - json.loads(request.body).keys():
                    return Reply(400)
                self.locks[name] = json.loads(request.body)
            case ("DELETE" | "UNLOCK", True):
                # Terraform's force-unlock sends no body.
                if request.body and json.loads(request.body)["ID"] != (held or {}).get("ID"):
                    return as_json(409, held)
                self.locks.pop(name, None)
            case ("GET", False):
                return Reply(200, self.states[name]) if name in self.states else Reply(404)
            case ("POST", False):
                if request.query.get("ID") != (held["ID"] if held else None):
                    return as_json(409, held)
                if (
                    name in self.states
                    and json.loads(self.states[name])["serial"] == json.loads(request.body)["serial"]
                ):
                    return Reply(422)  # GitLab keeps one version for each serial
                self.states[name] = request.body
            case _:
                return Reply(405)
        return Reply(200)
