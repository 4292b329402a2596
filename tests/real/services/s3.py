"""moto, seen as the other services are."""

import http.client
import ssl

from aws import Moto, point_at
from sandbox import Sandbox, s3_backend_block

from .server import Pki, Reply, Request, md5
from .service import Service


def refusal(status: int, code: str) -> Reply:
    return Reply(status, f"<Error><Code>{code}</Code></Error>".encode())


class S3(Service):
    """A front to moto. As a proxy, it plays the hosts under `aws.test`."""

    def __init__(self, box: Sandbox, moto: Moto, bucket: str, pki: Pki, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(tls)
        self.moto, self.bucket, self.pki = moto, bucket, pki
        point_at(box, self.url)

    def block(self, more: str = "") -> str:
        return s3_backend_block(self.bucket, "app", f'dynamodb_table = "{self.bucket}"\n{more}')

    @staticmethod
    def key_of(workspace: str | None) -> str:
        return "app" if workspace in (None, "default") else f"env:/{workspace}/app"

    def put(self, data: bytes, workspace: str | None = None, **options: str) -> None:
        key = self.key_of(workspace)
        self.moto.s3.put_object(Bucket=self.bucket, Key=key, Body=data, **options)
        item = {"LockID": {"S": f"{self.bucket}/{key}-md5"}, "Digest": {"S": md5(data).hex()}}
        self.moto.dynamodb.put_item(TableName=self.bucket, Item=item)

    def get(self, workspace: str | None = None) -> bytes:
        return self.moto.s3.get_object(Bucket=self.bucket, Key=self.key_of(workspace))["Body"].read()

    def delete(self) -> None:
        self.moto.s3.delete_object(Bucket=self.bucket, Key="app")

    def start_again(self, data: bytes, kept: str) -> None:
        for version in self.moto.s3.list_object_versions(Bucket=self.bucket)["Versions"]:
            if version["VersionId"] != kept:
                self.moto.s3.delete_object(Bucket=self.bucket, Key=version["Key"], VersionId=version["VersionId"])
        self.put(data)

    def is_locked(self) -> bool:
        return "Item" in self.moto.dynamodb.get_item(TableName=self.bucket, Key={"LockID": {"S": f"{self.bucket}/app"}})

    def break_lock(self) -> None:
        self.moto.dynamodb.delete_item(TableName=self.bucket, Key={"LockID": {"S": f"{self.bucket}/app"}})

    def is_write(self, request: Request) -> bool:
        return (request.method, request.path) == ("PUT", f"/{self.bucket}/app")

    def impersonates(self, authority: str) -> ssl.SSLContext | None:
        return self.pki.server() if authority.endswith(".aws.test:443") else None

    def answer(self, request: Request) -> Reply:
        dropped = ("transfer-encoding", "connection", "expect", "host")
        headers = {name: value for name, value in request.headers.items() if name not in dropped}
        connection = http.client.HTTPConnection("127.0.0.1", self.moto.port)
        try:
            target = request.target.removeprefix(f"http://{request.headers['host']}")
            connection.request(request.method, target, request.body, headers)
            response = connection.getresponse()
            kept = {name: value for name, value in response.getheaders() if name.lower() not in dropped}
            return Reply(response.status, response.read(), kept)
        finally:
            connection.close()
