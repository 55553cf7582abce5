"""The client's methods for importing the jobs that an earlier system ran."""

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


class ImportedJobs(Connection):
    def import_jobs(
        self,
        path: str | Path,
        *,
        timezone: str | None = None,
        dates: str | None = None,
        encoding: str | None = None,
        by: str | None = None,
    ) -> ImportReport:
        """Import all the jobs in a CSV or JSON Lines file or none, and return an `ImportReport`.

        The jobs are ones that an earlier system ran, and must have ended. Importing a file again
        adds only its new rows. `timezone` is for times with no offset, `dates` is `dmy` or `mdy`,
        and `encoding` is for a file that is not Unicode. The path `-` is standard input.

        Raises `InvalidInput` if the file cannot be read or a row is malformed, and `Refused` if a
        row differs from its stored job in a field that may not be corrected.
        """
        zone = _time_zone(arguments.optional_label("timezone", timezone) or self._config.timezone)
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
        """Find the spec that each imported job ran on, and then return a `BackfillReport`.

        Without `job_ids`, it covers all imported jobs. With `offline`, it calls no platform and
        needs no worker. `watch` is called with each interim report. A job whose spec cannot be
        found is not an error: the report lists it as unmatched.

        Raises `NotFound` if an id names no job, `Refused` if a job was not imported, and
        `WaitTimeout` after `timeout` seconds. The workers go on after a time-out.
        """
        return backfill_requests.request(
            self._context,
            None if job_ids is None else arguments.job_ids(job_ids),
            offline=offline,
            timeout=arguments.seconds("timeout", timeout),
            watch=watch,
        )


def _time_zone(name: str | None) -> tzinfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        cause = "is not a time zone such as Asia/Shanghai"
        raise InvalidInput(f"timezone: {quoted(name or '')} {cause}") from None
