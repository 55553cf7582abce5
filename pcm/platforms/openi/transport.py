"""The calls that the adapter makes, and what a dialect must do to carry them."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, Protocol

from pcm.domain.kinds import Kind
from pcm.platforms.messages import Part
from pcm.platforms.openi.payloads import Detail, TaskPage, Terms
from pcm.platforms.redaction import Redactor

CLUSTER = "C2Net"
PAGE_SIZE = 100

Pager = Callable[[int], TaskPage]
"""Fetches a page, counted from 1, of one list of jobs. The newest job is first."""


class Repository(NamedTuple):
    owner: str
    name: str

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"


class Transport(Protocol):
    """A refusal is raised as `refusals` says."""

    redactor: Redactor
    kinds: frozenset[Kind]
    filters: bool
    """Whether `lists` leaves out what it is asked to."""

    def identify(self) -> str | None:
        """Check the token, and say whose it is if the dialect can."""

    def terms(self, job_type: str, compute_source: str) -> Terms: ...

    def create(self, repository: Repository, fields: Mapping[str, object]) -> int: ...

    def detail(self, job_id: str) -> Detail: ...

    def lists(self, name_part: str, *, active: bool) -> Iterator[Pager]:
        """Lists that between them hold every such job of the account, and maybe others."""

    def stop(self, job_id: str) -> None: ...

    def log(self, job_id: str, part: Part, has_ended: Callable[[], bool]) -> bytes:
        """Part of the first node's log, which is empty if there is none yet."""

    def url(self, job_id: str, kind: Kind) -> str:
        """Where a service or notebook answers, with any token. It may be empty."""

    def close(self) -> None: ...
