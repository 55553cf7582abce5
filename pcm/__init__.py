"""PCM runs AI jobs across compute platforms. What is not exported here is private."""

from importlib import import_module
from typing import TYPE_CHECKING

from pcm.domain.errors import (
    DatabaseUnavailable,
    InvalidInput,
    KeyConflict,
    NotFound,
    PcmError,
    Refused,
    SchemaMismatch,
    Unplaceable,
    WaitTimeout,
)

if TYPE_CHECKING:
    from pcm.client import Client as Client
    from pcm.domain.copies import Copy as Copy
    from pcm.domain.document import JobSpec as JobSpec
    from pcm.domain.events import Event as Event
    from pcm.domain.explanations import Explanation as Explanation
    from pcm.domain.explanations import Plan as Plan
    from pcm.domain.inquiries import Asset as Asset
    from pcm.domain.logtext import Log as Log
    from pcm.domain.overview import Overview as Overview
    from pcm.domain.specs import Spec as Spec
    from pcm.domain.standing import SyncReport as SyncReport
    from pcm.domain.states import JobState as JobState
    from pcm.domain.sweeps import SweepSpec as SweepSpec
    from pcm.domain.views import Attempt as Attempt
    from pcm.domain.views import Job as Job
    from pcm.domain.views import Platform as Platform
    from pcm.domain.views import Sweep as Sweep
    from pcm.files import read_job as read_job
    from pcm.files import read_sweep as read_sweep

# Loaded on first use, so that `pcm --help` and the emulators do not wait for SQLAlchemy.
_HOMES = {
    "Asset": "pcm.domain.inquiries",
    "Attempt": "pcm.domain.views",
    "Client": "pcm.client",
    "Copy": "pcm.domain.copies",
    "Event": "pcm.domain.events",
    "Explanation": "pcm.domain.explanations",
    "Job": "pcm.domain.views",
    "JobSpec": "pcm.domain.document",
    "JobState": "pcm.domain.states",
    "Log": "pcm.domain.logtext",
    "Overview": "pcm.domain.overview",
    "Plan": "pcm.domain.explanations",
    "Platform": "pcm.domain.views",
    "Spec": "pcm.domain.specs",
    "Sweep": "pcm.domain.views",
    "SweepSpec": "pcm.domain.sweeps",
    "SyncReport": "pcm.domain.standing",
    "read_job": "pcm.files",
    "read_sweep": "pcm.files",
}

__all__ = [
    "DatabaseUnavailable",
    "InvalidInput",
    "KeyConflict",
    "NotFound",
    "PcmError",
    "Refused",
    "SchemaMismatch",
    "Unplaceable",
    "WaitTimeout",
]
__all__ += list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'pcm' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
