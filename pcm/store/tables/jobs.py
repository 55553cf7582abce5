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
from pcm.store.columns import Choice, Moment, Money, Packed, Serial, Span, Why, Words
from pcm.store.tables.base import json_objects, metadata, one_of, partial_index, required

sweeps = Table(
    "sweeps",
    metadata,
    Column("id", Words, primary_key=True),
    required("user", Text),
    Column("key", Text),
    Column("name", Text),
    required("document", JSON),
    required("created_at", Moment),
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
    required("id", Words),
    required("user", Words),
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
    Column("move_after", Span),
    Column("candidates", Packed(tuple[str, ...], ())),
    required("left", Packed(tuple[str, ...], ())),
    required("saved", Boolean),
    Column("release", Text),
    required("blockers", Integer),
    Column("folder", Words),
    required("shape", Text),
    required("replicas", Integer),
    required("nodes", Integer),
    required("retries", Integer),
    Column("max_runtime", Span),
    Column("max_wait", Span),
    required("state", Choice(JobState)),
    Column("reason", Why),
    required("unplaced", Integer),
    required("rejections", JSON),
    Column("halt", Why),
    required("created_at", Moment),
    Column("ended_at", Moment),
    Column("wait_until", Moment),
    Column("alarm_at", Moment),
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
    required("reason", Why),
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
    Column("remote_name", Words, primary_key=True),
    required("job_id", ForeignKey("jobs.id")),
    required("replica", Integer),
    required("number", Integer),
    # No foreign key: its lock on the platform's row would be taken for every attempt.
    required("platform", Words),
    required("kind", Choice(Kind)),
    required("nodes", Integer),
    required("spec", Packed(Spec, UNKNOWN_SPEC)),
    required("created_at", Moment),
    required("state", Choice(AttemptState)),
    Column("reason", Why),
    Column("remote_id", Words),
    Column("remote_state", Words),
    Column("exit_code", BigInteger),
    Column("endpoint", Words),
    Column("started_at", Moment),
    Column("ended_at", Moment),
    Column("seen_at", Moment),
    Column("run_time", Span),
    required("estimated", Boolean),
    Column("deadline", Moment),
    required("copies", JSON),
    Column("move_at", Moment),
    Column("moving", Words),
    # Copied from the job and the spec, so that usage is counted from this table alone.
    required("user", Text),
    Column("org", Text),
    Column("sweep_id", Text),
    Column("accelerator", Words),
    required("cards", BigInteger),
    Column("unit_price", Money),
    Column("max_runtime", Span),
    required("scope", JSON),
    Column("sent_at", Moment),
    Column("doubt_until", Moment),
    required("resend", Boolean),
    required("stopping", Boolean),
    required("stop_sent", Boolean),
    required("listed", Boolean),
    required("misses", Integer),
    required("tries", Integer),
    Column("trouble", Words),
    Column("due_at", Moment),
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
    Column("fetched_at", Moment),
    Column("problem", Words),
    Column("due_at", Moment),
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
