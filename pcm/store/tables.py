"""The schema. Columns are named after the fields of the domain's records."""

from decimal import Decimal
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

from pcm.domain.abilities import Abilities
from pcm.domain.duties import Duty
from pcm.domain.events import EventType
from pcm.domain.inquiries import Answer
from pcm.domain.kinds import Kind
from pcm.domain.ledger import LineType
from pcm.domain.past import PastJob
from pcm.domain.quota import Narrowing, Scope
from pcm.domain.reasons import Reason
from pcm.domain.recovery import SurveyState
from pcm.domain.remote import Sighting
from pcm.domain.specs import Shelf, Spec
from pcm.domain.standing import Cordon, Health, SyncReport
from pcm.domain.states import AttemptState, JobState
from pcm.domain.webhooks import DeliveryState
from pcm.store.columns import Choice, Moment, Money, Packed, Serial, Span, Words

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
    }
)


def required(name: str, *args: Any) -> Column[Any]:
    return Column(name, *args, nullable=False)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    """Workers' queries use these, so that their cost follows live work and not history."""
    return Index(
        name, *columns, unique=unique, postgresql_where=text(where), sqlite_where=text(where)
    )


installation = Table(
    "installation",
    metadata,
    Column("id", Text, primary_key=True),
    # Stored, because producers charge and report too, and they may have no configuration file.
    Column("timezone", Text),
    # The highest id of any pruned event. A feed's cursor below it has missed some.
    Column("pruned_to", BigInteger),
)

platforms = Table(
    "platforms",
    metadata,
    Column("name", Text, primary_key=True),
    required("type", Text),
    required("cluster_id", Text),
    Column("abilities", Packed(Abilities)),
    Column("max_active", BigInteger),
    required("retired", Boolean),
    Column("served_until", Moment),
    required("health", Choice(Health)),
    Column("health_message", Words),
    Column("held_since", Moment),
    required("failures", Integer),
    Column("polled_at", Moment),
    Column("synced_at", Moment),
    Column("last_sync", Packed(SyncReport)),
    Column("balance", Packed(Decimal)),
    Column("cordon", Packed(Cordon)),
    # The rate limit's next free slot.
    Column("next_call_at", Moment),
)

gates = Table(
    "gates",
    metadata,
    Column("platform", ForeignKey("platforms.name"), primary_key=True),
    Column("kind", Choice(Kind), primary_key=True),
    required("window", Integer),
    required("refusals", Integer),
    Column("closed_until", Moment),
    Column("reason", Packed(Reason)),
)

duties = Table(
    "duties",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("duty", Choice(Duty), primary_key=True),
    Column("due_at", Moment),
    # A wake-up is on its way, so another would add nothing.
    Column("woken_at", Moment),
    Column("lease", Text),
    Column("lease_until", Moment),
    Column("done_at", Moment),
    # On the tick's row: control workers keep pushing it forward.
    Column("served_until", Moment),
)

# A name that is absent is empty, since a unique constraint takes any two nulls to differ.
queues = Table(
    "queues",
    metadata,
    Column("id", Serial, primary_key=True),
    required("platform", ForeignKey("platforms.name")),
    required("centre", Words),
    required("pool", Words),
    required("accelerator", Words),
    required("card", Words),
    UniqueConstraint("platform", "centre", "pool", "accelerator", "card"),
)

