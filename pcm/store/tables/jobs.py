"""Tables for sweeps, jobs, their attempts and their logs."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from pcm.domain.catalogue.specs import UNKNOWN_SPEC, Spec
from pcm.domain.jobs.records import Stage
from pcm.domain.kinds import Kind
from pcm.domain.names import SWEEP_PREFIX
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

# Parameter sweeps. Each point of a sweep's grid is run by a job whose `sweep_id` refers here.
sweeps = Table(
    "sweeps",
    metadata,
    Column("id", SafeText, primary_key=True),
    required("user", Text),
    # The user's idempotency key. Submitting it again returns this sweep.
    Column("key", Text),
    Column("name", Text),
    required("document", JSON),
    required("created_at", UtcDateTime),
    Column("max_parallel", Integer),
    Column("pause_after_failures", Integer),
    # The sweep is paused when this reaches `pause_after_failures`.
    required("failures_in_a_row", Integer),
    required("paused", Boolean),
    *json_objects("document"),
    UniqueConstraint("user", "key"),
)

# What users asked to run. Each try on a platform is a row of `attempts`.
jobs = Table(
    "jobs",
    metadata,
    # The order of arrival. Imported jobs have negative values.
    Column("seq", Serial, primary_key=True),
    required("id", SafeText),
    required("user", SafeText),
    # The user's idempotency key. Submitting it again returns this job.
    Column("key", Text),
    Column("name", Text),
    required("kind", Choice(Kind)),
    # The job as the user described it (a `JobSpec`). A release rewrites it.
    required("document", JSON),
    # The document as it was submitted. Null unless a release has rewritten it.
    Column("submitted", JSON(none_as_null=True)),
    # The organisation that pays, if any.
    Column("org", Text),
    required("priority", Integer),
    Column("sweep_id", ForeignKey("sweeps.id")),
    # The job's position in its sweep's grid.
    Column("point", Integer),
    # How long an attempt may wait in a platform's queue before PCM considers moving it.
    Column("move_after", Interval),
    # For a saved job: the platforms that could run it, given its data.
    Column("candidates", TypedJson(tuple[str, ...], ())),
    # The platforms that the job was moved away from, the latest last.
    required("left", TypedJson(tuple[str, ...], ())),
    # True while a job that was submitted with `hold: true` waits for its release.
    required("saved", Boolean),
    # A digest of the release that ran the job, used to recognise a repeat of it.
    Column("release", Text),
    # How many of the jobs and sweeps in its `after` have yet to succeed.
    required("blockers", Integer),
    # The local directory against which the document's relative paths are resolved.
    Column("folder", SafeText),
    # A digest of everything that placement reads. Placement treats jobs of one shape alike.
    required("shape", Text),
    required("replicas", Integer),
    required("nodes", Integer),
    required("retries", Integer),
    Column("max_runtime", Interval),
    Column("max_wait", Interval),
    required("state", Choice(JobState)),
    # Why the job is in its state. For a job that waits to be placed, see `waits`.
    Column("reason", ReasonJson),
    # How many replicas wait for a platform. The job is in the queue while this is above 0.
    required("unplaced", Integer),
    # The platforms that refused the job as written, each with its error message.
    required("rejections", JSON),
    # Why the job must end. Once this is set, its attempts are stopped and no more are made.
    Column("halt", ReasonJson),
    required("created_at", UtcDateTime),
    Column("ended_at", UtcDateTime),
    # When `max_wait` runs out. Null once the job runs.
    Column("wait_until", UtcDateTime),
    # When the tick must next look at the job, for a time limit or the end of a quarantine.
    Column("alarm_at", UtcDateTime),
    # Jobs of one lane wait behind one another. Earlier releases leave it "".
    Column("lane", Text, nullable=False, server_default=""),
    # True once an operator has put the job ahead of everyone's.
    Column("prioritized", Boolean, nullable=False, server_default=false()),
    # When its wait for a platform began, if that was later than `created_at`.
    Column("queued_at", UtcDateTime),
    # How the job reached PCM (an `Origin`). With any other value, its document counts as damaged.
    Column("origin", Text, nullable=False, server_default="direct"),
    # True if the document names secrets, which must then be hidden in what platforms return.
    Column("has_secrets", Boolean, nullable=False, server_default=false()),
    # The pipeline that the job belongs to, and the name of the step that it runs.
    Column("pipeline_id", Text),
    Column("step", Text),
    one_of("kind", Kind),
    one_of("state", JobState),
    *json_objects("document", "submitted", "rejections"),
    UniqueConstraint("id"),
    UniqueConstraint("user", "key"),
    Index("jobs_by_user_and_state", "user", "state", "seq"),
    partial_index("jobs_by_org_and_state", "org", "state", "seq", where="org IS NOT NULL"),
    Index("jobs_by_state", "state", "seq"),
    partial_index("jobs_in_lanes", "lane", "seq", where="unplaced > 0"),
    partial_index("jobs_by_runtime", "lane", "max_runtime", "seq", where="unplaced > 0"),
    partial_index("jobs_by_sweep", "sweep_id", "seq", where="sweep_id IS NOT NULL"),
    partial_index("jobs_by_pipeline", "pipeline_id", "seq", where="pipeline_id IS NOT NULL"),
    partial_index("jobs_failures", "state", "ended_at", where="state = 'failed'"),
    partial_index("jobs_alarms", "alarm_at", where="alarm_at IS NOT NULL"),
)


def group_column(group_id: str) -> Column[str]:
    """Return the column of `jobs` that refers to this sweep or pipeline."""
    return jobs.c.sweep_id if group_id.startswith(SWEEP_PREFIX) else jobs.c.pipeline_id


# The job `job_id` waits for the job or group `after_id`. The row is deleted when the outcome of
# `after_id` has been applied to the waiting job.
dependencies = Table(
    "dependencies",
    metadata,
    Column("after_id", Text, primary_key=True),
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
)

# The job `job_id` is a restarted copy. `origin_id` is the first job in its chain of restarts.
restarts = Table(
    "restarts",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    required("origin_id", ForeignKey("jobs.id")),
    Index("restarts_by_origin", "origin_id"),
)

# One try of one replica of a job on one platform, and so at most one remote job.
attempts = Table(
    "attempts",
    metadata,
    # The remote job's name, derived from the installation, job, replica and attempt number.
    Column("remote_name", SafeText, primary_key=True),
    required("job_id", ForeignKey("jobs.id")),
    required("replica", Integer),
    # The attempt's number within its replica, counting from 0.
    required("number", Integer),
    # This has no foreign key, because one would lock the platform's row for every new attempt.
    required("platform", SafeText),
    required("kind", Choice(Kind)),
    required("nodes", Integer),
    # The spec and its price as they were at placement.
    required("spec", TypedJson(Spec, UNKNOWN_SPEC)),
    required("created_at", UtcDateTime),
    required("state", Choice(AttemptState)),
    Column("reason", ReasonJson),
    # The platform's id for the job. Null until the job is known to have been created.
    Column("remote_id", SafeText),
    # The platform's own word for the job's status.
    Column("remote_state", SafeText),
    Column("exit_code", BigInteger),
    # The address of a service or a notebook.
    Column("endpoint", SafeText),
    Column("started_at", UtcDateTime),
    # Set exactly when the state is final. An attempt is "live" while this is null.
    Column("ended_at", UtcDateTime),
    # When the platform last reported on the job. See also `listed`.
    Column("seen_at", UtcDateTime),
    Column("run_time", Interval),
    # True if the times are PCM's own observations, because the platform gave none.
    required("estimated", Boolean),
    # When `max_runtime` runs out.
    Column("deadline", UtcDateTime),
    # What the job's `@names` stood for at placement.
    required("copies", JSON),
    # When to consider taking the job out of the platform's queue and placing it elsewhere.
    Column("move_at", UtcDateTime),
    # Why the attempt is being stopped in order to be placed again.
    Column("moving", SafeText),
    # The columns from here to `max_runtime` are copied from the job and the spec, so that usage can
    # be counted from this table alone. `cards` is the total over all nodes.
    required("user", Text),
    Column("org", Text),
    Column("sweep_id", Text),
    Column("accelerator", SafeText),
    required("cards", BigInteger),
    Column("unit_price", Money),
    Column("max_runtime", Interval),
    # Where on the platform the job was sent, such as a workspace. Later calls use this, so a change
    # to the configuration does not lose the job.
    required("scope", JSON),
    # The time of the first send that may have got through.
    Column("sent_at", UtcDateTime),
    # Set while the outcome of the create is unknown, to the deadline of the last send.
    Column("doubt_until", UtcDateTime),
    # True to send again despite an unknown outcome, as the platform refuses duplicate names.
    required("resend", Boolean),
    # True once the attempt is to be stopped.
    required("stopping", Boolean),
    # True once the platform has accepted a stop, or answered it with "no such job".
    required("stop_sent", Boolean),
    # True if the last polling pass saw it. That pass's `polled_at` then counts as `seen_at`.
    required("listed", Boolean),
    # How many times in a row the platform has said that there is no such job.
    required("misses", Integer),
    # How many calls in a row have settled nothing. It decides how long to back off.
    required("tries", Integer),
    # Why the last call about this attempt failed.
    Column("trouble", SafeText),
    # When a worker should next call the platform. Under a lease, when the lease runs out.
    Column("due_at", UtcDateTime),
    # A random token that identifies the claim of the worker that is making the call.
    Column("lease", Text),
    # How many creates the platform has answered unclearly while it was otherwise working.
    Column("fruitless_creates", Integer, nullable=False, server_default="0"),
    # The first letter of the job's id, by which a busy platform's polling is divided.
    Column("poll_part", Text, nullable=False, server_default=""),
    # The spec's card, and the cores and memory that the job asked for on each node.
    Column("card", SafeText),
    Column("cpu", Double),
    Column("memory_bytes", BigInteger),
    # How many of the replica's earlier attempts have run and failed. Earlier releases leave it 0.
    Column("run", Integer, nullable=False, server_default="0"),
    # Whether files must be, or have been, sent to the platform. Null if the attempt needs none.
    Column("stage", Choice(Stage)),
    # True if its outputs are collected when it ends. They then have a row in `collections`.
    Column("collect", Boolean, nullable=False, server_default=false()),
    one_of("kind", Kind),
    one_of("state", AttemptState),
    one_of("stage", Stage),
    *json_objects("copies", "scope"),
    UniqueConstraint("job_id", "replica", "number"),
    partial_index("attempts_one_live", "job_id", "replica", where="ended_at IS NULL", unique=True),
    partial_index("attempts_live", "platform", "poll_part", where="ended_at IS NULL"),
    partial_index("attempts_live_by_user", "user", where="ended_at IS NULL"),
    partial_index("attempts_live_by_org", "org", where="ended_at IS NULL AND org IS NOT NULL"),
    partial_index(
        "attempts_live_by_sweep", "sweep_id", where="ended_at IS NULL AND sweep_id IS NOT NULL"
    ),
    partial_index("attempts_moves", "move_at", where="move_at IS NOT NULL"),
    partial_index("attempts_due", "platform", "due_at", where="due_at IS NOT NULL"),
)

# How much of each attempt's log has been fetched. A row is added when a reader first asks.
logs = Table(
    "logs",
    metadata,
    Column("attempt", ForeignKey("attempts.remote_name"), primary_key=True),
    required("platform", Text),
    # The adapter's own marker of where the next fetch continues.
    Column("cursor", Text),
    # The number of bytes stored in `log_chunks`.
    required("size", BigInteger),
    # True once there is nothing more to fetch.
    required("complete", Boolean),
    # When the latest fetch began.
    Column("fetched_at", UtcDateTime),
    # Why the latest fetch failed.
    Column("problem", SafeText),
    # When a worker should fetch more. Under a lease, when the lease runs out.
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    # The end of the latest fetch, encrypted, while it may be the start of one of the job's secrets.
    Column("held_back", Text),
    # When the latest fetch began that left nothing more to fetch for the moment.
    Column("caught_up_at", UtcDateTime),
    # Until then, a worker fetches page after page without being asked for each.
    Column("copy_until", UtcDateTime),
    # True while a reader waits for the end of the log, which is then fetched before the next page.
    Column("tail_wanted", Boolean),
    # When the platform was last asked for the end.
    Column("tail_at", UtcDateTime),
    # What it gave, with secrets masked. It is dropped when `log_chunks` catches up.
    Column("tail", LargeBinary),
    # True if the log had stopped growing by then.
    Column("tail_is_final", Boolean),
    # The size of the whole log at that time, if the platform said.
    Column("remote_size", BigInteger),
    partial_index("logs_due", "platform", "due_at", where="due_at IS NOT NULL"),
)

# The bytes of the logs, in the pieces in which they were fetched.
log_chunks = Table(
    "log_chunks",
    metadata,
    Column("attempt", ForeignKey("logs.attempt"), primary_key=True),
    # The offset just past the chunk's last byte.
    Column("upto", BigInteger, primary_key=True),
    required("data", LargeBinary),
)
