"""Tables for quotas, charges and past use."""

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
from pcm.domain.billing.quota import QuotaFilter, Scope
from pcm.domain.kinds import Kind
from pcm.store.columns import Choice, Interval, Money, SafeText, Serial, TypedJson, UtcDateTime
from pcm.store.tables.base import metadata, partial_index, required

# Limits on users and organisations. A null figure is one that this quota does not set.
quotas = Table(
    "quotas",
    metadata,
    # Whether the subject is a user or an organisation.
    Column("scope", Choice(Scope), primary_key=True),
    # The user's or organisation's name, or "" for the scope's default quota.
    Column("subject", Text, primary_key=True),
    # The kinds, platforms and accelerators that the quota applies to.
    Column("narrowing", TypedJson(QuotaFilter), primary_key=True),
    # True if `expires_at` is set. A temporary quota can exist beside a permanent one.
    Column("temporary", Boolean, primary_key=True),
    Column("jobs", BigInteger),
    Column("cards", BigInteger),
    # The most that may be spent in a month.
    Column("budget", Money),
    # Whether jobs that are already running are stopped when the budget is exhausted.
    Column("stop_running", Boolean),
    Column("expires_at", UtcDateTime),
)

# Charges and corrections. Triggers, created by the migration, refuse to change or delete a line.
ledger = Table(
    "ledger",
    metadata,
    Column("id", Serial, primary_key=True),
    required("at", UtcDateTime),
    required("type", Choice(LineType)),
    # YYYY-MM, in the installation's time zone. An attempt has a charge for each month it ran in.
    required("month", Text),
    required("job_id", Text),
    Column("job_name", Text),
    # The attempt's remote name.
    required("attempt", Text),
    Column("remote_id", SafeText),
    required("user", Text),
    Column("org", Text),
    required("kind", Choice(Kind)),
    required("platform", Text),
    Column("accelerator", SafeText),
    # The total over all nodes.
    required("cards", BigInteger),
    required("nodes", Integer),
    # The price of one node for one hour.
    Column("unit_price", Money),
    required("run_time", Interval),
    # Null for time that ran at an unknown price.
    Column("amount", Money),
    # True if the run time is PCM's own observation, because the platform gave none.
    required("estimated", Boolean),
    # For a correction: why it was made, and (in `actor`) by whom.
    Column("reason", SafeText),
    Column("actor", Text),
    Index("ledger_by_month", "month"),
    Index("ledger_by_job", "job_id"),
    partial_index("ledger_once", "attempt", "month", where="type = 'charge'", unique=True),
)

# Running totals of the ledger, which budgets are checked against. A missing organisation or
# accelerator is stored as "".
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

# Each payer's use on each day (UTC), for fair share. A missing organisation is stored as "".
shares = Table(
    "shares",
    metadata,
    Column("day", Date, primary_key=True),
    Column("org", Text, primary_key=True),
    Column("user", Text, primary_key=True),
    # Run time multiplied by cards, or by nodes for an attempt with no cards.
    required("seconds", Double),
)
