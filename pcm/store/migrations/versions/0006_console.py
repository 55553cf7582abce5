"""Browsers' sessions, and the end of a log whose copy is behind."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    _add_sessions()
    _add_log_tails()


def _add_sessions() -> None:
    op.create_table(
        "sessions",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("token_id", sa.Text(), nullable=False),
        sa.Column("owns_token", sa.Boolean(), nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("expires_at", _TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["token_id"], ["tokens.id"], name=op.f("sessions_token_id_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("sessions_pk")),
    )
    op.create_index("sessions_by_token", "sessions", ["token_id"])


def _add_log_tails() -> None:
    op.add_column("logs", sa.Column("caught_up_at", _TIME))
    op.add_column("logs", sa.Column("copy_until", _TIME))
    op.add_column("logs", sa.Column("tail_wanted", sa.Boolean()))
    op.add_column("logs", sa.Column("tail_at", _TIME))
    op.add_column("logs", sa.Column("tail", sa.LargeBinary()))
    op.add_column("logs", sa.Column("tail_is_final", sa.Boolean()))
    op.add_column("logs", sa.Column("remote_size", sa.BigInteger()))
