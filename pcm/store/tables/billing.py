"""Quotas, and what has been used."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    Index,
    Integer,
    Table,
    Text,
)

from pcm.domain.billing.ledger import LineType
from pcm.domain.billing.quota import Narrowing, Scope
from pcm.domain.kinds import Kind
from pcm.store.columns import Choice, Interval, Money, SafeText, Serial, TypedJson, UtcDateTime
from pcm.store.tables.base import metadata, partial_index, required

quotas = Table(
    "quotas",
    metadata,
    Column("scope", Choice(Scope), primary_key=True),
    # Empty for the default.
    Column("subject", Text, primary_key=True),
    Column("narrowing", TypedJson(Narrowing), primary_key=True),
    Column("temporary", Boolean, primary_key=True),
    Column("jobs", BigInteger),
    Column("cards", BigInteger),
    Column("budget", Money),
    Column("stop_running", Boolean),
    Column("expires_at", UtcDateTime),
)

# Triggers, which the migration makes, refuse to change or delete a line.
ledger = Table(
    "ledger",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", UtcDateTime),
    required("type", Choice(LineType)),
    required("month", Text),
    required("job_id", Text),
    Column("job_name", Text),
    required("attempt", Text),
    Column("remote_id", SafeText),
    required("user", Text),
    Column("org", Text),
    required("kind", Choice(Kind)),
    required("platform", Text),
    Column("accelerator", SafeText),
    required("cards", BigInteger),
    required("nodes", Integer),
    Column("unit_price", Money),
    required("run_time", Interval),
    Column("amount", Money),
    required("estimated", Boolean),
    Column("reason", SafeText),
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
    Column("accelerator", SafeText, primary_key=True),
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
