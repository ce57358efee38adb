"""Alembic's entry point. `open_database` hands over a connection that holds the write lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
