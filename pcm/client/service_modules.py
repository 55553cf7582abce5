"""The services that a direct client calls. It reaches them through `connection.services`."""

from pcm.services.billing import bookkeeping, quota_admin
from pcm.services.catalogue import access, admin, backfill_requests, imported_jobs, shelving
from pcm.services.declaration import applying, exporting
from pcm.services.identity import tokens, user_secrets, users
from pcm.services.jobs import (
    control,
    explaining,
    inquiries,
    intake,
    log_reading,
    pipeline_retries,
    pipelines,
    prioritizing,
    releasing,
    resolving,
    restarting,
    searching,
    sweep_results,
    sweeps,
)
from pcm.services.monitoring import health, snapshots, storage_diagnosis
from pcm.services.notifications import feed, outbox
from pcm.services.placement import cordons, data_copies
from pcm.services.schedules import keeping as schedules
from pcm.services.shared import queries
from pcm.services.transfers import output_reading
from pcm.services.transfers import snapshots as workdirs
from pcm.services.upkeep import restoring

__all__ = [
    "access",
    "admin",
    "applying",
    "backfill_requests",
    "bookkeeping",
    "control",
    "cordons",
    "data_copies",
    "explaining",
    "exporting",
    "feed",
    "health",
    "imported_jobs",
    "inquiries",
    "intake",
    "log_reading",
    "outbox",
    "output_reading",
    "pipeline_retries",
    "pipelines",
    "prioritizing",
    "queries",
    "quota_admin",
    "releasing",
    "resolving",
    "restarting",
    "restoring",
    "schedules",
    "searching",
    "shelving",
    "snapshots",
    "storage_diagnosis",
    "sweep_results",
    "sweeps",
    "tokens",
    "user_secrets",
    "users",
    "workdirs",
]
