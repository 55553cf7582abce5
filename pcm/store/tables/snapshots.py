"""Tables for users' snapshots, and for what keeps each from expiring."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, Table, Text

from pcm.domain.transfers.snapshots import SnapshotState
from pcm.store.columns import Choice, SafeText, UtcDateTime
from pcm.store.tables.base import metadata, one_of, partial_index, required

# A row exists from before its archive is written to storage until after that is deleted.
snapshots = Table(
    "snapshots",
    metadata,
    # Random. It names the archive in storage, so deleting one upload never touches a later one.
    Column("id", Text, primary_key=True),
    required("user", SafeText),
    required("digest", Text),
    required("state", Choice(SnapshotState)),
    required("files", Integer),
    required("bytes", BigInteger),
    # When it was last uploaded or renewed. Its jobs' ends count as uses too.
    required("used_at", UtcDateTime),
    one_of("state", SnapshotState),
    partial_index("snapshots_stored", "user", "digest", where="state = 'stored'", unique=True),
    Index("snapshots_by_use", "state", "used_at"),
)

# The jobs that have a snapshot as their working folder.
snapshot_jobs = Table(
    "snapshot_jobs",
    metadata,
    Column("snapshot_id", ForeignKey("snapshots.id", ondelete="CASCADE"), primary_key=True),
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
)

# The snapshots that something other than a job needs, such as a schedule.
snapshot_pins = Table(
    "snapshot_pins",
    metadata,
    Column("snapshot_id", ForeignKey("snapshots.id"), primary_key=True),
    Column("holder", SafeText, primary_key=True),
    Index("snapshot_pins_by_holder", "holder"),
)
