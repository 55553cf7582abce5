"""The calls that the adapter makes, and what a dialect must do to carry them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from pcm.platforms.messages import Part, Shape
from pcm.platforms.redaction import Redactor


@dataclass(frozen=True)
class Route:
    """A call, named by its native method and path. `{}` stands for a job's id."""

    method: str
    path: str
    creating: bool = False


USER = Route("GET", "/v1/usermanage/user")
BALANCE = Route("GET", "/v1/billingmanage/user")
SPECS = Route("GET", "/v1/resourcemanage/resourcespec")


class Transport(Protocol):
    redactor: Redactor

    def call(
        self,
        route: Route,
        shape: type[Shape],
        *,
        workspace: str,
        job_id: str | None = None,
        query: Mapping[str, str | int] | None = None,
        body: Mapping[str, object] | None = None,
    ) -> Shape:
        """The reply's payload. A refusal is raised as `refusals.error_for` says."""

    def log(self, job_id: str, part: Part) -> bytes:
        """Part of the first replica's log, which is empty if there is none yet."""

    def close(self) -> None: ...
