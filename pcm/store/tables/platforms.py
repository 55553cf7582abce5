"""Platforms, and the work that is due on their queues."""

from decimal import Decimal

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Integer,
    Table,
    Text,
)

from pcm.domain.duties import Duty
from pcm.domain.kinds import Kind
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.inquiries import Answer
from pcm.domain.platforms.state import Cordon, Health, SyncReport
from pcm.store.columns import Choice, ReasonJson, SafeText, TypedJson, UtcDateTime
from pcm.store.tables.base import metadata, required

platforms = Table(
    "platforms",
    metadata,
    Column("name", Text, primary_key=True),
    required("type", Text),
    required("cluster_id", Text),
    Column("abilities", TypedJson(Abilities)),
    Column("max_active", BigInteger),
    required("retired", Boolean),
    Column("served_until", UtcDateTime),
    required("health", Choice(Health)),
    Column("health_message", SafeText),
    Column("held_since", UtcDateTime),
    required("failures", Integer),
    Column("polled_at", UtcDateTime),
    Column("synced_at", UtcDateTime),
    Column("last_sync", TypedJson(SyncReport)),
    Column("balance", TypedJson(Decimal)),
    Column("cordon", TypedJson(Cordon)),
    # The rate limit's next free slot.
    Column("next_call_at", UtcDateTime),
)

gates = Table(
    "gates",
    metadata,
    Column("platform", ForeignKey("platforms.name"), primary_key=True),
    Column("kind", Choice(Kind), primary_key=True),
    required("window", Integer),
    required("refusals", Integer),
    Column("closed_until", UtcDateTime),
    Column("reason", ReasonJson),
)

duties = Table(
    "duties",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("duty", Choice(Duty), primary_key=True),
    Column("due_at", UtcDateTime),
    # A wake-up is on its way, so another would add nothing.
    Column("woken_at", UtcDateTime),
    Column("lease", Text),
    Column("lease_until", UtcDateTime),
    Column("done_at", UtcDateTime),
    # On the tick's row: control workers keep pushing it forward.
    Column("served_until", UtcDateTime),
)

strays = Table(
    "strays",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("remote_id", SafeText, primary_key=True),
    required("remote_name", SafeText),
    required("kind", Choice(Kind)),
    Column("job_id", ForeignKey("jobs.id")),
    required("found_at", UtcDateTime),
    Column("gone_at", UtcDateTime),
)

# A row is deleted when its asker has read it or given up, and else when it expires.
inquiries = Table(
    "inquiries",
    metadata,
    Column("id", Text, primary_key=True),
    required("platform", Text),
    required("topic", Text),
    Column("attempt", Text),
    Column("answer", TypedJson(Answer)),
    Column("due_at", UtcDateTime),
    Column("lease", Text),
    required("expires_at", UtcDateTime),
)
