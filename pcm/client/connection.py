"""Loads a client's settings, and opens its database and broker on first use."""

import getpass
import os
import threading
from pathlib import Path
from typing import Self

from pcm import arguments
from pcm.config import Config, load_config
from pcm.domain.errors import InvalidInput
from pcm.services.shared.context import Context


class Connection:
    def __init__(
        self,
        *,
        database_url: str | None = None,
        broker_url: str | None = None,
        config: str | Path | Config | None = None,
    ) -> None:
        if not isinstance(config, Config):
            config = load_config(config, database_url=database_url, broker_url=broker_url)
        elif database_url is not None or broker_url is not None:
            raise InvalidInput(
                "config: a loaded configuration has its own database_url and broker_url;"
                " to override them, give the file's path as config"
            )
        self._config = config
        self._opening = threading.Lock()
        self._opened: Context | None = None

    def close(self) -> None:
        """Close the connections to the database and the broker. The next call opens new ones.

        Returns None. Raises nothing, even if the client is closed already.
        """
        with self._opening:
            context, self._opened = self._opened, None
        if context:
            context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _context(self) -> Context:
        with self._opening:
            if self._opened is None:
                self._opened = Context.open(self._config, self._config.broker_url)
            return self._opened


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # Containers often run under an id that has no name.
        return f"uid{os.getuid()}"


def actor(by: str | None) -> str:
    """Return who a change is recorded under: `by`, or else the login name."""
    return arguments.optional_label("by", by) or login_name()


def current_folder() -> str | None:
    """Return the working directory, or None if it has been deleted or cannot be read."""
    try:
        return str(Path.cwd())
    except OSError:
        return None
