"""The schema. Columns are named after the fields of the domain's records."""

from pcm.store.tables import billing, catalogue, jobs, notifications, platforms, upkeep
from pcm.store.tables.base import metadata

# Foreign keys cross the modules, so importing any of them must load all.
__all__ = ["billing", "catalogue", "jobs", "metadata", "notifications", "platforms", "upkeep"]
