"""The scheduler's changes: polling in parts."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    _divide_polling()


def _divide_polling() -> None:
    live, due = sa.text("ended_at IS NULL"), sa.text("due_at IS NOT NULL")
    op.add_column("attempts", sa.Column("poll_part", sa.Text(), nullable=False, server_default=""))
    op.execute("UPDATE attempts SET poll_part = substr(job_id, 1, 1) WHERE ended_at IS NULL")
    op.drop_index("attempts_live", "attempts")
    op.create_index(
        "attempts_live",
        "attempts",
        ["platform", "poll_part"],
        postgresql_where=live,
        sqlite_where=live,
    )
    op.create_table(
        "poll_parts",
        sa.Column("platform", sa.Text(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("lease", sa.Text()),
        sa.Column("polled_at", sa.DateTime(timezone=True)),
        sa.PrimaryKeyConstraint("platform", "part", name=op.f("poll_parts_pk")),
    )
    op.create_index(
        "poll_parts_due",
        "poll_parts",
        ["platform", "due_at"],
        postgresql_where=due,
        sqlite_where=due,
    )
