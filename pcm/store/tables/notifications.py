"""Events, and their deliveries to webhooks."""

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

events = Table(
    "events",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", UtcDateTime),
    required("type", Choice(EventType)),
    Column("job_id", SafeText),
    Column("state", Choice(JobState)),
    Column("platform", SafeText),
    required("message", SafeText),
    Index("events_by_job", "job_id", "id"),
    sqlite_autoincrement=True,
)

webhooks = Table(
    "webhooks",
    metadata,
    Column("name", Text, primary_key=True),
    required("cursor", BigInteger),
    required("failures", Integer),
    Column("paused_until", UtcDateTime),
    Column("problem", SafeText),
)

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
    Column("problem", SafeText),
    required("queued_at", UtcDateTime),
    Column("due_at", UtcDateTime),
    Column("ended_at", UtcDateTime),
    Column("lease", Text),
    *json_objects("payload"),
    UniqueConstraint("event_id", "webhook"),
    Index("deliveries_by_state", "state", "ended_at"),
    partial_index("deliveries_pending", "webhook", "job_id", where="ended_at IS NULL"),
    partial_index("deliveries_due", "webhook", "due_at", "id", where="due_at IS NOT NULL"),
    sqlite_autoincrement=True,
)
