"""Defines the calls that the adapter makes, which each dialect must implement."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, Protocol

from pcm.domain.kinds import Kind
from pcm.platforms.messages import Part
from pcm.platforms.openi.payloads import Address, CreationOptions, Detail, TaskPage
from pcm.platforms.redaction import Redactor

CLUSTER = "C2Net"
PAGE_SIZE = 100

PageFetcher = Callable[[int], TaskPage]
"""Fetches a page, counted from 1, of one list of jobs. The newest job is first."""


class Repository(NamedTuple):
    owner: str
    name: str

    @classmethod
    def parse(cls, text: str, usual_owner: str) -> "Repository":
        """Read `repository` or `owner:repository`."""
        owner, _, name = text.rpartition(":")
        return cls(owner or usual_owner, name)

    def __str__(self) -> str:
        return f"{self.owner}/{self.name}"


class Transport(Protocol):
    """One dialect of the API. Its methods raise the errors that `error_codes` chooses."""

    redactor: Redactor
    kinds: frozenset[Kind]
    supports_filters: bool
    """Whether `lists` applies its filters. If it does not, the lists contain every job."""

    def identify(self) -> str | None:
        """Check the token. Return its account's name, or None if the dialect cannot tell."""

    def creation_options(self, job_type: str, compute_source: str) -> CreationOptions: ...

    def create(self, repository: Repository, fields: Mapping[str, object]) -> int: ...

    def detail(self, job_id: str) -> Detail: ...

    def lists(self, name_part: str, *, active: bool) -> Iterator[PageFetcher]:
        """Yield lists that together contain every matching job of the account, and maybe others."""

    def stop(self, job_id: str) -> None: ...

    def log(self, job_id: str, part: Part) -> bytes:
        """Return part of the text that OpenI serves as the first node's log, which may be empty."""

    def is_moving_files(self, job_id: str) -> bool:
        """Return whether an ended job's files are known to be still on their way to OpenI."""

    def address(self, job_id: str, kind: Kind) -> Address:
        """Return the address of a service or notebook, including any tokens. It may be empty."""

    def close(self) -> None: ...
