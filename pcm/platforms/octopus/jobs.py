"""Reads the status of a train job, a notebook or a deployment from Octopus's record of it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urljoin

from pydantic import AliasChoices, BeforeValidator, Field

from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.platforms.lenient import YEAR_3000, TextOrEmpty, to_datetime
from pcm.platforms.octopus.job_types import JOB_TYPE_OF
from pcm.platforms.octopus.payloads import Id, Payload
from pcm.platforms.redaction import public_address


def _seconds_or_zero(value: object) -> int:
    """Return the number of seconds. An invalid value becomes 0, which is Octopus's "not set".

    It is not an error, because it must not hide the job's status.
    """
    return value if type(value) is int and 0 < value < YEAR_3000 else 0


_Seconds = Annotated[int, BeforeValidator(_seconds_or_zero)]


class JobRecord(Payload):
    id: Id
    name: str
    status: str
    created_at: _Seconds = 0
    started_at: _Seconds = 0
    ended_at: _Seconds = Field(0, validation_alias=AliasChoices("completedAt", "stoppedAt"))
    run_sec: _Seconds = 0
    exit_msg: TextOrEmpty = ""
    service_url: TextOrEmpty = ""
    tasks: Any = None

    def sighting(self, kind: Kind, site_url: str, clean: Callable[[str], str]) -> Sighting:
        """Return the status. The caller gives the kind, because every batch kind is a train job."""
        job_type = JOB_TYPE_OF[kind]
        over = job_type.is_final(self.status)
        return Sighting(
            id=self.id,
            name=self.name,
            kind=kind,
            state=job_type.states.get(self.status),
            word=self.status,
            message=clean(self.exit_msg) if over and self.exit_msg else None,
            started_at=to_datetime(self.started_at),
            ended_at=to_datetime(self.ended_at) if over else None,
            run_seconds=self.run_sec or None,
            endpoint=self._endpoint(site_url) if kind.has_endpoint and not over else None,
        )

    def _endpoint(self, site_url: str) -> str | None:
        match self.tasks:
            case [{"url": str(address)}, *_]:
                pass
            case _:
                address = self.service_url
        with suppress(ValueError):
            if address and address.isprintable():
                return public_address(urljoin(site_url, address))
        return None
