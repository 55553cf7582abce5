"""Remote jobs: how PCM identifies one to a platform, and what the platform reports about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from pcm.domain.kinds import Kind
from pcm.domain.states import AttemptState


@dataclass(frozen=True, kw_only=True)
class RemoteName:
    """What an adapter needs in order to look for a job whose id is not known."""

    name: str
    kind: Kind
    sent_at: datetime
    """When the create was first sent, by PCM's clock. The platform's may be up to a day off."""
    nodes: int = 1
    scope: Mapping[str, str] = field(default_factory=dict)
    """What `Adapter.scope` returned at that time. It is empty for a job that has no attempt."""


@dataclass(frozen=True, kw_only=True)
class RemoteJob(RemoteName):
    """A remote job whose id on the platform is known."""

    id: str


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """A status report: one remote job as the platform described it.

    A value that the platform did not report is None.
    """

    id: str
    name: str
    kind: Kind
    state: AttemptState | None
    """Pending, running, succeeded, failed or stopped.

    None means that the adapter does not know the platform's status, and the attempt keeps its
    state.
    """
    word: str | None
    """The platform's own word for the status, exactly as it came."""
    message: str | None = None
    """Why the job is waiting or why it ended, in the platform's words."""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    run_seconds: float | None = None
    """How long the job has run, by the platform's own count. Billing prefers it to the times."""
    exit_code: int | None = None
    endpoint: str | None = None
    """The address of a service or notebook. Everyone can see it, so it must not contain a token."""
    has_outputs: bool = False
    """Whether the job has ended and is known to have left outputs, which PCM then collects.

    Set it only where that costs no request. The outputs of a job that brought its files are
    collected in any case, and those of any other job when somebody asks for them.
    """

    @property
    def over(self) -> bool:
        """Whether the report says that the job has ended."""
        return self.state is not None and self.state.final
