"""Queues' time limits and default sizes, and a count of creates that made nothing."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("specs", sa.Column("max_runtime", sa.BigInteger()))
    op.add_column("specs", sa.Column("default_cpu", sa.Double()))
    op.add_column("specs", sa.Column("default_memory_bytes", sa.BigInteger()))
    op.add_column(
        "attempts", sa.Column("fruitless_creates", sa.Integer(), nullable=False, server_default="0")
    )
