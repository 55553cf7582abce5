"""The end of a log whose copy is behind, and what readers have asked a worker to fetch."""

import sqlalchemy as sa
from alembic import op

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("logs", sa.Column("caught_up_at", _TIME))
    op.add_column("logs", sa.Column("copy_until", _TIME))
    op.add_column("logs", sa.Column("tail_wanted", sa.Boolean()))
    op.add_column("logs", sa.Column("tail_at", _TIME))
    op.add_column("logs", sa.Column("tail", sa.LargeBinary()))
    op.add_column("logs", sa.Column("tail_is_final", sa.Boolean()))
    op.add_column("logs", sa.Column("remote_size", sa.BigInteger()))
