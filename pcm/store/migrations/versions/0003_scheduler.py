"""Lanes, reservations, limits on cards, gates for one size of job, and polling in parts."""

import json
import secrets

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_TIME = sa.DateTime(timezone=True)
_ANY_SIZE = '{"card":"","cards":0,"nodes":0,"cpu":0.0,"memory_bytes":0}'


def upgrade() -> None:
    _divide_polling()
    _put_jobs_in_lanes()
    _count_cards_and_cores()
    _give_gates_a_size()
    _create_scheduler_tables()


def _put_jobs_in_lanes() -> None:
    op.add_column("jobs", sa.Column("lane", sa.Text(), nullable=False, server_default=""))
    op.add_column(
        "jobs", sa.Column("prioritized", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("jobs", sa.Column("queued_at", _TIME))
    # Jobs of one shape belong in one lane, so each shape becomes a lane.
    op.execute("UPDATE jobs SET lane = shape WHERE ended_at IS NULL")
    op.drop_index("jobs_unplaced", "jobs")
    _index("jobs_in_lanes", "jobs", ["lane", "seq"], "unplaced > 0")
    _index("jobs_by_runtime", "jobs", ["lane", "max_runtime", "seq"], "unplaced > 0")


def _count_cards_and_cores() -> None:
    op.add_column("platforms", sa.Column("max_cards", sa.Text()))
    op.add_column("platforms", sa.Column("capacity", sa.Text()))
    op.add_column("attempts", sa.Column("card", sa.Text()))
    op.add_column("attempts", sa.Column("cpu", sa.Double()))
    op.add_column("attempts", sa.Column("memory_bytes", sa.BigInteger()))
    live = "ended_at IS NULL"
    connection = op.get_bind()
    by_card: dict[str | None, list[str]] = {}
    for name, spec in connection.execute(
        sa.text(f"SELECT remote_name, spec FROM attempts WHERE {live}")
    ):
        by_card.setdefault(_card_of(spec), []).append(name)
    update = sa.text("UPDATE attempts SET card = :card WHERE remote_name IN :names")
    update = update.bindparams(sa.bindparam("names", expanding=True))
    for card, names in by_card.items():
        for start in range(0, len(names) if card else 0, 500):
            connection.execute(update, {"card": card, "names": names[start : start + 500]})
    _index("attempts_live_by_user", "attempts", ["user"], live)
    _index("attempts_live_by_org", "attempts", ["org"], f"{live} AND org IS NOT NULL")
    _index("attempts_live_by_sweep", "attempts", ["sweep_id"], f"{live} AND sweep_id IS NOT NULL")


def _card_of(stored_spec: str) -> str | None:
    """Return the card of an attempt's spec, or None if it has none or is damaged."""
    try:
        card = json.loads(stored_spec)["card"]
    except (ValueError, KeyError, TypeError):
        return None
    return card if isinstance(card, str) else None


def _give_gates_a_size() -> None:
    """Build the table again, because SQLite cannot change a primary key."""
    columns = 'platform, kind, "window", refusals, closed_until, reason'
    op.execute(f"CREATE TABLE old_gates AS SELECT {columns} FROM gates")
    op.drop_table("gates")
    op.create_table(
        "gates",
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("size", sa.Text(), nullable=False),
        sa.Column("window", sa.Integer(), nullable=False),
        sa.Column("refusals", sa.Integer(), nullable=False),
        sa.Column("closed_until", _TIME),
        sa.Column("reason", sa.Text()),
        sa.ForeignKeyConstraint(["platform"], ["platforms.name"], name=op.f("gates_platform_fk")),
        sa.PrimaryKeyConstraint("platform", "kind", "size", name=op.f("gates_pk")),
    )
    copy = sa.text(f"INSERT INTO gates (size, {columns}) SELECT :size, {columns} FROM old_gates")
    op.execute(copy.bindparams(size=_ANY_SIZE))
    op.drop_table("old_gates")


def _create_scheduler_tables() -> None:
    op.create_table(
        "lanes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("org", sa.Text()),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("prioritized", sa.Boolean(), nullable=False),
        sa.Column("jobs", sa.BigInteger(), nullable=False),
        sa.Column("first_seq", sa.BigInteger(), nullable=False),
        sa.Column("since", _TIME, nullable=False),
        sa.Column("weight", sa.BigInteger(), nullable=False),
        sa.Column("shortest", sa.BigInteger()),
        sa.Column("total_runtime", sa.Double(), nullable=False),
        sa.Column("needs", sa.Text(), nullable=False),
        sa.Column("due_at", _TIME),
        sa.Column("examined_in", sa.BigInteger(), nullable=False),
        sa.Column("owners", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("lanes_pk")),
    )
    op.create_index("lanes_by_pass", "lanes", ["examined_in"])
    _index("lanes_due", "lanes", ["due_at"], "due_at IS NOT NULL")
    _index("lanes_empty", "lanes", ["examined_in"], "jobs = 0")
    op.create_table(
        "reservations",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("bottleneck", sa.Text(), nullable=False),
        sa.Column("claims", sa.Text(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("prioritized", sa.Boolean(), nullable=False),
        sa.Column("waiting_since", _TIME, nullable=False),
        sa.Column("starts_at", _TIME, nullable=False),
        sa.Column("ends_at", _TIME, nullable=False),
        sa.Column("promised_at", _TIME),
        sa.Column("org", sa.Text()),
        sa.Column("platform", sa.Text()),
        sa.PrimaryKeyConstraint("job_id", name=op.f("reservations_pk")),
    )
    op.create_index("reservations_by_user", "reservations", ["user"])
    _index("reservations_by_org", "reservations", ["org"], "org IS NOT NULL")
    _index("reservations_by_platform", "reservations", ["platform"], "platform IS NOT NULL")
    op.create_table(
        "queue_changes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("urgency", sa.Integer(), nullable=False),
        sa.Column("change", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("queue_changes_pk")),
    )
    op.create_index("queue_changes_in_order", "queue_changes", ["urgency", "id"])
    # The first pass finds no row here, and so examines every lane.
    op.create_table(
        "scheduler",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("passes", sa.BigInteger(), nullable=False),
        sa.Column("rules", sa.Text(), nullable=False),
        sa.Column("platforms", sa.Text(), nullable=False),
        sa.Column("reviewed_to", sa.Text(), nullable=False),
        sa.Column("reviewed_at", _TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("scheduler_pk")),
    )
    op.create_table(
        "catalogue_edits",
        sa.Column("token", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("token", name=op.f("catalogue_edits_pk")),
    )
    op.execute(f"INSERT INTO catalogue_edits (token) VALUES ('{secrets.token_hex(16)}')")


def _divide_polling() -> None:
    op.add_column("attempts", sa.Column("poll_part", sa.Text(), nullable=False, server_default=""))
    op.execute("UPDATE attempts SET poll_part = substr(job_id, 1, 1) WHERE ended_at IS NULL")
    op.drop_index("attempts_live", "attempts")
    _index("attempts_live", "attempts", ["platform", "poll_part"], "ended_at IS NULL")
    op.create_table(
        "poll_parts",
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("due_at", _TIME),
        sa.Column("lease", sa.Text()),
        sa.Column("polled_at", _TIME),
        sa.PrimaryKeyConstraint("platform", "part", name=op.f("poll_parts_pk")),
    )
    _index("poll_parts_due", "poll_parts", ["platform", "due_at"], "due_at IS NOT NULL")


def _index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(
        name, table, columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where)
    )
