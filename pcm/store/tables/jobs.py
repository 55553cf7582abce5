"""Jobs, their attempts and their logs."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from pcm.domain.catalogue.specs import UNKNOWN_SPEC, Spec
from pcm.domain.kinds import Kind
from pcm.domain.states import AttemptState, JobState
from pcm.store.columns import (
    Choice,
    Interval,
    Money,
    ReasonJson,
    SafeText,
    Serial,
    TypedJson,
    UtcDateTime,
)
from pcm.store.tables.base import json_objects, metadata, one_of, partial_index, required

sweeps = Table(
    "sweeps",
    metadata,
    Column("id", SafeText, primary_key=True),
    required("user", Text),
    Column("key", Text),
    Column("name", Text),
    required("document", JSON),
    required("created_at", UtcDateTime),
    Column("max_parallel", Integer),
    Column("pause_after_failures", Integer),
    required("failures_in_a_row", Integer),
    required("paused", Boolean),
    *json_objects("document"),
    UniqueConstraint("user", "key"),
)

jobs = Table(
    "jobs",
    metadata,
    # The order of arrival.
    Column("seq", Serial, primary_key=True),
    required("id", SafeText),
    required("user", SafeText),
    Column("key", Text),
    Column("name", Text),
    required("kind", Choice(Kind)),
    required("document", JSON),
    # The document as it was submitted, once a release has rewritten it.
    Column("submitted", JSON(none_as_null=True)),
    Column("org", Text),
    required("priority", Integer),
    Column("sweep_id", ForeignKey("sweeps.id")),
    Column("point", Integer),
    Column("move_after", Interval),
    Column("candidates", TypedJson(tuple[str, ...], ())),
    required("left", TypedJson(tuple[str, ...], ())),
    required("saved", Boolean),
    Column("release", Text),
    required("blockers", Integer),
    Column("folder", SafeText),
    required("shape", Text),
    required("replicas", Integer),
    required("nodes", Integer),
    required("retries", Integer),
    Column("max_runtime", Interval),
    Column("max_wait", Interval),
    required("state", Choice(JobState)),
    Column("reason", ReasonJson),
    required("unplaced", Integer),
    required("rejections", JSON),
    Column("halt", ReasonJson),
    required("created_at", UtcDateTime),
    Column("ended_at", UtcDateTime),
    Column("wait_until", UtcDateTime),
    Column("alarm_at", UtcDateTime),
    one_of("kind", Kind),
    one_of("state", JobState),
    *json_objects("document", "submitted", "rejections"),
    UniqueConstraint("id"),
    UniqueConstraint("user", "key"),
    Index("jobs_by_user", "user", "seq"),
    Index("jobs_by_state", "state", "seq"),
    partial_index("jobs_unplaced", "shape", "seq", where="unplaced > 0"),
    partial_index("jobs_by_sweep", "sweep_id", "seq", where="sweep_id IS NOT NULL"),
    partial_index("jobs_failures", "state", "ended_at", where="state = 'failed'"),
    partial_index("jobs_alarms", "alarm_at", where="alarm_at IS NOT NULL"),
)

# A row lasts only until the earlier job's outcome has been passed on.
dependencies = Table(
    "dependencies",
    metadata,
    Column("after_id", Text, primary_key=True),
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
)

# Why the queued jobs of each shape wait: one row to write, however long the queue.
waits = Table(
    "waits",
    metadata,
    Column("shape", Text, primary_key=True),
    required("reason", ReasonJson),
)

restarts = Table(
    "restarts",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    required("origin_id", ForeignKey("jobs.id")),
    Index("restarts_by_origin", "origin_id"),
)

attempts = Table(
    "attempts",
    metadata,
    Column("remote_name", SafeText, primary_key=True),
    required("job_id", ForeignKey("jobs.id")),
    required("replica", Integer),
    required("number", Integer),
    # No foreign key: its lock on the platform's row would be taken for every attempt.
    required("platform", SafeText),
    required("kind", Choice(Kind)),
    required("nodes", Integer),
    required("spec", TypedJson(Spec, UNKNOWN_SPEC)),
    required("created_at", UtcDateTime),
    required("state", Choice(AttemptState)),
    Column("reason", ReasonJson),
    Column("remote_id", SafeText),
    Column("remote_state", SafeText),
    Column("exit_code", BigInteger),
    Column("endpoint", SafeText),
    Column("started_at", UtcDateTime),
    Column("ended_at", UtcDateTime),
    Column("seen_at", UtcDateTime),
    Column("run_time", Interval),
    required("estimated", Boolean),
    Column("deadline", UtcDateTime),
    required("copies", JSON),
    Column("move_at", UtcDateTime),
    Column("moving", SafeText),
    # Copied from the job and the spec, so that usage is counted from this table alone.
    required("user", Text),
    Column("org", Text),
    Column("sweep_id", Text),
    Column("accelerator", SafeText),
    required("cards", BigInteger),
    Column("unit_price", Money),
    Column("max_runtime", Interval),
    required("scope", JSON),
    Column("sent_at", UtcDateTime),
    Column("doubt_until", UtcDateTime),
    required("resend", Boolean),
    required("stopping", Boolean),
    required("stop_sent", Boolean),
    required("listed", Boolean),
    required("misses", Integer),
    required("tries", Integer),
    Column("trouble", SafeText),
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    one_of("kind", Kind),
    one_of("state", AttemptState),
    *json_objects("copies", "scope"),
    UniqueConstraint("job_id", "replica", "number"),
    partial_index("attempts_one_live", "job_id", "replica", where="ended_at IS NULL", unique=True),
    partial_index("attempts_live", "platform", where="ended_at IS NULL"),
    partial_index("attempts_moves", "move_at", where="move_at IS NOT NULL"),
    partial_index("attempts_due", "platform", "due_at", where="due_at IS NOT NULL"),
)

logs = Table(
    "logs",
    metadata,
    Column("attempt", ForeignKey("attempts.remote_name"), primary_key=True),
    required("platform", Text),
    Column("cursor", Text),
    required("size", BigInteger),
    required("complete", Boolean),
    Column("fetched_at", UtcDateTime),
    Column("problem", SafeText),
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    partial_index("logs_due", "platform", "due_at", where="due_at IS NOT NULL"),
)

log_chunks = Table(
    "log_chunks",
    metadata,
    Column("attempt", ForeignKey("logs.attempt"), primary_key=True),
    # The offset just past the chunk's last byte.
    Column("upto", BigInteger, primary_key=True),
    required("data", LargeBinary),
)
