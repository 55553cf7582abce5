"""Remote jobs: how PCM names one to a platform, and what the platform says about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from pcm.domain.kinds import Kind
from pcm.domain.states import AttemptState


@dataclass(frozen=True, kw_only=True)
class RemoteName:
    """Enough to look for a job whose id is not known."""

    name: str
    kind: Kind
    sent_at: datetime
    """When it was first sent, by PCM's clock. The platform's clock may be minutes off."""
    nodes: int = 1
    scope: Mapping[str, str] = field(default_factory=dict)
    """What `Adapter.scope` gave at that time. Empty for a job that has no attempt."""


@dataclass(frozen=True, kw_only=True)
class RemoteJob(RemoteName):
    id: str


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """A remote job as the platform reported it. What it did not say is None."""

    id: str
    name: str
    kind: Kind
    state: AttemptState | None
    """Pending, running, succeeded, failed or stopped. None leaves the attempt's state as it is."""
    word: str | None
    """The platform's own status, exactly as it came."""
    message: str | None = None
    """Why it waits or why it ended, in the platform's words."""
    started_at: datetime | None = None
    ended_at: datetime | None = None
    run_seconds: float | None = None
    exit_code: int | None = None
    endpoint: str | None = None
    """Where a service or notebook answers. It is shown to all, so it never holds a token."""

    @property
    def over(self) -> bool:
        return self.state is not None and self.state.final
