"""PCM runs AI jobs across compute platforms.

The public Python interface is what this package and `pcm.platforms` export. Start with `Client`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pcm.domain.errors import (
    DatabaseUnavailable,
    DownloadFailed,
    Forbidden,
    InvalidInput,
    KeyConflict,
    NotFound,
    PcmError,
    RateLimited,
    Refused,
    SchemaMismatch,
    ServerUnavailable,
    StorageUnavailable,
    TooLarge,
    Unauthorized,
    Unexpected,
    Unplaceable,
    WaitTimeout,
)

if TYPE_CHECKING:
    from pcm.client import Client as Client
    from pcm.domain.audit import AuditEntry as AuditEntry
    from pcm.domain.billing.accounts import Account as Account
    from pcm.domain.billing.chargeback import UsageTotal as UsageTotal
    from pcm.domain.billing.ledger import LedgerLine as LedgerLine
    from pcm.domain.billing.quota import Quota as Quota
    from pcm.domain.catalogue.access import Org as Org
    from pcm.domain.catalogue.access import Scene as Scene
    from pcm.domain.catalogue.imported_jobs import BackfillReport as BackfillReport
    from pcm.domain.catalogue.imported_jobs import ImportReport as ImportReport
    from pcm.domain.catalogue.specs import Allocation as Allocation
    from pcm.domain.catalogue.specs import Queue as Queue
    from pcm.domain.catalogue.specs import Spec as Spec
    from pcm.domain.declaration.document import Declaration as Declaration
    from pcm.domain.declaration.report import ApplyReport as ApplyReport
    from pcm.domain.events import Event as Event
    from pcm.domain.events import EventType as EventType
    from pcm.domain.identity.principal import Role as Role
    from pcm.domain.identity.users import Identity as Identity
    from pcm.domain.identity.users import NewToken as NewToken
    from pcm.domain.identity.users import Token as Token
    from pcm.domain.identity.users import TokenState as TokenState
    from pcm.domain.identity.users import User as User
    from pcm.domain.jobs.document import JobSpec as JobSpec
    from pcm.domain.jobs.log_text import Log as Log
    from pcm.domain.jobs.pipeline_document import PipelineSpec as PipelineSpec
    from pcm.domain.jobs.pipelines import Pipeline as Pipeline
    from pcm.domain.jobs.pipelines import PipelinePlan as PipelinePlan
    from pcm.domain.jobs.pipelines import PipelineStep as PipelineStep
    from pcm.domain.jobs.ranking import BestJob as BestJob
    from pcm.domain.jobs.recovery import Survey as Survey
    from pcm.domain.jobs.release import Release as Release
    from pcm.domain.jobs.sweeps import SweepSpec as SweepSpec
    from pcm.domain.jobs.views import Attempt as Attempt
    from pcm.domain.jobs.views import Job as Job
    from pcm.domain.jobs.views import Platform as Platform
    from pcm.domain.jobs.views import Sweep as Sweep
    from pcm.domain.jobs.warnings import JobWarning as JobWarning
    from pcm.domain.jobs.warnings import WarningCode as WarningCode
    from pcm.domain.kinds import Kind as Kind
    from pcm.domain.monitoring.checks import Check as Check
    from pcm.domain.monitoring.health import ComponentHealth as ComponentHealth
    from pcm.domain.monitoring.snapshot import Snapshot as Snapshot
    from pcm.domain.paging import Page as Page
    from pcm.domain.placement.copies import DataCopy as DataCopy
    from pcm.domain.placement.explanations import Explanation as Explanation
    from pcm.domain.placement.explanations import Plan as Plan
    from pcm.domain.platforms.inquiries import Asset as Asset
    from pcm.domain.platforms.overview import Overview as Overview
    from pcm.domain.platforms.state import Health as Health
    from pcm.domain.platforms.state import SyncReport as SyncReport
    from pcm.domain.reasons import Reason as Reason
    from pcm.domain.reasons import ReasonCode as ReasonCode
    from pcm.domain.schedules.records import OccurrenceOutcome as OccurrenceOutcome
    from pcm.domain.schedules.records import Overlap as Overlap
    from pcm.domain.schedules.records import Schedule as Schedule
    from pcm.domain.secrets.values import StoredSecret as StoredSecret
    from pcm.domain.states import AttemptState as AttemptState
    from pcm.domain.states import JobState as JobState
    from pcm.domain.transfers.listings import Download as Download
    from pcm.domain.transfers.listings import OutputFile as OutputFile
    from pcm.domain.transfers.listings import Outputs as Outputs
    from pcm.domain.transfers.snapshots import SnapshotLimits as SnapshotLimits
    from pcm.domain.webhooks import Delivery as Delivery
    from pcm.domain.webhooks import Webhook as Webhook
    from pcm.files import read_declaration as read_declaration
    from pcm.files import read_job as read_job
    from pcm.files import read_pipeline as read_pipeline
    from pcm.files import read_release as read_release
    from pcm.files import read_sweep as read_sweep

# Each name maps to the module that defines it. That module is imported when the name is first used,
# so that `pcm --help` and the emulators do not wait for SQLAlchemy.
_LAZY_EXPORTS = {
    "Account": "pcm.domain.billing.accounts",
    "Allocation": "pcm.domain.catalogue.specs",
    "ApplyReport": "pcm.domain.declaration.report",
    "Asset": "pcm.domain.platforms.inquiries",
    "Attempt": "pcm.domain.jobs.views",
    "AttemptState": "pcm.domain.states",
    "AuditEntry": "pcm.domain.audit",
    "BackfillReport": "pcm.domain.catalogue.imported_jobs",
    "BestJob": "pcm.domain.jobs.ranking",
    "Check": "pcm.domain.monitoring.checks",
    "Client": "pcm.client",
    "ComponentHealth": "pcm.domain.monitoring.health",
    "DataCopy": "pcm.domain.placement.copies",
    "Declaration": "pcm.domain.declaration.document",
    "Delivery": "pcm.domain.webhooks",
    "Download": "pcm.domain.transfers.listings",
    "Event": "pcm.domain.events",
    "EventType": "pcm.domain.events",
    "Explanation": "pcm.domain.placement.explanations",
    "Health": "pcm.domain.platforms.state",
    "Identity": "pcm.domain.identity.users",
    "ImportReport": "pcm.domain.catalogue.imported_jobs",
    "Job": "pcm.domain.jobs.views",
    "JobSpec": "pcm.domain.jobs.document",
    "JobState": "pcm.domain.states",
    "JobWarning": "pcm.domain.jobs.warnings",
    "Kind": "pcm.domain.kinds",
    "LedgerLine": "pcm.domain.billing.ledger",
    "Log": "pcm.domain.jobs.log_text",
    "NewToken": "pcm.domain.identity.users",
    "OccurrenceOutcome": "pcm.domain.schedules.records",
    "Org": "pcm.domain.catalogue.access",
    "OutputFile": "pcm.domain.transfers.listings",
    "Outputs": "pcm.domain.transfers.listings",
    "Overlap": "pcm.domain.schedules.records",
    "Overview": "pcm.domain.platforms.overview",
    "Page": "pcm.domain.paging",
    "Pipeline": "pcm.domain.jobs.pipelines",
    "PipelinePlan": "pcm.domain.jobs.pipelines",
    "PipelineSpec": "pcm.domain.jobs.pipeline_document",
    "PipelineStep": "pcm.domain.jobs.pipelines",
    "Plan": "pcm.domain.placement.explanations",
    "Platform": "pcm.domain.jobs.views",
    "Queue": "pcm.domain.catalogue.specs",
    "Quota": "pcm.domain.billing.quota",
    "Reason": "pcm.domain.reasons",
    "ReasonCode": "pcm.domain.reasons",
    "Release": "pcm.domain.jobs.release",
    "Role": "pcm.domain.identity.principal",
    "Scene": "pcm.domain.catalogue.access",
    "Schedule": "pcm.domain.schedules.records",
    "Snapshot": "pcm.domain.monitoring.snapshot",
    "SnapshotLimits": "pcm.domain.transfers.snapshots",
    "Spec": "pcm.domain.catalogue.specs",
    "StoredSecret": "pcm.domain.secrets.values",
    "Survey": "pcm.domain.jobs.recovery",
    "Sweep": "pcm.domain.jobs.views",
    "SweepSpec": "pcm.domain.jobs.sweeps",
    "SyncReport": "pcm.domain.platforms.state",
    "Token": "pcm.domain.identity.users",
    "TokenState": "pcm.domain.identity.users",
    "UsageTotal": "pcm.domain.billing.chargeback",
    "User": "pcm.domain.identity.users",
    "WarningCode": "pcm.domain.jobs.warnings",
    "Webhook": "pcm.domain.webhooks",
    "read_declaration": "pcm.files",
    "read_job": "pcm.files",
    "read_pipeline": "pcm.files",
    "read_release": "pcm.files",
    "read_sweep": "pcm.files",
}

__all__ = [
    "DatabaseUnavailable",
    "DownloadFailed",
    "Forbidden",
    "InvalidInput",
    "KeyConflict",
    "NotFound",
    "PcmError",
    "RateLimited",
    "Refused",
    "SchemaMismatch",
    "ServerUnavailable",
    "StorageUnavailable",
    "TooLarge",
    "Unauthorized",
    "Unexpected",
    "Unplaceable",
    "WaitTimeout",
]
__all__ += list(_LAZY_EXPORTS)


def __getattr__(name: str) -> object:
    if name not in _LAZY_EXPORTS:
        raise AttributeError(f"module 'pcm' has no attribute {name!r}")
    return getattr(import_module(_LAZY_EXPORTS[name]), name)
