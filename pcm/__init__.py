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
    from pcm.domain.access import Org as Org
    from pcm.domain.access import Scene as Scene
    from pcm.domain.accounts import Account as Account
    from pcm.domain.audit import Change as Change
    from pcm.domain.chargeback import Total as Total
    from pcm.domain.copies import Copy as Copy
    from pcm.domain.document import JobSpec as JobSpec
    from pcm.domain.events import Event as Event
    from pcm.domain.explanations import Explanation as Explanation
    from pcm.domain.explanations import Plan as Plan
    from pcm.domain.inquiries import Asset as Asset
    from pcm.domain.ledger import Line as Line
    from pcm.domain.logtext import Log as Log
    from pcm.domain.overview import Overview as Overview
    from pcm.domain.past import BackfillReport as BackfillReport
    from pcm.domain.past import ImportReport as ImportReport
    from pcm.domain.quota import Quota as Quota
    from pcm.domain.recovery import Survey as Survey
    from pcm.domain.specs import Queue as Queue
    from pcm.domain.specs import Spec as Spec
    from pcm.domain.standing import SyncReport as SyncReport
    from pcm.domain.states import JobState as JobState
    from pcm.domain.sweeps import SweepSpec as SweepSpec
    from pcm.domain.views import Attempt as Attempt
    from pcm.domain.views import Job as Job
    from pcm.domain.views import Platform as Platform
    from pcm.domain.views import Sweep as Sweep
    from pcm.domain.webhooks import Delivery as Delivery
    from pcm.domain.webhooks import Webhook as Webhook
    from pcm.files import read_job as read_job
    from pcm.files import read_release as read_release
    from pcm.files import read_sweep as read_sweep

# Loaded on first use, so that `pcm --help` and the emulators do not wait for SQLAlchemy.
_HOMES = {
    "Account": "pcm.domain.accounts",
    "Asset": "pcm.domain.inquiries",
    "Attempt": "pcm.domain.views",
    "BackfillReport": "pcm.domain.past",
    "Change": "pcm.domain.audit",
    "Client": "pcm.client",
    "Copy": "pcm.domain.copies",
    "Delivery": "pcm.domain.webhooks",
    "Event": "pcm.domain.events",
    "Explanation": "pcm.domain.explanations",
    "ImportReport": "pcm.domain.past",
    "Job": "pcm.domain.views",
    "JobSpec": "pcm.domain.document",
    "JobState": "pcm.domain.states",
    "Line": "pcm.domain.ledger",
    "Log": "pcm.domain.logtext",
    "Org": "pcm.domain.access",
    "Overview": "pcm.domain.overview",
    "Plan": "pcm.domain.explanations",
    "Platform": "pcm.domain.views",
    "Queue": "pcm.domain.specs",
    "Quota": "pcm.domain.quota",
    "Scene": "pcm.domain.access",
    "Spec": "pcm.domain.specs",
    "Survey": "pcm.domain.recovery",
    "Sweep": "pcm.domain.views",
    "SweepSpec": "pcm.domain.sweeps",
    "SyncReport": "pcm.domain.standing",
    "Total": "pcm.domain.chargeback",
    "Webhook": "pcm.domain.webhooks",
    "read_job": "pcm.files",
    "read_release": "pcm.files",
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
