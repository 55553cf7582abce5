"""Starts the HTTP server for `pcm serve` and `pcm up --serve`, and advises its operator."""

import gc
import logging
from importlib import import_module
from typing import TYPE_CHECKING

from pcm.cli.invocation import Invocation
from pcm.cli.output import Output
from pcm.domain.errors import InvalidInput, PcmError
from pcm.startup import collect_garbage_less_often, starting

if TYPE_CHECKING:
    from pcm.server.serving import HttpServer

DEFAULT_ADDRESS = "127.0.0.1"
DEFAULT_PORT = 8080


def require_address(option: str, address: str) -> None:
    """Refuse an empty address, with which a socket would listen on every interface."""
    if not address.strip():
        raise InvalidInput(f"{option}: expected an address, such as {DEFAULT_ADDRESS}")


def listen(pcm: Invocation, address: str, port: int, log_level: str) -> "HttpServer":
    """Take the port, and send the process's log to standard error from now on."""
    with starting():
        from pcm.server.runtime import Runtime
        from pcm.server.serving import HttpServer

        _set_up_log(pcm, log_level)
        # These would otherwise be imported on first use, which would delay the first caller.
        import_module("pcm.client.service_modules")
        if pcm.config.broker_url:
            import_module("kombu.transport.redis")
        collect_garbage_less_often()
        return HttpServer(Runtime(pcm.config), address, port)


def announce(pcm: Invocation, server: "HttpServer") -> None:
    pcm.output.note(f"the server is at {server.url}")
    if not (server.on_loopback or (pcm.config.api.public_url or "").startswith("https://")):
        pcm.output.note(
            "other hosts can reach this address, and the server speaks plain HTTP; put a proxy"
            " with TLS in front, and give its https:// address as api.public_url"
        )


def check_database(output: Output, server: "HttpServer") -> None:
    """Open the database before the first caller needs it, and say if nobody could call."""
    from pcm.services.identity import users

    try:
        has_users = bool(server.run(users.list_users))
    except PcmError as error:
        output.note(f"{error}; until that is mended, callers get the status 503")
        return
    # What opening the database has imported lives as long as the process. See `starting`.
    gc.freeze()
    if not has_users:
        output.note(
            "no user exists yet; with this configuration, run"
            " `pcm users add NAME --role operator` and then `pcm tokens create NAME`"
        )


def _set_up_log(pcm: Invocation, level: str) -> None:
    from pcm import log_format

    handler = logging.StreamHandler()
    formatter = log_format.JsonFormat() if log_format.wants_json() else log_format.TextFormat()
    handler.setFormatter(formatter)
    handler.setLevel(level.upper())
    pcm.stop_notices()
    logging.getLogger().addHandler(handler)
    # Libraries stay at the warning level, because their debug lines may contain credentials.
    logging.getLogger("pcm").setLevel(level.upper())
