"""A read-only bucket and an empty table that answer after 20 ms. moto's own work would hide that delay."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class SlowS3:
    def __init__(self, count: int, state: bytes) -> None:
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def answer(self, status: int, body: bytes) -> None:
                time.sleep(0.02)
                self.wfile.write(f"HTTP/1.1 {status} -\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)

            def do_POST(self) -> None:
                self.rfile.read(int(self.headers["Content-Length"]))
                self.answer(200, b"{}")

            def do_GET(self) -> None:
                url = urlsplit(self.path)
                if url.path.endswith(".tflock"):
                    return self.answer(404, b"<Error><Code>NoSuchKey</Code></Error>")
                if url.path.endswith(".tfstate"):
                    return self.answer(200, state)
                start = int(parse_qs(url.query).get("continuation-token", ["0"])[0])
                end = min(start + 1000, count)
                page = [
                    f"<Contents><Key>{n}.tfstate</Key><Size>{len(state)}</Size></Contents>" for n in range(start, end)
                ]
                if end < count:
                    page.append(f"<IsTruncated>true</IsTruncated><NextContinuationToken>{end}</NextContinuationToken>")
                self.answer(200, f"<ListBucketResult>{''.join(page)}</ListBucketResult>".encode())

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self.server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()
