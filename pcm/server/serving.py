"""Runs the application on uvicorn, in a thread, so that its owner keeps the signals."""

import asyncio
import ipaddress
import os
import resource
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import Self, TypeVar

import uvicorn
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from pcm.domain.errors import PcmError, Refused, Unexpected
from pcm.server import replies
from pcm.server.app import create_app
from pcm.server.runtime import Runtime
from pcm.services.shared.context import Context

T = TypeVar("T")

_MAX_HEAD_BYTES = 64 * 2**10
_PUNCTUATION_BYTES = len(": \r\n")
# This is longer than a proxy keeps an idle connection, so the proxy is the one to close it.
_KEEP_ALIVE_SECONDS = 75
SHUTDOWN_SECONDS = 10
"""How long the requests that have begun may take once the server is told to stop."""
_BACKLOG = 2048


class HttpServer:
    """Takes its port when it is made, and serves for the length of a `with` block."""

    def __init__(self, runtime: Runtime, address: str, port: int) -> None:
        self._runtime = runtime
        self._socket = _listen(address, port)
        host = f"[{address}]" if ":" in address else address
        self.url = f"http://{host}:{self._socket.getsockname()[1]}"
        self.on_loopback = ipaddress.ip_address(self._socket.getsockname()[0]).is_loopback
        self._ended = threading.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._serve, name="pcm-http", daemon=True)
        self._uvicorn = uvicorn.Server(
            uvicorn.Config(
                _limiting_headers(create_app(runtime)),
                # httptools is faster, but it does not limit the size of headers, and it drops the
                # body of a request that offers HTTP/2, as Java's client does.
                http="h11",
                h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
                ws="none",
                lifespan="off",
                # A trusted proxy is recognised by its own address, which no header may replace.
                proxy_headers=False,
                server_header=False,
                access_log=False,
                log_config=None,
                backlog=_BACKLOG,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            )
        )

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def run(self, work: Callable[[Context], T]) -> T:
        """Call a service on the server's own connections, from another thread."""
        return asyncio.run_coroutine_threadsafe(self._runtime.run(work), self._loop).result()

    def link_to_flower(self, url: str | None) -> None:
        """Have the console link to Flower at this address, unless the configuration gives one."""
        self._runtime.flower_url = self._runtime.flower_url or url

    def wait_for_failure(self) -> PcmError:
        """Wait for the server to end by itself, which only a fault makes it do."""
        # In Python 3.11 and 3.12, a `join` that Ctrl-C interrupts marks the thread as ended.
        self._ended.wait()
        return Unexpected("the HTTP server ended; its log has the cause")

    def __enter__(self) -> Self:
        _allow_many_connections()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """End the streams and the waits, let other requests finish, and close the database."""
        self._loop.call_soon_threadsafe(self._runtime.closing.set)
        self._uvicorn.should_exit = True
        self._thread.join()
        self._loop.close()
        self._runtime.close()

    def _serve(self) -> None:
        try:
            with self._socket:
                self._loop.run_until_complete(self._uvicorn.serve([self._socket]))
        finally:
            self._ended.set()
        leftovers = asyncio.all_tasks(self._loop)
        for task in leftovers:
            task.cancel()
        if leftovers:
            self._loop.run_until_complete(asyncio.wait(leftovers))


def _limiting_headers(app: ASGIApp) -> ASGIApp:
    """Apply the limit to headers that are complete. h11 checks only while it waits for more."""
    message = f"The request line and headers are larger than {_MAX_HEAD_BYTES // 2**10} KiB."
    refuse = PlainTextResponse(message, HTTPStatus.BAD_REQUEST, replies.HEADERS)

    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        size = sum(len(name) + len(value) + _PUNCTUATION_BYTES for name, value in scope["headers"])
        size += len(scope["raw_path"]) + len(scope["query_string"])
        await (refuse if size > _MAX_HEAD_BYTES else app)(scope, receive, send)

    return limited


def _listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        number = getattr(error, "errno", None) or 0
        cause = os.strerror(number) if number > 0 else "that is not an address of this host"
        raise Refused(f"cannot listen on {address}, port {port}: {cause}") from None
    # Connections inherit this. Without it, a body would wait until its headers were acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_many_connections() -> None:
    """Raise the soft limit on open files, which is often 1,024, to the hard limit."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
