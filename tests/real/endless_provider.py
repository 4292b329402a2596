"""A provider that answers the first gRPC call with a message that never ends. It keeps to HTTP/2's flow control."""

import socket
import struct

DATA, HEADERS, SETTINGS, WINDOW_UPDATE = 0, 1, 4, 8
END_HEADERS, INITIAL_WINDOW_SIZE = 4, 4
PREFACE_BYTES, CHUNK, STATUS_200 = 24, 16384, b"\x88"


def frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload


def serve(connection: socket.socket) -> None:
    reader = connection.makefile("rb")
    reader.read(PREFACE_BYTES)
    connection.sendall(frame(SETTINGS, 0, 0))
    # By stream. 0 stands for the connection.
    windows = {0: 65535, 1: 65535}
    is_answering = False

    while header := reader.read(9):
        kind, flags, stream = struct.unpack(">BBI", header[3:])
        payload = reader.read(int.from_bytes(header[:3]))
        if kind == SETTINGS and not flags:
            windows[1] = dict(struct.iter_unpack(">HI", payload)).get(INITIAL_WINDOW_SIZE, windows[1])
            connection.sendall(frame(SETTINGS, 1, 0))
        elif kind == WINDOW_UPDATE:
            windows[stream] += int.from_bytes(payload)
        elif kind == HEADERS:
            is_answering = True
            connection.sendall(frame(HEADERS, END_HEADERS, 1, STATUS_200))

        while is_answering and min(windows.values()) >= CHUNK:
            connection.sendall(frame(DATA, 0, 1, bytes(CHUNK)))
            windows = {stream: window - CHUNK for stream, window in windows.items()}


with socket.create_server(("127.0.0.1", 0)) as server:
    print(f"1|5|tcp|127.0.0.1:{server.getsockname()[1]}|grpc|", flush=True)
    serve(server.accept()[0])