specs = Table(
    "specs",
    metadata,
    Column("id", Serial, primary_key=True),
    required("platform", ForeignKey("platforms.name")),
    required("centre", Words),
    required("queue", Words),
    required("source_id", Words),
    required("kinds", Packed(frozenset[Kind])),
    Column("accelerator", Words),
    Column("card", Words),
    required("cards", Integer),
    Column("cpu", Double),
    Column("memory_bytes", BigInteger),
    Column("card_memory_bytes", BigInteger),
    Column("shared_memory_bytes", BigInteger),
    Column("internet", Boolean),
    Column("max_nodes", BigInteger),
    Column("price", Packed(Decimal)),
    required("detail", JSON),
    required("status", Choice(Shelf)),
    required("available", Boolean),
    Column("unit_price", Money),
    required("priced_by_operator", Boolean),
    required("synced", Boolean),
    required("queue_id", ForeignKey("queues.id")),
    UniqueConstraint("platform", "centre", "queue", "source_id"),
)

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
    Column("candidates", Packed(tuple[str, ...])),
    required("left", Packed(tuple[str, ...])),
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
    Column("reason", Packed(Reason)),
    required("unplaced", Integer),
    required("rejections", JSON),
    Column("halt", Packed(Reason)),
    required("created_at", Moment),
    Column("ended_at", Moment),
    Column("wait_until", Moment),
    Column("alarm_at", Moment),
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
    required("reason", Packed(Reason)),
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
    required("spec", Packed(Spec)),
    required("created_at", Moment),
    required("state", Choice(AttemptState)),
    Column("reason", Packed(Reason)),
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
    UniqueConstraint("job_id", "replica", "number"),
    partial_index("attempts_one_live", "job_id", "replica", where="ended_at IS NULL", unique=True),
    partial_index("attempts_live", "platform", where="ended_at IS NULL"),
    partial_index("attempts_moves", "move_at", where="move_at IS NOT NULL"),
    partial_index("attempts_due", "platform", "due_at", where="due_at IS NOT NULL"),
)

# Stands in for the attempt of a job from an earlier system. Only a backfill works on it.
imported = Table(
    "imported",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    required("platform", ForeignKey("platforms.name")),
    required("earlier_id", Text),
    required("past", Packed(PastJob)),
    Column("spec", Packed(Spec)),
    Column("problem", Words),
    required("tries", Integer),
    Column("due_at", Moment),
    Column("lease", Text),
    UniqueConstraint("platform", "earlier_id"),
    partial_index("imported_due", "platform", "due_at", where="due_at IS NOT NULL"),
)

events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", Moment),
    required("type", Choice(EventType)),
    Column("job_id", Words),
    Column("state", Choice(JobState)),
    Column("platform", Words),
    required("message", Words),
    Index("events_by_job", "job_id", "id"),
    sqlite_autoincrement=True,
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("name", Text, primary_key=True),
    required("cursor", BigInteger),
    required("failures", Integer),
    Column("paused_until", Moment),
    Column("problem", Words),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Serial, primary_key=True),
    required("webhook", ForeignKey("webhooks.name")),
    required("event_id", BigInteger),
    Column("job_id", Words),
    required("payload", JSON),
    required("state", Choice(DeliveryState)),
    required("tries", Integer),
    Column("problem", Words),
    required("queued_at", Moment),
    Column("due_at", Moment),
    Column("ended_at", Moment),
    Column("lease", Text),
    UniqueConstraint("event_id", "webhook"),
    Index("deliveries_by_state", "state", "ended_at"),
    partial_index("deliveries_pending", "webhook", "job_id", where="ended_at IS NULL"),
    partial_index("deliveries_due", "webhook", "due_at", "id", where="due_at IS NOT NULL"),
    sqlite_autoincrement=True,
)

# These two have rows only from `pcm db restored` until work resumes.
surveys = Table(
    "surveys",
    metadata,
    Column("platform", Text, primary_key=True),
    required("began_at", Moment),
    required("since", Moment),
    required("state", Choice(SurveyState)),
    Column("problem", Words),
)

findings = Table(
    "findings",
    metadata,
    Column("id", Serial, primary_key=True),
    required("job_id", Text),
    required("platform", Text),
    required("sighting", Packed(Sighting)),
    required("scope", JSON),
    Index("findings_by_job", "job_id"),
)

