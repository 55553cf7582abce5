"""The schema. Columns have the same names as the fields of the domain's records."""

from pcm.store.tables import (
    billing,
    catalogue,
    identity,
    jobs,
    notifications,
    pipelines,
    placing,
    platforms,
    schedules,
    search,
    secrets,
    snapshots,
    transfers,
    upkeep,
)
from pcm.store.tables.base import metadata

# Foreign keys refer from one module to another, so importing any of them must load them all.
__all__ = [
    "billing",
    "catalogue",
    "identity",
    "jobs",
    "metadata",
    "notifications",
    "pipelines",
    "placing",
    "platforms",
    "schedules",
    "search",
    "secrets",
    "snapshots",
    "transfers",
    "upkeep",
]
