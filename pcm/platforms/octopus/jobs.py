"""Reads the status of a train job, a notebook or a deployment from Octopus's record of it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import urljoin

from pydantic import AliasChoices, Field, GetPydanticSchema, StrictInt, StrictStr
from pydantic_core import core_schema

from pcm.domain.fast_records import assemble
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.lenient import YEAR_3000, to_datetime
from pcm.platforms.octopus.job_types import JOB_TYPE_OF
from pcm.platforms.octopus.payloads import Id, Listed, Payload
from pcm.platforms.redaction import public_address


def _if_invalid(value: object) -> GetPydanticSchema:
    """Read an invalid detail as this value, so that it cannot hide the job's status.

    Unlike a validator, this calls no Python code for each of the many jobs in a list.
    """
    return GetPydanticSchema(
        lambda source, schema_of: core_schema.with_default_schema(
            schema_of(source), default=value, on_error="default"
        )
    )


# Octopus's word for "not set" is 0.
_Seconds = Annotated[StrictInt, Field(ge=0, lt=YEAR_3000), _if_invalid(0)]
_Text = Annotated[StrictStr, _if_invalid("")]
_FINAL_STATES = frozenset(state for state in AttemptState if state.final)


class JobRecord(Payload):
    id: Id
    name: str
    status: str
    created_at: _Seconds = 0
    started_at: _Seconds = 0
    ended_at: _Seconds = Field(0, validation_alias=AliasChoices("completedAt", "stoppedAt"))
    run_sec: _Seconds = 0
    exit_msg: _Text = ""
    service_url: _Text = ""
    tasks: Any = None

    def sighting(self, kind: Kind, site_url: str, clean: Callable[[str], str]) -> Sighting:
        """Return the status. The caller gives the kind, because every batch kind is a train job."""
        state = JOB_TYPE_OF[kind].states.get(self.status)
        over = state in _FINAL_STATES
        may_serve = not over and (self.tasks or self.service_url) and kind.has_endpoint
        fields = {
            "id": self.id,
            "name": self.name,
            "kind": kind,
            "state": state,
            "word": self.status,
            "message": clean(self.exit_msg) if over and self.exit_msg else None,
            "started_at": to_datetime(self.started_at),
            "ended_at": to_datetime(self.ended_at) if over else None,
            "run_seconds": self.run_sec or None,
            "exit_code": None,
            "endpoint": self._endpoint(site_url) if may_serve else None,
        }
        return assemble(Sighting, fields)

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


class JobPage(Listed):
    """A page of jobs. An entry that is not a valid record is left as it came."""

    entries: list[Annotated[JobRecord | Any, Field(union_mode="left_to_right")]] | None = Field(
        validation_alias=AliasChoices("trainJobs", "notebooks", "depInfos")
    )
