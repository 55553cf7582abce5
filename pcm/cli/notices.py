"""Prints on standard error what PCM logs about the server, the database and the broker.

The client only logs these, because it must not write to a host program's terminal unasked.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from pcm.cli.output import Output

_LOGGERS = (
    "pcm.broker",
    "pcm.client.downloading",
    "pcm.client.transport",
    "pcm.services.shared.upgrading",
    "pcm.store.postgres",
)


class _Notes(logging.Handler):
    def __init__(self, output: Output, config_path: Callable[[], str | None]) -> None:
        super().__init__(logging.INFO)
        self._output, self._config_path = output, config_path

    def emit(self, record: logging.LogRecord) -> None:
        from pcm.config import DEFAULT_FILE, implied_database

        created = getattr(record, "created_database", None)
        if created is None:
            self._output.note(record.getMessage())
        # A new database is a surprise only to somebody who has not configured one.
        elif (implied := implied_database(self._config_path())) and implied.resolve() == created:
            self._output.note(
                f"there is no {DEFAULT_FILE} here, so PCM created a private database at {implied};"
                " to use an existing installation, give --config or set PCM_CONFIG,"
                " or run `pcm login URL`"
            )


@contextmanager
def shown(output: Output, config_path: Callable[[], str | None]) -> Iterator[None]:
    """Print the notices that are logged during the block. `config_path` returns `--config`."""
    handler = _Notes(output, config_path)
    with ExitStack() as restore:
        for logger in map(logging.getLogger, _LOGGERS):
            restore.callback(logger.setLevel, logger.level)
            restore.callback(logger.removeHandler, handler)
            logger.setLevel(logging.INFO)
            logger.addHandler(handler)
        yield
