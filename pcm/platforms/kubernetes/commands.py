"""Runs a command in a pod, through the WebSocket of `pods/exec`.

Each message starts with a byte that names its stream. Version 5 of the protocol, which came with
Kubernetes 1.30, is the first in which a client can close the command's input.
"""

import select
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import quote, urlencode

import websocket
from pydantic import ValidationError

from pcm.platforms.errors import PlatformError
from pcm.platforms.kubernetes.api import Api
from pcm.platforms.kubernetes.objects import CONTAINER, Shape
from pcm.platforms.messages import Reply, Request, path

STALL_SECONDS = 600
"""How long a command may be silent or take no input, as when it searches a large folder."""

_PROTOCOL = "v5.channel.k8s.io"
_STDIN, _STDOUT, _STDERR, _STATUS, _CLOSE = (bytes([stream]) for stream in (0, 1, 2, 3, 255))
_MAX_KEPT_BYTES = 4096
# The library takes three times the CPU time to mask the same bytes in messages of 1 MiB.
_MESSAGE_BYTES = 64 * 1024


class _Ending(Shape):
    status: str
    message: str = ""


class Command:
    """A running command. It is written to and read from like a file, by one thread.

    Every method raises `PlatformError` if the connection breaks.
    """

    def __init__(self, api: Api, connection: websocket.WebSocket) -> None:
        self._api, self._connection = api, connection
        self._output = bytearray()
        self._errors = b""
        self._ending: _Ending | None = None

    def write(self, data: bytes) -> int:
        """Send input. Raise the command's error if it has answered before its input has ended."""
        while not self._ending and select.select([self._connection], [], [], 0)[0]:
            self._receive()
        if self._output or self._ending:
            self.finish()
            raise PlatformError("the helper pod did not read all that it was sent")
        with self._reporting():
            for start in range(0, len(data), _MESSAGE_BYTES):
                self._connection.send_binary(_STDIN + data[start : start + _MESSAGE_BYTES])
        return len(data)

    def read(self, size: int, /) -> bytes:
        """Return output. At its end, raise the command's error if it failed."""
        while not (self._output or self._ending):
            self._receive()
        if not self._output:
            self._require_success()
        data = bytes(self._output[:size])
        del self._output[:size]
        return data

    def finish(self) -> bytes:
        """Close the input, wait for the command to succeed, and return the end of its output."""
        if not self._ending:
            with self._reporting():
                self._connection.send_binary(_CLOSE + _STDIN)
        while not self._ending:
            self._receive()
            del self._output[:-_MAX_KEPT_BYTES]
        self._require_success()
        return bytes(self._output)

    def _receive(self) -> None:
        with self._reporting():
            opcode, message = self._connection.recv_data(control_frame=True)
            if opcode == websocket.ABNF.OPCODE_CLOSE:
                raise ConnectionError
            stream = message[:1] if opcode == websocket.ABNF.OPCODE_BINARY else None
            if stream == _STDOUT:
                self._output += memoryview(message)[1:]
            elif stream == _STDERR:
                self._errors = (self._errors + message[1:])[:_MAX_KEPT_BYTES]
            elif stream == _STATUS and message[1:]:
                self._ending = _Ending.model_validate_json(message[1:])

    def _require_success(self) -> None:
        assert self._ending
        if self._ending.status != "Success":
            why = self._errors.decode(errors="replace").strip() or self._ending.message
            raise PlatformError(f"the helper pod failed: {self._api.clean(why)}")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (websocket.WebSocketTimeoutException, TimeoutError):
            raise PlatformError(f"the helper pod was silent for {STALL_SECONDS}s") from None
        except (websocket.WebSocketException, OSError, ValidationError):
            raise PlatformError("the connection to the helper pod broke off") from None


@contextmanager
def running(api: Api, namespace: str, pod: str, command: Sequence[str]) -> Iterator[Command]:
    """Start the command in the pod's own container, and disconnect when the block ends.

    Raises `Forbidden` if the account may not do that.
    """
    query = {"container": CONTAINER, "stdin": "true", "stdout": "true", "stderr": "true"}
    arguments = urlencode({**query, "command": command}, doseq=True, quote_via=quote)
    route = path("/api/v1/namespaces/{}/pods/{}/exec", namespace, pod)
    opened, prepared = api.open_socket(Request("GET", f"{route}?{arguments}"))
    try:
        headers = {key: text for key, text in prepared.headers.items() if key == "Authorization"}
        connection = _upgrade(api, opened, Request("GET", route), prepared.url, headers)
        connection.settimeout(STALL_SECONDS)
        yield Command(api, connection)
    finally:
        opened.close()


def _upgrade(
    api: Api, opened: socket.socket, request: Request, url: str, headers: dict[str, str]
) -> websocket.WebSocket:
    connection = websocket.WebSocket(skip_utf8_validation=True)
    try:
        connection.connect(  # type: ignore[no-untyped-call]
            url.replace("http", "ws", 1),
            socket=opened,
            header=headers,
            subprotocols=[_PROTOCOL],
            suppress_origin=True,
            redirect_limit=0,
        )
    except websocket.WebSocketBadStatusException as error:
        reply = Reply(request, error.status_code, {}, error.resp_body or b"")
        raise api.exec_refusal(reply) from None
    except (websocket.WebSocketException, OSError):
        raise PlatformError("the API server did not open a WebSocket to the helper pod") from None
    return connection
