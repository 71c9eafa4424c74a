"""Brings a database to the current schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, inspect, select

from calibrant.errors import StoreError
from calibrant.store.database import Database, lock
from calibrant.store.tables import SCHEMA_REVISION, metadata

MIGRATIONS = Path(__file__).with_name("migrations")

_alembic_version = Table(
    "alembic_version", MetaData(), Column("version_num", String(32), primary_key=True)
)


def whole_schema() -> MetaData:
    """With the tables that the store's packages define beside their queries."""
    for path in Path(__file__).parent.glob("*/tables.py"):
        import_module(f"calibrant.store.{path.parent.name}.tables")
    return metadata


def ensure_current(database: Database) -> None:
    with database.read() as connection:
        if _revision(connection) == SCHEMA_REVISION:
            return
    with _changing_tables(database) as connection:
        lock(connection, "schema")
        revision = _revision(connection)  # Another process may have got here first.
        if revision is None:
            _create(connection)
        elif revision > SCHEMA_REVISION:
            raise StoreError(
                f"The store at {database.location} was written by a newer Calibrant. "
                "Upgrade Calibrant to open it."
            )
        elif revision < SCHEMA_REVISION:
            migrate(connection)


@contextmanager
def _changing_tables(database: Database) -> Iterator[Connection]:
    """One transaction. On SQLite, references are checked at its end, and nothing cascades.

    SQLite alters a table by copying it and dropping the old one, which would otherwise delete
    every row that refers to it.
    """
    if database.is_postgresql:
        with database.write() as connection:
            yield connection
        return
    with database.read() as connection:
        try:
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")  # Ignored in a transaction.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise StoreError(
                    f"The store at {database.location} was not upgraded, as rows of {broken[0]} "
                    f"would refer to missing rows of {broken[2]}. It is as it was: go on with the "
                    "earlier Calibrant, and report this."
                )
            connection.commit()
        finally:
            connection.rollback()
            connection.exec_driver_sql("PRAGMA foreign_keys = ON")


def migrate(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def _create(connection: Connection) -> None:
    """The same schema as the migrations give (a test holds them equal), without loading Alembic."""
    whole_schema().create_all(connection, checkfirst=False)
    _alembic_version.create(connection)
    connection.execute(_alembic_version.insert().values(version_num=SCHEMA_REVISION))


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_alembic_version.name):
        return None
    revision: str | None = connection.scalar(select(_alembic_version.c.version_num))
    return revision