strays = Table(
    "strays",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("remote_id", Words, primary_key=True),
    required("remote_name", Words),
    required("kind", Choice(Kind)),
    Column("job_id", ForeignKey("jobs.id")),
    required("found_at", Moment),
    Column("gone_at", Moment),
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

# A row is deleted when its asker has read it or given up, and else when it expires.
inquiries = Table(
    "inquiries",
    metadata,
    Column("id", Text, primary_key=True),
    required("platform", Text),
    required("topic", Text),
    Column("attempt", Text),
    Column("answer", Packed(Answer)),
    Column("due_at", Moment),
    Column("lease", Text),
    required("expires_at", Moment),
)

restarts = Table(
    "restarts",
    metadata,
    Column("job_id", ForeignKey("jobs.id"), primary_key=True),
    required("origin_id", ForeignKey("jobs.id")),
    Index("restarts_by_origin", "origin_id"),
)

copies = Table(
    "copies",
    metadata,
    Column("type", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("platform", Text, primary_key=True),
    required("reference", Text),
)

orgs = Table("orgs", metadata, Column("name", Text, primary_key=True))

members = Table(
    "members",
    metadata,
    Column("user", Text, primary_key=True),
    Column("org", ForeignKey("orgs.name"), primary_key=True),
)

scenes = Table(
    "scenes",
    metadata,
    Column("name", Text, primary_key=True),
    required("kind", Choice(Kind)),
    required("public", Boolean),
)

scene_specs = Table(
    "scene_specs",
    metadata,
    Column("scene", ForeignKey("scenes.name", ondelete="CASCADE"), primary_key=True),
    Column("spec_id", ForeignKey("specs.id"), primary_key=True),
)

scene_orgs = Table(
    "scene_orgs",
    metadata,
    Column("scene", ForeignKey("scenes.name", ondelete="CASCADE"), primary_key=True),
    Column("org", ForeignKey("orgs.name"), primary_key=True),
)

quotas = Table(
    "quotas",
    metadata,
    Column("scope", Choice(Scope), primary_key=True),
    # Empty for the default.
    Column("subject", Text, primary_key=True),
    Column("narrowing", Packed(Narrowing), primary_key=True),
    Column("temporary", Boolean, primary_key=True),
    Column("jobs", BigInteger),
    Column("cards", BigInteger),
    Column("budget", Money),
    Column("stop_running", Boolean),
    Column("expires_at", Moment),
)

# Triggers, which the migration makes, refuse to change or delete a line.
ledger = Table(
    "ledger",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", Moment),
    required("type", Choice(LineType)),
    required("month", Text),
    required("job_id", Text),
    Column("job_name", Text),
    required("attempt", Text),
    Column("remote_id", Words),
    required("user", Text),
    Column("org", Text),
    required("kind", Choice(Kind)),
    required("platform", Text),
    Column("accelerator", Words),
    required("cards", BigInteger),
    required("nodes", Integer),
    Column("unit_price", Money),
    required("run_time", Span),
    Column("amount", Money),
    required("estimated", Boolean),
    Column("reason", Words),
    Column("actor", Text),
    Index("ledger_by_month", "month"),
    Index("ledger_by_job", "job_id"),
    partial_index("ledger_once", "attempt", "month", where="type = 'charge'", unique=True),
)

# The ledger's running totals, which budgets are checked against. An absent name is empty.
spending = Table(
    "spending",
    metadata,
    Column("month", Text, primary_key=True),
    Column("user", Text, primary_key=True),
    Column("org", Text, primary_key=True),
    Column("kind", Choice(Kind), primary_key=True),
    Column("platform", Text, primary_key=True),
    Column("accelerator", Words, primary_key=True),
    required("amount", Money),
)

# Each day's weighted seconds, for fair share.
shares = Table(
    "shares",
    metadata,
    Column("day", Date, primary_key=True),
    Column("org", Text, primary_key=True),
    Column("user", Text, primary_key=True),
    required("seconds", Double),
)

# Running totals for the metrics. An absent name is empty.
counters = Table(
    "counters",
    metadata,
    Column("metric", Text, primary_key=True),
    Column("platform", Text, primary_key=True),
    Column("operation", Text, primary_key=True),
    Column("part", Text, primary_key=True),
    required("total", Double),
)

audit = Table(
    "audit",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", Moment),
    required("actor", Text),
    required("topic", Text),
    required("subject", Words),
    required("action", Text),
    Column("old", JSON(none_as_null=True)),
    Column("new", JSON(none_as_null=True)),
    Column("reason", Words),
    Index("audit_by_subject", "topic", "subject", "id"),
)
