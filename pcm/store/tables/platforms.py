"""Tables for platforms, for workers, and for the work that is due on their queues."""

from decimal import Decimal

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
)

from pcm.domain.catalogue.offers import Capacity
from pcm.domain.duties import Duty
from pcm.domain.kinds import Kind
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.gates import Size
from pcm.domain.platforms.inquiries import Answer
from pcm.domain.platforms.state import Cordon, Health, MaxCards, SyncReport
from pcm.store.columns import Choice, ReasonJson, SafeText, TypedJson, UtcDateTime
from pcm.store.tables.base import metadata, partial_index, required

# What each platform's worker has published about it, and its current health.
platforms = Table(
    "platforms",
    metadata,
    Column("name", Text, primary_key=True),
    # The adapter that serves it.
    required("type", Text),
    # The id by which a release refers to the platform. The default is its name.
    required("cluster_id", Text),
    # What its adapter supports. Null until its worker has started once.
    Column("abilities", TypedJson(Abilities)),
    # The most live attempts that it may have, or null for no limit.
    Column("max_active", BigInteger),
    # True once it has been removed from the configuration. It then gets no new jobs.
    required("retired", Boolean),
    # Its workers keep moving this forward. Once it has passed, the platform has no worker.
    Column("served_until", UtcDateTime),
    required("health", Choice(Health)),
    Column("health_message", SafeText),
    # When it was put on hold (unreachable, throttled or login rejected), or null if it is not.
    Column("held_since", UtcDateTime),
    # How many failures in a row have kept it on hold. It decides when to probe next.
    required("failures", Integer),
    # When the last successful polling pass began. See `attempts.listed`. While the platform is
    # polled in parts, this is the earliest of the parts' times.
    Column("polled_at", UtcDateTime),
    # When the last successful spec sync began.
    Column("synced_at", UtcDateTime),
    # The report of the last spec sync, whether or not it succeeded.
    Column("last_sync", TypedJson(SyncReport)),
    Column("balance", TypedJson(Decimal)),
    # An operator's order that the platform take no new jobs.
    Column("cordon", TypedJson(Cordon)),
    # The earliest time at which the rate limit allows another call.
    Column("next_call_at", UtcDateTime),
    # How far its clock was ahead of the database's at its last reply, or null if it gives no time.
    Column("clock_skew_seconds", Double),
    # The most cards that its live attempts may use, or null for no limit.
    Column("max_cards", TypedJson(MaxCards)),
    # What it has in all, if its last sync said so.
    Column("capacity", TypedJson(Capacity)),
    # Its `open_to_users`. Null if it has no such setting, or its worker has not published it.
    Column("open_to_users", Boolean),
)

# The running worker processes and their settings, for `pcm doctor`. See `WorkerRecord`.
workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    required("host", SafeText),
    required("queues", TypedJson(tuple[str, ...])),
    required("alive_until", UtcDateTime),
    required("settings", TypedJson(dict[str, dict[str, str]])),
    required("edited", TypedJson(dict[str, list[str]])),
)

# Gates pace each kind of job onto each platform. See `Gate` for the rules.
gates = Table(
    "gates",
    metadata,
    Column("platform", ForeignKey("platforms.name"), primary_key=True),
    Column("kind", Choice(Kind), primary_key=True),
    # Only jobs that are at least as large pass through the gate.
    Column("size", TypedJson(Size), primary_key=True),
    # How many attempts may be waiting for the answer to their first create.
    required("window", Integer),
    # How many times in a row the gate has closed. It decides for how long it closes next.
    required("refusals", Integer),
    # No job is placed through the gate before this time, and `reason` says why.
    Column("closed_until", UtcDateTime),
    Column("reason", ReasonJson),
)

# The schedule and the lease of each duty on each queue.
duties = Table(
    "duties",
    metadata,
    # The platform's name, or `CONTROL` for a duty of the control queue.
    Column("platform", Text, primary_key=True),
    Column("duty", Choice(Duty), primary_key=True),
    # When the duty should next run, or null if it is not scheduled.
    Column("due_at", UtcDateTime),
    # When a wake-up was sent that no worker has taken yet. Until it is overdue, no other is sent.
    Column("woken_at", UtcDateTime),
    Column("lease", Text),
    Column("lease_until", UtcDateTime),
    # When the duty last finished some work.
    Column("done_at", UtcDateTime),
    # Used only on the tick's row. Control workers keep moving it forward while they run.
    Column("served_until", UtcDateTime),
)

# The parts into which a busy platform's polling is divided, so that its workers can share it.
poll_parts = Table(
    "poll_parts",
    metadata,
    Column("platform", Text, primary_key=True),
    # The value of `attempts.poll_part` that the part's attempts have.
    Column("part", Text, primary_key=True),
    # When a worker should poll it. Under a lease, when the lease runs out. Null once it is done.
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    # When its last successful pass began. For its attempts, this replaces `platforms.polled_at`.
    Column("polled_at", UtcDateTime),
    partial_index("poll_parts_due", "platform", "due_at", where="due_at IS NOT NULL"),
)

# Remote jobs with this installation's prefix that no live attempt accounts for.
strays = Table(
    "strays",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("remote_id", SafeText, primary_key=True),
    required("remote_name", SafeText),
    required("kind", Choice(Kind)),
    # The job that it belongs to. If null, the stray is reported and left running.
    Column("job_id", ForeignKey("jobs.id")),
    required("found_at", UtcDateTime),
    # When it was found to be no longer active.
    Column("gone_at", UtcDateTime),
)

# Questions that callers have workers put to platforms. The caller deletes the row when it has read
# the answer or given up. Otherwise a tick deletes it when it expires.
inquiries = Table(
    "inquiries",
    metadata,
    Column("id", Text, primary_key=True),
    required("platform", Text),
    # What is asked for: a notebook's token, a listing, the balance or the load.
    required("topic", Text),
    # The remote name of the notebook whose token is wanted.
    Column("attempt", Text),
    Column("answer", TypedJson(Answer)),
    # When a worker should ask. Under a lease, when the lease runs out. Null once answered.
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    required("expires_at", UtcDateTime),
)
