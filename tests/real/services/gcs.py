"""Google Cloud Storage, and the endpoints that hand out its tokens."""

import email.parser
import itertools
import json
import re
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote

from sandbox import Sandbox, backend_block

from .server import Json, Pki, Reply, Request, as_json, b64, md5
from .service import SECRET, Service


@dataclass
class GcsObject:
    data: bytes
    resource: Json
    key_hash: str | None


class Gcs(Service):
    """Cloud Storage with generation preconditions, customer keys and pages of two names.

    Go's client uploads up to 16 MiB in one multipart request; resumable uploads are not served.
    """

    def __init__(self, box: Sandbox, pki: Pki) -> None:
        super().__init__()
        self.pki = pki
        # With None, any will do.
        self.token: str | None = SECRET
        self.endpoint = f"{self.url}/storage/v1/"
        box.env["GOOGLE_OAUTH_ACCESS_TOKEN"] = SECRET
        self.objects: dict[tuple[str, str], GcsObject] = {}
        # Those that were replaced or deleted, as a bucket with versioning keeps them.
        self.noncurrent: list[GcsObject] = []
        self.generations = itertools.count(1_700_000_000_000_001)

    def block(self, more: str = "") -> str:
        return backend_block(
            "gcs", f'bucket = "states"\nprefix = "/my app"\nstorage_custom_endpoint = "{self.endpoint}"\n{more}'
        )

    def put(self, data: bytes, workspace: str | None = None) -> None:
        self.store("states", f"my app/{workspace or 'default'}.tfstate", data, {})

    def get(self, workspace: str | None = None) -> bytes:
        return self.objects["states", f"my app/{workspace or 'default'}.tfstate"].data

    def delete(self) -> None:
        self.retire(("states", "my app/default.tfstate"))

    def start_again(self, data: bytes, kept: str) -> None:
        self.put(data)
        self.noncurrent = [old for old in self.noncurrent if old.resource["generation"] == kept]

    def retire(self, place: tuple[str, str]) -> None:
        if old := self.objects.pop(place, None):
            old.resource["timeDeleted"] = datetime.now(UTC).isoformat()
            self.noncurrent.append(old)

    def is_locked(self) -> bool:
        return ("states", "my app/default.tflock") in self.objects

    def break_lock(self) -> None:
        del self.objects["states", "my app/default.tflock"]

    def is_write(self, request: Request) -> bool:
        return request.method == "POST" and b'"resources"' in request.body

    def impersonates(self, authority: str) -> ssl.SSLContext | None:
        return self.pki.server() if authority == "iamcredentials.googleapis.com:443" else None

    def store(self, bucket: str, name: str, data: bytes, extra: Json, key_hash: str | None = None) -> Json:
        resource = extra | {"kind": "storage#object", "bucket": bucket, "name": name, "size": str(len(data))}
        resource |= {"generation": str(next(self.generations)), "metageneration": "1", "md5Hash": b64(md5(data))}
        resource["timeCreated"] = datetime.now(UTC).isoformat()
        self.retire((bucket, name))
        self.objects[bucket, name] = GcsObject(data, resource, key_hash)
        return resource

    @staticmethod
    def error(status: int, reason: str) -> Reply:
        return as_json(status, {"error": {"code": status, "message": reason, "errors": [{"reason": reason}]}})

    def stale(self, bucket: str, name: str, query: dict[str, str]) -> bool:
        found = self.objects.get((bucket, name))
        generation = found.resource["generation"] if found else "0"
        return bool(query.get("ifGenerationMatch", generation) != generation)

    def answer(self, request: Request) -> Reply:
        if request.path.endswith("/token"):
            issued = {"issued_token_type": "urn:ietf:params:oauth:token-type:access_token"}
            reply = as_json(200, {"access_token": SECRET, "token_type": "Bearer", "expires_in": 3600} | issued)
            reply.headers["Metadata-Flavor"] = "Google"
            return reply
        if request.path.endswith(":generateAccessToken"):
            return as_json(200, {"accessToken": SECRET, "expireTime": "2999-01-01T00:00:00Z"})
        if self.token and request.headers.get("authorization") != f"Bearer {self.token}":
            return self.error(401, "required")
        query, key_hash = request.query, request.headers.get("x-goog-encryption-key-sha256")
        if found := re.fullmatch(r"/upload/storage/v1/b/([^/]+)/o", request.path):
            return self.upload(found[1], request, key_hash)
        if found := re.fullmatch(r"/storage/v1/b/([^/]+)/o", request.path):
            return self.listing(found[1], query)
        api = re.fullmatch(r"(?:/download)?/storage/v1/b/([^/]+)/o/(.+)", request.path)
        found = api or re.fullmatch(r"/([^/]+)/(.+)", request.path)  # Go downloads through the XML API
        place = (found[1], unquote(found[2])) if found else ("", "")
        older = (old for old in self.noncurrent if old.resource["generation"] == query.get("generation"))
        if not (stored := next(older, self.objects.get(place))):
            return self.error(404, "notFound")
        if self.stale(*place, query):
            return self.error(412, "conditionNotMet")
        if request.method == "DELETE":
            self.retire(place)
            return Reply(204)
        if api and query.get("alt") != "media":
            return as_json(200, stored.resource)
        if key_hash != stored.key_hash:
            return self.error(400, "resourceIsEncryptedWithCustomerEncryptionKey")
        return Reply(200, stored.data, {"x-goog-generation": stored.resource["generation"]})

    def upload(self, bucket: str, request: Request, key_hash: str | None) -> Reply:
        query, data = request.query, request.body
        extra: Json = {"contentType": request.headers.get("content-type")}
        if query.get("uploadType") == "multipart":
            head = email.parser.HeaderParser().parsestr(f"Content-Type: {extra['contentType']}")
            parts = (b"\r\n" + data).split(f"\r\n--{head.get_boundary()}".encode())[1:3]
            described, data = (part.split(b"\r\n\r\n", 1)[1] for part in parts)
            kind = re.match(rb"(?i)\s*content-type: *([^\r]+)", parts[1])
            extra = {"contentType": kind[1].decode() if kind else None} | json.loads(described)
        elif query.get("uploadType") != "media":
            return self.error(400, "only media and multipart uploads are served")
        if "kmsKeyName" in query:
            extra["kmsKeyName"] = query["kmsKeyName"] + "/cryptoKeyVersions/1"
        name = query.get("name") or extra["name"]
        if self.stale(bucket, name, query):
            return self.error(412, "conditionNotMet")
        if extra.get("md5Hash") not in (None, b64(md5(data))):
            return self.error(400, "invalid")
        return as_json(200, self.store(bucket, name, data, extra, key_hash))

    def listing(self, bucket: str, query: dict[str, str]) -> Reply:
        prefix, delimiter, start = query.get("prefix", ""), query.get("delimiter"), int(query.get("pageToken", 0))
        listed = [*(self.noncurrent if query.get("versions") == "true" else []), *self.objects.values()]
        items = [
            item
            for item in sorted((stored.resource for stored in listed), key=lambda item: item["name"])
            if item["bucket"] == bucket
            and item["name"].startswith(prefix)
            and not (delimiter and delimiter in item["name"][len(prefix) :])
        ]
        more = {"nextPageToken": str(start + 2)} if start + 2 < len(items) else {}
        return as_json(200, {"kind": "storage#objects", "items": items[start : start + 2]} | more)
