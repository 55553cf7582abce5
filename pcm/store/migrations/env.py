"""Alembic's entry point. `pcm.store.schema` passes in a connection with an open transaction."""

from alembic import context

from pcm.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
