"""Names the calls that the adapter makes, and defines what each dialect must implement."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from pcm.platforms.contract import LogTail
from pcm.platforms.messages import Part, Shape, path
from pcm.platforms.redaction import Redactor


@dataclass(frozen=True)
class Route:
    """A call, named by its native method and path. `{}` stands for a job's id."""

    method: str
    path: str
    creating: bool = False
    about_files: bool = False
    """Whether it is about one algorithm, dataset or model, so that its failure affects one job."""


USER = Route("GET", "/v1/usermanage/user")
BALANCE = Route("GET", "/v1/billingmanage/user")
WORKSPACE_BALANCE = Route("GET", "/v1/billingmanage/workspace")
SPECS = Route("GET", "/v1/resourcemanage/resourcespec")


def workspaces_of(user_id: str) -> Route:
    return Route("GET", path("/v1/usermanage/user/{}/workspace", user_id))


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
        """Return the reply's payload, or raise the error that `error_codes.error_for` chooses."""

    def log(self, job_id: str, part: Part) -> bytes:
        """Return part of the first replica's log, or nothing if there is no log yet."""

    def log_tail(self, job_id: str, size: int) -> LogTail | None:
        """Return the end of that log, or None if it cannot be had."""

    def close(self) -> None: ...
