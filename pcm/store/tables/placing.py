"""Tables for what the scheduler remembers between passes, and for what it has yet to look at.

Only a placing pass writes `lanes`, `waits`, `reservations` and `scheduler`.
"""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, Table, Text

from pcm.domain.placement.consumption import Bottleneck, Owner
from pcm.domain.placement.lanes import Need, QueueChange
from pcm.domain.placement.reservations import Claim
from pcm.store.columns import Interval, ReasonJson, SafeText, Serial, TypedJson, UtcDateTime
from pcm.store.tables.base import metadata, partial_index, required

# What each lane of the queue waits for. See `Lane`.
lanes = Table(
    "lanes",
    metadata,
    Column("id", Text, primary_key=True),
    required("user", SafeText),
    Column("org", Text),
    required("priority", Integer),
    required("prioritized", Boolean),
    required("jobs", BigInteger),
    required("first_seq", BigInteger),
    required("since", UtcDateTime),
    required("weight", BigInteger),
    Column("shortest", Interval),
    required("total_runtime", Double),
    required("needs", TypedJson(tuple[Need, ...], ())),
    Column("due_at", UtcDateTime),
    required("examined_in", BigInteger),
    # The owners in `needs`, sorted. Lanes that share one compete with each other.
    required("owners", TypedJson(tuple[Owner, ...], ())),
    Index("lanes_by_pass", "examined_in"),
    partial_index("lanes_due", "due_at", where="due_at IS NOT NULL"),
    partial_index("lanes_empty", "examined_in", where="jobs = 0"),
)

# Why the jobs of each lane wait. A pass writes one row, however many jobs the lane has.
waits = Table(
    "waits",
    metadata,
    # The lane's id. The column keeps the name by which earlier releases read it.
    Column("shape", Text, primary_key=True),
    required("reason", ReasonJson),
)

# Room that is kept for waiting jobs. See `Reservation`.
reservations = Table(
    "reservations",
    metadata,
    Column("job_id", Text, primary_key=True),
    required("bottleneck", TypedJson(Bottleneck)),
    required("claims", TypedJson(tuple[Claim, ...])),
    required("seq", BigInteger),
    required("lane", Text),
    required("user", SafeText),
    required("priority", Integer),
    required("prioritized", Boolean),
    required("waiting_since", UtcDateTime),
    required("starts_at", UtcDateTime),
    required("ends_at", UtcDateTime),
    Column("promised_at", UtcDateTime),
    # The organisation and the platform in whose pools it has claims, if any.
    Column("org", Text),
    Column("platform", Text),
    Index("reservations_by_user", "user"),
    partial_index("reservations_by_org", "org", where="org IS NOT NULL"),
    partial_index("reservations_by_platform", "platform", where="platform IS NOT NULL"),
)

# What has happened that a pass has yet to look at. Anyone adds rows, and a pass deletes them.
queue_changes = Table(
    "queue_changes",
    metadata,
    Column("id", Serial, primary_key=True),
    # Rows with a lower value are taken first. See `queue_changes.Urgency`.
    required("urgency", Integer),
    # A damaged row has every lane examined.
    required("change", TypedJson(QueueChange, QueueChange(all_rules=True))),
    Index("queue_changes_in_order", "urgency", "id"),
)

# One row, which the first pass adds. See `SchedulerState`.
scheduler = Table(
    "scheduler",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    required("passes", BigInteger),
    required("rules", Text),
    required("platforms", TypedJson(dict[str, tuple[str, str]], {})),
    required("reviewed_to", Text),
    required("reviewed_at", UtcDateTime),
)

# Each edit of the specs, scenes, data copies or abilities adds a random token, and deletes the
# earlier ones that it can. The tokens together identify the catalogue, so that it can be cached.
catalogue_edits = Table("catalogue_edits", metadata, Column("token", Text, primary_key=True))
