from contextlib import closing, nullcontext

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from calibrant.errors import StoreError
from calibrant.store.database import Database
from calibrant.store.schema import ensure_current, migrate, whole_schema
from calibrant.store.tables import RESULT_FILTERS, SCHEMA_REVISION


@pytest.fixture(params=["sqlite", "postgresql"])
def database(tmp_path, request):
    """With no tables yet."""
    if request.param == "sqlite":
        place = nullcontext(tmp_path / "store.db")
    else:
        place = request.getfixturevalue("postgres").empty_database()
    with place as address, closing(Database(address)) as database:
        yield database


@pytest.mark.parametrize("by_migrating", [True, False])
def test_the_migrations_and_a_new_store_give_the_same_schema(database, by_migrating):
    if by_migrating:
        with database.write() as connection:
            migrate(connection)
    else:
        ensure_current(database)
    with database.read() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == SCHEMA_REVISION
        assert compare_metadata(context, whole_schema()) == []
        # Alembic does not compare these.
        restricted = {
            index["name"]
            for index in inspect(connection).get_indexes("results")
            if f"{connection.dialect.name}_where" in index.get("dialect_options", {})
        }
        assert restricted == {f"ix_results_{name}" for name in RESULT_FILTERS}


def test_a_store_from_a_newer_version_is_left_alone(database):
    ensure_current(database)
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer Calibrant"):
        ensure_current(database)


def test_a_file_that_is_no_database_is_named(tmp_path):
    database = Database(tmp_path / "store.db")
    database.path.write_text("not a database " * 100)
    with pytest.raises(StoreError, match=r"store\.db cannot be used"):
        ensure_current(database)
