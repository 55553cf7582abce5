"""Asks a server where people sign in to get a token."""

import json
from contextlib import closing

from pcm.client.logins import Server
from pcm.client.transport import Transport
from pcm.domain.errors import NotFound, Unauthorized


def sign_in_address(server: Server) -> str | None:
    """Return the address to open in a browser, or None if the server has no sign-in."""
    try:
        with closing(Transport(server)) as transport:
            _, body = transport.send("GET", "/auth/methods", {}, None, 0, is_change=False)
        address = json.loads(body)["oidc"]
    except (NotFound, Unauthorized, ValueError, KeyError, TypeError):
        return None
    return address if isinstance(address, str) else None
