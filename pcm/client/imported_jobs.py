"""The client's methods for importing the jobs that an earlier system ran."""

from collections.abc import Callable, Iterable
from datetime import tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pcm import arguments, files
from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.catalogue.imported_jobs import BackfillReport, ImportReport
from pcm.domain.errors import InvalidInput, WaitTimeout
from pcm.domain.parsing import tabular
from pcm.domain.parsing.datetimes import DateOrder
from pcm.domain.parsing.field_errors import quoted
from pcm.services.shared.waiting import poll_until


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
        data, source = files.read_source(path, tabular.MAX_BYTES)
        return self._import_jobs(data, source, timezone, dates, encoding, by=by)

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
        ids = None if job_ids is None else arguments.job_ids(job_ids)
        seconds = arguments.seconds("timeout", timeout)
        report = self._request_backfill(ids, offline)
        for number, _ in enumerate(poll_until(seconds)):
            report = self._backfill_report(ids) if number else report
            if watch:
                watch(report)
            if not report.waiting:
                return report
        why = f" ({report.obstacle})" if report.obstacle else ""
        raise WaitTimeout(
            f"{report.waiting} of {report.total} jobs still wait for the backfill{why}"
        )

    @operation("POST /v1/imports", body="data")
    def _import_jobs(
        self,
        data: bytes,
        source: str = "body",
        timezone: str | None = None,
        dates: str | None = None,
        encoding: str | None = None,
        *,
        by: str | None = None,
    ) -> ImportReport:
        """Import the ended jobs of an earlier system, all or none.

        The body is the CSV or JSON Lines file. `source` is only its name, for messages.
        """
        zone = _time_zone(arguments.optional_label("timezone", timezone))
        order = None if dates is None else arguments.member("dates", dates, DateOrder)
        return services.imported_jobs.import_jobs(
            self._context,
            data,
            source,
            self._actor(by),
            zone=zone,
            dates=order,
            encoding=arguments.optional_label("encoding", encoding),
        )

    @operation("POST /v1/backfills")
    def _request_backfill(
        self, job_ids: Iterable[str] | None = None, offline: bool = False
    ) -> BackfillReport:
        """Start to find the spec that each imported job ran on, and return the first report."""
        ids = None if job_ids is None else arguments.job_ids(job_ids)
        return services.backfill_requests.request(self._context, ids, offline=offline)

    @operation("POST /v1/backfill-lookups")
    def _backfill_report(self, job_ids: Iterable[str] | None = None) -> BackfillReport:
        """Return how far the backfill of these jobs, or of all, has come. Nothing is changed."""
        ids = None if job_ids is None else arguments.job_ids(job_ids)
        return services.backfill_requests.report(self._context, ids)


def _time_zone(name: str | None) -> tzinfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        cause = "is not a time zone such as Asia/Shanghai"
        raise InvalidInput(f"timezone: {quoted(name or '')} {cause}") from None
