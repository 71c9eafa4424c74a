"""Alembic migrations, numbered in order. `store.schema` runs them."""
