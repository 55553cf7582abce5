"""Tables for events, and for their deliveries to webhooks."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from pcm.domain.events import EventType
from pcm.domain.states import JobState
from pcm.domain.webhooks import DeliveryState
from pcm.store.columns import Choice, SafeText, Serial, UtcDateTime
from pcm.store.tables.base import json_objects, metadata, partial_index, required

# The event feed. An event is written in the same transaction as the change that it reports.
events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", UtcDateTime),
    required("type", Choice(EventType)),
    Column("job_id", SafeText),
    # The job's state at the time, for an event about a job.
    Column("state", Choice(JobState)),
    Column("platform", SafeText),
    required("message", SafeText),
    Index("events_by_job", "job_id", "id"),
    sqlite_autoincrement=True,
)

# The progress of each webhook. Its address and secret are only in the configuration.
webhooks = Table(
    "webhooks",
    metadata,
    Column("name", Text, primary_key=True),
    # Every event up to this id has been queued as a delivery, or was of an unwanted type.
    required("cursor", BigInteger),
    # How many calls have failed since the last one that succeeded.
    required("failures", Integer),
    Column("paused_until", UtcDateTime),
    # The error of the latest call, or null if it succeeded.
    Column("problem", SafeText),
)

# The webhooks' outboxes: one row for each event that is sent to each webhook.
deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Serial, primary_key=True),
    required("webhook", ForeignKey("webhooks.name")),
    required("event_id", BigInteger),
    Column("job_id", SafeText),
    required("payload", JSON),
    required("state", Choice(DeliveryState)),
    required("tries", Integer),
    # The error of the latest try, or null if it succeeded.
    Column("problem", SafeText),
    required("queued_at", UtcDateTime),
    # When to send it. Under a lease, when the lease runs out. It is set for at most one delivery of
    # each job to each webhook, which keeps a job's events in order.
    Column("due_at", UtcDateTime),
    # When it was delivered or given up. Null while it is pending.
    Column("ended_at", UtcDateTime),
    Column("lease", Text),
    *json_objects("payload"),
    UniqueConstraint("event_id", "webhook"),
    Index("deliveries_by_state", "state", "ended_at"),
    partial_index("deliveries_pending", "webhook", "job_id", where="ended_at IS NULL"),
    partial_index("deliveries_due", "webhook", "due_at", "id", where="due_at IS NOT NULL"),
    sqlite_autoincrement=True,
)
