"""Where a store is, from the ways in which people write it. No message here repeats the text."""

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from calibrant.errors import InputError


def database_url(address: str | Path | URL) -> URL:
    """With the driver that Calibrant uses, and any password where `str()` masks it."""
    if isinstance(address, Path):
        return URL.create("sqlite", database=str(address))
    url = address if isinstance(address, URL) else _parse(address.strip())
    backend = url.get_backend_name().lower()
    if backend == "sqlite" and url.database and url.database != ":memory:":
        return database_url(Path(url.database).expanduser().absolute())
    if backend not in ("postgres", "postgresql"):
        raise _unreadable("it names neither a PostgreSQL database nor an SQLite file")
    moved = {key: url.normalized_query[key][-1] for key in ("user", "password") if key in url.query}
    return url.difference_update_query(list(moved)).set(
        drivername="postgresql+psycopg", username=moved.get("user"), password=moved.get("password")
    )


def describe(url: URL) -> str:
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return str(URL.create("postgresql", url.username, None, url.host, url.port, url.database))


def _parse(text: str) -> URL:
    try:
        if "=" in text.partition("://")[0]:
            return _from_keywords(text)
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise _unreadable("it is not a URL") from None
    # The rest of such a password would be taken for the host, and shown in messages.
    if url.password is not None and text.count("@") > 1:
        raise _unreadable("it has more than one @. Write an @ in a name or password as %40")
    return url


def _from_keywords(text: str) -> URL:
    """libpq's `host=… dbname=…`."""
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        fields = {key: str(value) for key, value in conninfo_to_dict(text).items()}
    except ProgrammingError:
        raise ValueError from None
    return URL.create("postgresql", database=fields.pop("dbname", None), query=fields)


def _unreadable(reason: str) -> InputError:
    return InputError(
        f"CALIBRANT_DATABASE_URL cannot be used: {reason}. "
        "It should look like postgresql://USER:PASSWORD@HOST:5432/DATABASE."
    )
