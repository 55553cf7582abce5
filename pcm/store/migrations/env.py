"""Alembic's entry point. `pcm.store.schema` lends it a connection that is in a transaction."""

from alembic import context

from pcm.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
