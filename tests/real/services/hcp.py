"""HCP Terraform, for the `remote` backend and the `cloud` block."""

import base64
import json
import re
from dataclasses import dataclass, field

from sandbox import Sandbox

from .server import Json, Pki, Reply, Request, as_json, md5
from .service import SECRET, Service


@dataclass
class HcpWorkspace:
    name: str
    tags: list[str] = field(default_factory=list)
    terraform_version: str = "latest"
    execution_mode: str = "local"
    locked: bool = False
    reason: str | None = None
    may_read: bool = True
    versions: list[bytes] = field(default_factory=list)
    pending: Json | None = None


class Hcp(Service):
    """The part of the HCP Terraform API that `remote` and `cloud` use when they run locally.

    The checks on a new state version are a best guess from the published API, not from a real server.
    """

    def __init__(self, box: Sandbox, pki: Pki, kind: str) -> None:
        super().__init__(pki.server())
        self.kind, self.token = kind, SECRET
        self.names = ["app-one", "app-two"]
        self.workspaces = self.names if kind == "cloud" else [name.removeprefix("app-") for name in self.names]
        self.stored = {name: HcpWorkspace(name, ["app"]) for name in self.names}
        # The search by name finds this one too.
        self.stored["other-app-one"] = HcpWorkspace("other-app-one", versions=[b"damaged"])
        self.first = self.stored["app-one"]

        box.env["SSL_CERT_FILE"] = str(pki.ca)
        with (box.home / "cli.tfrc").open("a") as settings:
            settings.write(f'credentials "{self.host}" {{\n  token = "{SECRET}"\n}}\n')

    def block(self, more: str = "") -> str:
        opening = "cloud" if self.kind == "cloud" else 'backend "remote"'
        choice = more or ('tags = ["app"]' if self.kind == "cloud" else 'prefix = "app-"')
        place = f'hostname = "{self.host}"\norganization = "org"'
        return f"terraform {{\n{opening} {{\n{place}\nworkspaces {{\n{choice}\n}}\n}}\n}}\n"

    def named(self, workspace: str | None) -> HcpWorkspace:
        return self.stored["app-" + (workspace or "one").removeprefix("app-")]

    def put(self, data: bytes, workspace: str | None = None) -> None:
        self.named(workspace).versions.append(data)

    def get(self, workspace: str | None = None) -> bytes:
        return self.named(workspace).versions[-1]

    def delete(self) -> None:
        self.first.versions.clear()

    def start_again(self, data: bytes, kept: str) -> None:
        self.first.versions[int(kept.partition(".")[2]) :] = [data]

    def is_locked(self) -> bool:
        return self.first.locked

    def break_lock(self) -> None:
        self.first.locked, self.first.reason = False, None

    def is_write(self, request: Request) -> bool:
        return request.method == "POST" and request.path.endswith("/state-versions")

    @staticmethod
    def data(status: int, data: object, **more: object) -> Reply:
        return as_json(status, {"data": data, **more}, "application/vnd.api+json")

    @staticmethod
    def error(status: int, title: str) -> Reply:
        return as_json(status, {"errors": [{"status": str(status), "title": title}]}, "application/vnd.api+json")

    @staticmethod
    def describe(workspace: HcpWorkspace) -> Json:
        attributes: Json = {"name": workspace.name, "locked": workspace.locked, "tag-names": workspace.tags}
        attributes["terraform-version"] = workspace.terraform_version
        attributes["execution-mode"] = workspace.execution_mode
        attributes["locked-reason"] = workspace.reason
        attributes["permissions"] = {"can-read-state-versions": workspace.may_read, "can-queue-run": True}
        attributes["operations"] = workspace.execution_mode != "local"
        return {"type": "workspaces", "id": f"ws-{workspace.name}", "attributes": attributes}

    def describe_version(self, workspace: HcpWorkspace, number: int) -> Json:
        """They count from 1."""
        name = f"{workspace.name}.{number}"
        url = f"{self.url}/blob/{name}"
        attributes: Json = {"hosted-state-download-url": url, "hosted-state-upload-url": url}
        attributes["hosted-json-state-upload-url"] = f"{self.url}/json"
        attributes["created-at"] = f"2026-01-01T00:{number % 60:02}:00.000Z"
        if serial := re.search(rb'"serial": *(\d+)', b"".join(workspace.versions[number - 1 : number])):
            attributes["serial"] = int(serial[1])
        return {"type": "state-versions", "id": f"sv-{name}", "attributes": attributes}

    def version(self, status: int, workspace: HcpWorkspace) -> Reply:
        return self.data(status, self.describe_version(workspace, len(workspace.versions)))

    def page(self, items: list[Json], query: dict[str, str]) -> Reply:
        """One on each page, so that paging is always exercised."""
        page, pages = int(query.get("page[number]", 1)), max(len(items), 1)
        pagination = {"current-page": page, "total-pages": pages, "next-page": page + 1 if page < pages else None}
        return self.data(200, items[page - 1 : page], meta={"pagination": pagination})

    def answer(self, request: Request) -> Reply:
        if request.path == "/.well-known/terraform.json":
            return as_json(200, {"tfe.v2" if self.kind == "cloud" else "tfe.v2.1": "/api/v2/"})
        route = request.path.removeprefix("/api/v2").strip("/").split("/")
        is_upload = request.method == "PUT"  # upload links carry their own authority
        if not is_upload and request.headers.get("authorization") != f"Bearer {self.token}":
            return self.error(401, "unauthorized")
        match request.method, route:
            case _, ["ping"]:
                return Reply(204, headers={"TFP-API-Version": "2.6"})
            case "GET", ["organizations", _, "entitlement-set"]:
                attributes = {"operations": True, "state-storage": True}
                return self.data(200, {"type": "entitlement-sets", "id": "org-1", "attributes": attributes})
            case "GET", ["organizations", _, "workspaces"]:
                return self.listing(request.query)
            case "GET", ["organizations", _, "projects"]:
                return self.data(200, [{"type": "projects", "id": "prj-1", "attributes": {"name": "web"}}])
            case "POST", ["organizations", _, "workspaces"]:
                sent = json.loads(request.body)["data"]
                tags = [t["attributes"]["name"] for t in sent.get("relationships", {}).get("tags", {}).get("data", [])]
                created = self.stored[sent["attributes"]["name"]] = HcpWorkspace(sent["attributes"]["name"], tags)
                return self.data(201, self.describe(created))
            case "GET", ["organizations", _, "workspaces", name] if name in self.stored:
                return self.data(200, self.describe(self.stored[name]))
            case _, ["workspaces", key, *rest] if key[3:] in self.stored:
                return self.workspace(self.stored[key[3:]], "/".join(rest), request)
            case "GET", ["state-versions"] if request.query.get("filter[organization][name]") == "org":
                workspace = self.stored[request.query["filter[workspace][name]"]]
                numbers = range(len(workspace.versions), 0, -1)
                return self.page([self.describe_version(workspace, number) for number in numbers], request.query)
            case "GET", ["state-versions", key] if key[3:].partition(".")[0] in self.stored:
                name, number = key[3:].split(".")
                return self.data(200, self.describe_version(self.stored[name], int(number)))
            case "GET", ["blob", key]:
                name, number = key.split(".")
                return Reply(200, self.stored[name].versions[int(number) - 1])
            case "PUT", ["blob", key]:
                return self.store(self.stored[key.partition(".")[0]], request.body) or Reply(200)
            case "PUT", ["json"]:
                return Reply(200)
        return self.error(404, "not found")

    def listing(self, query: dict[str, str]) -> Reply:
        tags = set(filter(None, query.get("search[tags]", "").split(",")))
        found = [w for w in self.stored.values() if query.get("search[name]", "") in w.name and tags <= set(w.tags)]
        return self.page([self.describe(workspace) for workspace in found], query)

    def workspace(self, workspace: HcpWorkspace, action: str, request: Request) -> Reply:
        match action:
            case "" | "actions/lock" | "actions/unlock" | "actions/force-unlock":
                if action and workspace.locked == (action == "actions/lock"):
                    return self.error(409, "conflict")
                if action:
                    workspace.locked = action == "actions/lock"
                    workspace.reason = json.loads(request.body).get("reason") if workspace.locked else None
                return self.data(200, self.describe(workspace))
            case "current-state-version" if workspace.versions and workspace.may_read:
                return self.version(200, workspace)
            case "all-vars" | "vars":
                return self.data(200, [], meta={"pagination": {"current-page": 1, "total-pages": 1}})
            case "state-versions":
                sent = json.loads(request.body)["data"]["attributes"]
                if not workspace.locked:
                    return self.error(409, "the workspace must be locked")
                if workspace.versions and not sent.get("force"):
                    current = json.loads(workspace.versions[-1])
                    same = sent["md5"] == md5(workspace.versions[-1]).hex()
                    if sent.get("lineage", current["lineage"]) != current["lineage"]:
                        return self.error(409, "the lineage differs")
                    if sent["serial"] <= current["serial"] and not same:
                        return self.error(409, "the serial is not greater")
                workspace.pending = sent
                failure = self.store(workspace, base64.b64decode(sent["state"])) if sent.get("state") else None
                return failure or self.version(201, workspace)
        return self.error(404, "not found")

    def store(self, workspace: HcpWorkspace, data: bytes) -> Reply | None:
        pending, workspace.pending = workspace.pending, None
        if not pending or pending["md5"] != md5(data).hex():
            return self.error(412, "the MD5 differs")
        workspace.versions.append(data)
        return None
