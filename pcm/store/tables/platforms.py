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
from pcm.domain.platforms.standing import Cordon, Health, SyncReport
from pcm.store.columns import Choice, Moment, Packed, Why, Words
from pcm.store.tables.base import metadata, required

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
    Column("reason", Why),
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
