"""A SOCKS5 proxy that asks for a password, and leads every name to one port on loopback."""

import socket
import socketserver
import threading
from contextlib import suppress

from .service import SECRET


class Socks(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", 0), Relay)
        self.port = port
        self.names: list[str] = []
        self.url = f"socks5://ann:{SECRET}@127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


def copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


class Relay(socketserver.BaseRequestHandler):
    server: Socks

    def take(self, count: int) -> bytes:
        return self.request.recv(count, socket.MSG_WAITALL)

    def counted(self) -> bytes:
        return self.take(self.take(1)[0])

    def handle(self) -> None:
        self.take(1)
        self.counted()
        self.request.sendall(b"\x05\x02")

        self.take(1)
        if (self.counted(), self.counted()) != (b"ann", SECRET.encode()):
            return
        self.request.sendall(b"\x01\x00")

        # Only a name is taken, and no address.
        if self.take(4) != b"\x05\x01\x00\x03":
            return
        self.server.names.append(self.counted().decode())
        self.take(2)
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))

        with socket.create_connection(("127.0.0.1", self.server.port)) as upstream:
            threading.Thread(target=copy, args=(upstream, self.request), daemon=True).start()
            copy(self.request, upstream)
