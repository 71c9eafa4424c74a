"""What every table is built from."""

import re
from datetime import UTC, datetime

from sqlalchemy import (
    Column,
    Connection,
    DateTime,
    Dialect,
    ForeignKey,
    Index,
    MetaData,
    TypeDecorator,
    event,
    text,
    types,
)

# SQLite can alter a constraint only by its name, so each gets one.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Text(TypeDecorator[str]):
    """PostgreSQL refuses a NUL, and both databases half a surrogate pair; each becomes U+FFFD.

    So looking for such a name finds nothing, and a message that quotes one can still be kept.
    """

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None or ("\0" not in value and value.isascii()):
            return value
        return UNSTORABLE.sub("\ufffd", value)


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite drops the zone, so it is put back on reading."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


def workspace_column(*, primary_key: bool = False) -> Column[str]:
    return Column(
        "workspace_id", Text, ForeignKey("workspaces.id"), nullable=False, primary_key=primary_key
    )


def partial_index(name: str, *columns: str, where: str) -> Index:
    """A migration that adds one must spell out both `sqlite_where` and `postgresql_where`."""
    index = Index(name, *columns, sqlite_where=text(where))

    # Naming PostgreSQL any sooner would load its dialect for every command, on any store.
    @event.listens_for(index, "before_create")
    def restrict(_index: Index, connection: Connection, **_: object) -> None:
        index.dialect_options[connection.dialect.name]["where"] = text(where)

    return index
