"""Alembic's entry point; `bot.store.migrate` supplies the connection and its transaction."""

from alembic import context

from bot.store.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
