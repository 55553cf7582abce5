"""A loopback HTTP server that answers with whatever bytes a test chooses, valid or not."""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Received:
    method: str
    target: str
    headers: Message
    body: bytes
    client_port: int

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


def reply(body=b"", status=200, headers=None):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    fields = {"Content-Length": len(data), **(headers or {})}
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"HTTP/1.1 {status} -\r\n{lines}\r\n".encode() + data


class ScriptedServer(ThreadingHTTPServer):
    """`answer(received)` gives bytes to send, or an iterable of them to send and then hang up."""

    daemon_threads = False
    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        self.answer = lambda received: reply({})
        self.received = []
        self.closing = threading.Event()
        self._connections = []
        self._thread = threading.Thread(target=self.serve_forever, args=(0.005,))

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self._thread.join()
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def server_bind(self):
        # HTTPServer's own would look the address up in DNS.
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def process_request(self, request, address):
        self._connections.append(request)
        super().process_request(request, address)

    def answer_in_turn(self, *answers):
        remaining = iter(answers)
        self.answer = lambda received: next(remaining)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        received = Received(self.command, self.path, self.headers, body, self.client_address[1])
        self.server.received.append(received)
        answer = self.server.answer(received)
        self.close_connection = not isinstance(answer, bytes)
        for piece in answer if self.close_connection else [answer]:
            self.wfile.write(piece)

    def do_PUT(self):
        self.do_GET()

    def do_POST(self):
        self.do_GET()
