"""A keep-alive HTTP/1.1 server on loopback that can stop listening and keep its port."""

import re
import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException, parse_headers, responses
from io import BufferedReader

from pcm.emulators.messages import Refusal, Request, Response, error_page

HOST = "127.0.0.1"
BACKLOG = 4096
MAX_REQUEST_LINE = 8192
MAX_BODY = 16 * 2**20

_REQUEST_LINE = re.compile(rb"([A-Z]+) (/[^\s?]*)(?:\?(\S*))? HTTP/1\.([01])\r?\n")


class Server:
    """Serves each connection on its own thread, and closes it if `respond` returns None.

    `takes_chunks` says whether a request to a path may have a chunked body.
    """

    def __init__(
        self,
        port: int,
        respond: Callable[[Request], Response | None],
        takes_chunks: Callable[[str], bool] = lambda path: False,
    ) -> None:
        self._respond = respond
        self._takes_chunks = takes_chunks
        self._reservation = _reserve_port(port)
        self.port: int = self._reservation.getsockname()[1]
        self._listener_lock = threading.Lock()
        self._listener: _Listener | None = None
        self._lock = threading.Lock()
        self._connections: dict[socket.socket, threading.Thread] = {}

    def listen(self) -> None:
        with self._listener_lock:
            if self._listener is None:
                self._listener = _Listener(self.port, self._start_serving)

    def refuse(self) -> None:
        """Stop listening and cut the open connections."""
        with self._listener_lock:
            if self._listener is not None:
                self._listener.close()
                self._listener = None
            with self._lock:
                for connection in self._connections:
                    with suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Free the port, and wait for the calls of `respond` that are in progress."""
        self.refuse()
        self._reservation.close()
        with self._lock:
            threads = list(self._connections.values())
        for thread in threads:
            thread.join()

    def _start_serving(self, connection: socket.socket) -> None:
        thread = threading.Thread(
            target=self._serve, args=(connection,), name=f"emulator-{self.port}", daemon=True
        )
        with self._lock:
            self._connections = {c: t for c, t in self._connections.items() if t.is_alive()}
            self._connections[connection] = thread
            thread.start()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with suppress(OSError), connection.makefile("rb") as stream:
                connection.setblocking(True)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while self._serve_request(connection, stream):
                    pass
        finally:
            # Close under the lock, so that `refuse` never shuts down a reused descriptor.
            with self._lock:
                connection.close()

    def _serve_request(self, connection: socket.socket, stream: BufferedReader) -> bool:
        """Answer one request, and return whether the connection stays open."""
        try:
            request, keep_alive = _read_request(stream, self._takes_chunks)
        except EOFError:
            return False
        except Refusal as refusal:
            connection.sendall(
                _encode_head(refusal.response, keep_alive=False) + refusal.response.body
            )
            return False
        response = self._respond(request)
        if response is None:
            return False
        body = b"" if request.method == "HEAD" else response.body
        connection.sendall(_encode_head(response, keep_alive) + body)
        return keep_alive


class _Listener:
    def __init__(self, port: int, on_connection: Callable[[socket.socket], None]) -> None:
        self._socket = socket.create_server((HOST, port), backlog=BACKLOG, reuse_port=True)
        self._socket.setblocking(False)
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._thread = threading.Thread(
            target=self._accept, args=(on_connection,), name=f"emulator-{port}", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        self._wake_writer.send(b"!")
        self._thread.join()
        # A forked child may have a copy of the socket, which would go on listening after a close.
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        for each in (self._socket, self._wake_reader, self._wake_writer):
            each.close()

    def _accept(self, on_connection: Callable[[socket.socket], None]) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            selector.register(self._wake_reader, selectors.EVENT_READ)
            while all(key.fileobj is self._socket for key, _ in selector.select()):
                with suppress(BlockingIOError, ConnectionAbortedError):
                    on_connection(self._socket.accept()[0])


def _reserve_port(port: int) -> socket.socket:
    """Bind the port without listening, so connections are refused but nothing else can take it."""
    reservation = socket.socket()
    try:
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind((HOST, port))
        # Set this only after binding, so that binding fails if another emulator listens there.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    except BaseException:
        reservation.close()
        raise
    return reservation


def _read_request(
    stream: BufferedReader, takes_chunks: Callable[[str], bool]
) -> tuple[Request, bool]:
    """Return the next request, and whether the client wants the connection kept open."""
    line = stream.readline(MAX_REQUEST_LINE + 1)
    if not line:
        raise EOFError
    if len(line) > MAX_REQUEST_LINE:
        raise Refusal(error_page(414))
    match = _REQUEST_LINE.fullmatch(line)
    if match is None:
        raise Refusal(error_page(400))
    method, path, query, minor = (part.decode(errors="replace") for part in match.groups(b""))
    try:
        headers = parse_headers(stream)
    except HTTPException:
        raise Refusal(error_page(431)) from None
    if "Transfer-Encoding" not in headers:
        body = _read_body(stream, headers.get("Content-Length", "0").strip())
    elif takes_chunks(path):
        body = _read_chunks(stream)
    else:
        raise Refusal(error_page(411))
    keep_alive = minor == "1" and headers.get("Connection", "").lower() != "close"
    return Request(method, path, query, headers, body), keep_alive


def _read_body(stream: BufferedReader, length: str) -> bytes:
    if not re.fullmatch(r"[0-9]{1,18}", length):
        raise Refusal(error_page(400))
    if int(length) > MAX_BODY:
        raise Refusal(error_page(413))
    body = stream.read(int(length))
    if len(body) < int(length):
        raise EOFError
    return body


def _read_chunks(stream: BufferedReader) -> bytes:
    body = bytearray()
    while line := stream.readline(MAX_REQUEST_LINE):
        if not re.fullmatch(rb"[0-9A-Fa-f]{1,8}\r\n", line):
            raise Refusal(error_page(400))
        size = int(line, 16)
        if len(body) + size > MAX_BODY:
            raise Refusal(error_page(413))
        body += stream.read(size)
        stream.readline(MAX_REQUEST_LINE)
        if size == 0:
            return bytes(body)
    raise EOFError


def _encode_head(response: Response, keep_alive: bool) -> bytes:
    headers = {
        **response.headers,
        "Content-Length": len(response.body),
        "Connection": "keep-alive" if keep_alive else "close",
    }
    lines = [f"HTTP/1.1 {response.status} {responses.get(response.status, 'Error')}"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode("latin-1")
