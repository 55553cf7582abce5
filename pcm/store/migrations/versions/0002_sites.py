"""Queues' limits and default sizes, creates that made nothing, clocks, workers and require_org."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("specs", sa.Column("max_runtime", sa.BigInteger()))
    op.add_column("specs", sa.Column("default_cpu", sa.Double()))
    op.add_column("specs", sa.Column("default_memory_bytes", sa.BigInteger()))
    op.add_column("specs", sa.Column("default_memory_per_cpu_bytes", sa.BigInteger()))
    op.add_column("specs", sa.Column("cpu_step", sa.Double()))
    op.add_column(
        "attempts", sa.Column("fruitless_creates", sa.Integer(), nullable=False, server_default="0")
    )
    op.add_column("platforms", sa.Column("clock_skew_seconds", sa.Double()))
    op.add_column("installation", sa.Column("require_org", sa.Boolean()))
    op.create_table(
        "workers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("queues", sa.Text(), nullable=False),
        sa.Column("alive_until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("settings", sa.Text(), nullable=False),
        sa.Column("edited", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("workers_pk")),
    )
