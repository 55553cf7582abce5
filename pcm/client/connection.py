"""Finds a client's server or settings, and opens its connections on first use.

A client of a server needs no database driver, so the services are imported only when one is called.
"""

import getpass
import os
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from pcm import arguments
from pcm.client import logins
from pcm.domain.errors import InvalidInput
from pcm.domain.paging import MAX_PAGE_SIZE, Page
from pcm.services.shared.waiting import Waiting, block_on

if TYPE_CHECKING:
    from pcm.client import service_modules as services
    from pcm.client.remote import Remote
    from pcm.config import Config
    from pcm.services.shared.context import Context
else:

    class _ImportedOnFirstUse:
        def __getattr__(self, name: str) -> object:
            module = getattr(import_module("pcm.client.service_modules"), name)
            setattr(self, name, module)
            return module

    services = _ImportedOnFirstUse()

__all__ = ["Connection", "collect", "current_folder", "login_name", "services"]

T = TypeVar("T")


class Connection:
    def __init__(
        self,
        *,
        database_url: str | None = None,
        broker_url: str | None = None,
        config: "str | Path | Config | None" = None,
        url: str | None = None,
        token: str | None = None,
        on_behalf_of: str | None = None,
    ) -> None:
        is_direct = (database_url, broker_url, config) != (None, None, None)
        server = None if is_direct else logins.find_server(url, token, on_behalf_of)
        if server is None and (url, token, on_behalf_of) != (None, None, None):
            raise InvalidInput(
                "url: give either a server's url, with token and on_behalf_of,"
                " or config, database_url and broker_url"
            )
        self._opening = threading.Lock()
        self._opened: Context | None = None
        self._remote: Remote | None = None
        if server:
            from pcm.client import remote

            self._remote = remote.Remote(server)
        else:
            self._config = _load(config, database_url, broker_url)

    def close(self) -> None:
        """Close the client's connections. The next call opens new ones.

        Returns None. Raises nothing, even if the client is closed already.
        """
        if self._remote:
            self._remote.close()
        with self._opening:
            context, self._opened = self._opened, None
        if context:
            context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _context(self) -> "Context":
        with self._opening:
            if self._opened is None:
                from pcm.services.shared.context import Context

                self._opened = Context.open(self._config, self._config.broker_url)
            return self._opened

    def _actor(self, by: str | None) -> str:
        """Return who a change is recorded under: `by`, or else the login name."""
        return arguments.optional_label("by", by) or login_name()

    def _user(self, user: str | None) -> str:
        """Return whose things a call is about: `user`, or else the caller."""
        named = arguments.optional_label("user", user)
        return named or self._context.principal.user or login_name()

    def _wait_for(self, waiting: Waiting[T]) -> T:
        """Return the result of a service that waits. An operation calls this last of all."""
        return block_on(waiting)


def collect(
    read_page: Callable[[int, str | None], Page[T]], limit: int | None, cursor: str | None = None
) -> list[T]:
    """Return the first `limit` items of a list, or all. `read_page` takes a size and a cursor."""
    limit = None if limit is None else arguments.count("limit", limit)
    items: list[T] = []
    while True:
        wanted = MAX_PAGE_SIZE if limit is None else min(limit - len(items), MAX_PAGE_SIZE)
        # Even a limit of 0 reads a page, so that a bad argument or an outage is reported.
        page = read_page(max(wanted, 1), cursor)
        items += page.items[:wanted]
        if (cursor := page.next) is None or len(items) == limit:
            return items


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # Containers often run under an id that has no name.
        return f"uid{os.getuid()}"


def current_folder() -> str | None:
    """Return the working directory, or None if it has been deleted or cannot be read."""
    try:
        return str(Path.cwd())
    except OSError:
        return None


def _load(
    config: "str | Path | Config | None", database_url: str | None, broker_url: str | None
) -> "Config":
    from pcm.config import Config, load_config

    if not isinstance(config, Config):
        return load_config(config, database_url=database_url, broker_url=broker_url)
    if database_url is not None or broker_url is not None:
        raise InvalidInput(
            "config: a loaded configuration has its own database_url and broker_url;"
            " to override them, give the file's path as config"
        )
    return config
