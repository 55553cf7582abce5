"""The job history of an earlier system."""

from collections.abc import Callable, Iterable
from datetime import tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pcm import arguments, files
from pcm.client.connection import Connection, actor
from pcm.domain.catalogue.imported_jobs import BackfillReport, ImportReport
from pcm.domain.errors import InvalidInput
from pcm.domain.parsing import tabular
from pcm.domain.parsing.datetimes import DateOrder
from pcm.domain.parsing.field_errors import quoted
from pcm.services.catalogue import backfill_requests, imported_jobs


class Past(Connection):
    def import_jobs(
        self,
        path: str | Path,
        *,
        timezone: str | None = None,
        dates: str | None = None,
        encoding: str | None = None,
        by: str | None = None,
    ) -> ImportReport:
        """Import all the ended jobs in a CSV or JSON Lines file, or none. It is safe to repeat."""
        zone = _zone(arguments.optional_label("timezone", timezone) or self._config.timezone)
        order = None if dates is None else arguments.member("dates", dates, DateOrder)
        data, source = files.read_source(path, tabular.MAX_BYTES)
        return imported_jobs.import_jobs(
            self._context,
            data,
            source,
            actor(by),
            zone=zone,
            dates=order,
            encoding=arguments.optional_label("encoding", encoding),
        )

    def backfill(
        self,
        job_ids: Iterable[str] | None = None,
        *,
        offline: bool = False,
        timeout: float | None = None,
        watch: Callable[[BackfillReport], None] | None = None,
    ) -> BackfillReport:
        """Give imported jobs (by default, all) a snapshot of their spec, and wait for that.

        `offline` asks no platform and needs no worker. `watch` is told of the progress.
        """
        return backfill_requests.request(
            self._context,
            None if job_ids is None else arguments.job_ids(job_ids),
            offline=offline,
            timeout=arguments.seconds("timeout", timeout),
            watch=watch,
        )


def _zone(name: str | None) -> tzinfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        cause = "is not a time zone such as Asia/Shanghai"
        raise InvalidInput(f"timezone: {quoted(name or '')} {cause}") from None
