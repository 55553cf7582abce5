"""Decides whether a client uses a server, and keeps the login that `pcm login` saves."""

import ipaddress
import json
import os
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from pcm import arguments
from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.fields import as_line, split_url
from pcm.home import home_folder

_DIRECT_VARIABLES = ("PCM_CONFIG", "PCM_DATABASE_URL")


@dataclass(frozen=True)
class Server:
    """A server's address, and how to call it."""

    url: str
    token: str | None = field(default=None, repr=False)
    on_behalf_of: str | None = None

    @property
    def exposed(self) -> bool:
        """Whether a request to this address would leave the host unencrypted."""
        parts = split_url(self.url)
        try:
            is_loopback = ipaddress.ip_address(parts.hostname or "").is_loopback
        except ValueError:
            is_loopback = parts.hostname == "localhost"
        return parts.scheme == "http" and not is_loopback

    @classmethod
    def of(cls, url: object, token: object, on_behalf_of: object = None) -> "Server":
        """Check the values as somebody gave them, or raise `InvalidInput`."""
        user = None if on_behalf_of is None else arguments.exact_label("on_behalf_of", on_behalf_of)
        return cls(_checked_url(url), None if token is None else _checked_token(token), user)


def find_server(
    url: str | None = None, token: str | None = None, on_behalf_of: str | None = None
) -> Server | None:
    """Return the server that the arguments, the variables or the saved login name, in that order.

    A variable that names a configuration or a database outranks the saved login. A saved token is
    sent only to the server that it was saved for.
    """
    url = url if url is not None else os.environ.get("PCM_URL") or None
    if url is None and any(map(os.environ.get, _DIRECT_VARIABLES)):
        return None
    token = token if token is not None else os.environ.get("PCM_TOKEN") or None
    saved = saved_login() if url is None or token is None else None
    if url is None:
        return saved and Server.of(saved.url, token or saved.token, on_behalf_of)
    if saved and saved.url == _checked_url(url):
        token = saved.token
    return Server.of(url, token, on_behalf_of)


def login_file() -> Path:
    return home_folder() / "login.json"


def saved_login() -> Server | None:
    try:
        saved = json.loads(login_file().read_bytes())
        return Server.of(saved["url"], saved["token"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        # A home that cannot be entered has no login, and a direct client may need no home.
        if not os.path.lexists(login_file()):
            return None
        raise InvalidInput(f"cannot read {login_file()}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, InvalidInput):
        raise InvalidInput(f"{login_file()} is damaged; run `pcm login` or `pcm logout`") from None


def save_login(server: Server) -> None:
    """Replace the saved login. Only its owner can read the file."""
    path = login_file()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            json.dump({"url": server.url, "token": server.token}, file)
        Path(file.name).replace(path)
    except OSError as error:
        raise InvalidInput(f"cannot write {path}: {error.strerror}") from None


def forget_login() -> bool:
    """Delete the saved login, whatever is in it, and return whether there was one."""
    try:
        login_file().unlink()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise InvalidInput(f"cannot delete {login_file()}: {error.strerror}") from None
    return True


def _checked_url(value: object) -> str:
    # The text is not quoted in the error, because it may contain a password.
    problem = "url: expected an address such as https://pcm.example.org, with no login or query"
    try:
        parts = split_url(as_line(value))
    except ValueError:
        raise InvalidInput(problem, field="url") from None
    has_extras = parts.username is not None or parts.query or parts.fragment
    if parts.scheme not in ("http", "https") or not parts.hostname or has_extras:
        raise InvalidInput(problem, field="url")
    return parts.geturl().rstrip("/")


def _checked_token(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[!-~]{1,4096}", value.strip()):
        raise InvalidInput("token: expected one word, as `pcm tokens create` prints", field="token")
    return value.strip()
