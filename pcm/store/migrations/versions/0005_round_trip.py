"""Snapshots, transfers, secrets, pipelines and schedules."""

from alembic import op
from sqlalchemy import inspect
from sqlalchemy.schema import CreateColumn

from pcm.store.tables import metadata

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    # This follows the declared tables until the revision is complete, and is then written out.
    connection = op.get_bind()
    inspector = inspect(connection)
    for table in metadata.sorted_tables:
        if not inspector.has_table(table.name):
            table.create(connection)
            continue
        present = {column["name"] for column in inspector.get_columns(table.name)}
        for column in table.columns:
            if column.name not in present:
                op.execute(
                    f"ALTER TABLE {table.name} ADD {CreateColumn(column).compile(connection)}"
                )
        for index in table.indexes:
            index.create(connection, checkfirst=True)
