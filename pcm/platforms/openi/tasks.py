"""Reads the status of a job, which OpenI calls a task."""

import html
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BeforeValidator

from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.lenient import YEAR_3000, TextOrEmpty
from pcm.platforms.openi.payloads import Id, Payload

JOB_TYPES = {
    **dict.fromkeys(BATCH_KINDS, "TRAIN"),
    Kind.SERVICE: "ONLINEINFERENCE",
    Kind.NOTEBOOK: "DEBUG",
}

STATES = {
    **dict.fromkeys(("PREPARING", "CONNECTING", "WAITING", "PENDING"), AttemptState.PENDING),
    "RUNNING": AttemptState.RUNNING,
    **dict.fromkeys(("SUCCEEDED", "COMPLETED"), AttemptState.SUCCEEDED),
    **dict.fromkeys(
        ("FAILED", "CREATED_FAILED", "CREATE_FAILED", "START_FAILED"), AttemptState.FAILED
    ),
    **dict.fromkeys(("STOPPED", "KILLED"), AttemptState.STOPPED),
}
FINAL_STATUSES = tuple(word for word, state in STATES.items() if state.final)

_DURATION = re.compile(r"([0-9]{1,6}):([0-9]{2}):([0-9]{2})")


def _timestamp_or_none(value: object) -> datetime | None:
    """Parse a Unix time. Return None for 0, which is OpenI's "not set", and for any invalid value.

    An invalid time is not an error, because it must not hide the job's status.
    """
    if type(value) is int and 0 < value < YEAR_3000:
        return datetime.fromtimestamp(value, UTC)
    return None


_Timestamp = Annotated[datetime | None, BeforeValidator(_timestamp_or_none)]


class Task(Payload):
    id: Id
    display_job_name: str
    status: str
    job_type: TextOrEmpty = ""
    detailed_status: TextOrEmpty = ""
    failed_reason: TextOrEmpty = ""
    formatted_duration: TextOrEmpty = ""
    created_unix: _Timestamp = None
    start_time: _Timestamp = None
    end_time: _Timestamp = None

    @property
    def over(self) -> bool:
        return self.status in FINAL_STATUSES

    @property
    def kind(self) -> Kind:
        """The first of PCM's kinds that runs as this job type. All batch kinds share one type."""
        return next((kind for kind, name in JOB_TYPES.items() if name == self.job_type), Kind.TRAIN)

    def sighting(self, kind: Kind, clean: Callable[[str], str]) -> Sighting:
        message = self.failed_reason if self.over else self.detailed_status.strip("-")
        return Sighting(
            id=str(self.id),
            name=self.display_job_name,
            kind=kind,
            state=STATES.get(self.status),
            word=self.status,
            message=clean(html.unescape(message)) or None,
            started_at=self.start_time,
            ended_at=self.end_time if self.over else None,
            run_seconds=self._run_seconds(),
        )

    def _run_seconds(self) -> int | None:
        match = _DURATION.fullmatch(self.formatted_duration)
        if not match or not self.start_time:
            return None
        hours, minutes, seconds = map(int, match.groups())
        return hours * 3600 + minutes * 60 + seconds or None
