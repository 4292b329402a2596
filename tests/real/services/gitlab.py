"""The `http` backend as GitLab serves it."""

import json
import re
import ssl

from sandbox import Sandbox, backend_block

from .server import Json, Reply, Request, as_json, b64, md5
from .service import SECRET, Service

STATE = "/api/v4/projects/7/terraform/state/app"
NO_STATE = {"message": "404 Not found"}
LOCK_FIELDS = {"ID", "Operation", "Info", "Who", "Version", "Created", "Path"}


class GitLab(Service):
    """`/NAME` is a state, and POST or DELETE on `/NAME/lock` locks or unlocks it."""

    workspaces = ["default"]

    def __init__(self, box: Sandbox, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(tls)
        self.authorization: str | None = "Basic " + b64(f"user:{SECRET}".encode())
        self.states: dict[str, bytes] = {}
        self.locks: dict[str, Json] = {}
        # Those of the first state that have been replaced, by their serial.
        self.versions: dict[int, bytes] = {}
        # An older GitLab has no `versions` in GraphQL.
        self.lists_versions = True
        self.shows_project = True
        box.env |= {"TF_HTTP_USERNAME": "user", "TF_HTTP_PASSWORD": SECRET}

    def block(self, more: str = "") -> str:
        lock = f'lock_address = "{self.url}{STATE}/lock"\nunlock_address = "{self.url}{STATE}/lock"\n'
        methods = 'lock_method = "POST"\nunlock_method = "DELETE"\n'
        return backend_block("http", f'address = "{self.url}{STATE}"\n{lock}{methods}{more}')

    def put(self, data: bytes, workspace: str | None = None) -> None:
        serial = re.search(rb'"serial": *(\d+)', data)
        self.versions = {number: old for number, old in self.versions.items() if serial and number < int(serial[1])}
        self.states[STATE] = data

    def delete(self) -> None:
        del self.states[STATE]
        self.versions.clear()

    def keep_version(self) -> None:
        self.versions = self.all_versions()

    def all_versions(self) -> dict[int, bytes]:
        serial = re.search(rb'"serial": *(\d+)', self.states.get(STATE, b""))
        return self.versions | ({int(serial[1]): self.states[STATE]} if serial else {})

    def graphql(self, request: Request) -> Reply:
        query = json.loads(request.body)["query"]
        is_ours = "gid://gitlab/Project/7" in query and 'terraformState(name: "app")' in query
        if request.headers.get("authorization") != f"Bearer {SECRET}" or not (is_ours and self.lists_versions):
            return as_json(200, {"errors": [{"message": "Field 'versions' doesn't exist on type 'TerraformState'"}]})
        nodes = [
            {"serial": serial, "createdAt": f"2026-01-01T00:{serial % 60:02}:00Z"} for serial in self.all_versions()
        ]
        return as_json(200, {"data": {"projects": {"nodes": [{"terraformState": {"versions": {"nodes": nodes}}}]}}})

    def get(self, workspace: str | None = None) -> bytes:
        return self.states[STATE]

    def is_locked(self) -> bool:
        return STATE in self.locks

    def break_lock(self) -> None:
        self.locks.clear()

    def is_write(self, request: Request) -> bool:
        return (request.method, request.path) == ("POST", STATE)

    def answer(self, request: Request) -> Reply:
        if request.path == "/api/graphql":
            return self.graphql(request)
        if request.headers.get("authorization") != self.authorization:
            return Reply(401)
        if not self.shows_project:
            return as_json(404, {"message": "404 Project Not Found"})
        if serial := request.path.partition("/versions/")[2]:
            version = self.all_versions().get(int(serial))
            return Reply(200, version) if version else Reply(404)
        if request.body and request.headers.get("content-md5") not in (None, b64(md5(request.body))):
            return Reply(400)
        name = request.path.removesuffix("/lock")
        held = self.locks.get(name)
        match request.method, request.path.endswith("/lock"):
            case ("POST" | "LOCK", True):
                if held:
                    # GitLab keeps three fields of a lock, and takes the others from this request.
                    kept = {name: held.get(name, "") for name in ("ID", "Who", "Created")}
                    return as_json(409, json.loads(request.body) | kept)
                if LOCK_FIELDS - json.loads(request.body).keys():
                    return Reply(400)
                self.locks[name] = json.loads(request.body)
            case ("DELETE" | "UNLOCK", True):
                # Terraform's force-unlock sends no body.
                if request.body and json.loads(request.body)["ID"] != (held or {}).get("ID"):
                    return as_json(409, held)
                self.locks.pop(name, None)
            case ("GET", False):
                return Reply(200, self.states[name]) if name in self.states else as_json(404, NO_STATE)
            case ("POST", False):
                if request.query.get("ID") != (held["ID"] if held else None):
                    return as_json(409, held)
                if json.loads(request.body)["serial"] in self.all_versions():
                    return Reply(422)  # GitLab keeps one version for each serial
                self.keep_version()
                self.states[name] = request.body
            case _:
                return Reply(405)
        return Reply(200)
