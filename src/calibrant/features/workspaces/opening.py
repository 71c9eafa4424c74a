"""Opening the store, and a workspace in it. Both are made on first use."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from calibrant.domain.disk import no_room
from calibrant.errors import InputError, StoreError
from calibrant.settings import Settings
from calibrant.store.database import Database
from calibrant.store.schema import ensure_current
from calibrant.store.workspaces import Workspace, ensure_workspace

STORE_FILE = "calibrant.db"


@contextmanager
def open_database() -> Iterator[Database]:
    settings = Settings.from_environment()
    if settings.database_url:
        database = Database(settings.database_url.get_secret_value())
    else:
        database = Database(settings.home.expanduser().absolute() / STORE_FILE)
    with closing(database):
        if database.path:
            _make_home(database.path.parent)
        ensure_current(database)
        yield database


@contextmanager
def open_workspace(name: str | None = None) -> Iterator[Workspace]:
    name = Settings.from_environment().workspace if name is None else name
    if not name.strip() or not name.isprintable():
        raise InputError(f"{name!r} cannot name a workspace. Use printable text.")
    with open_database() as database:
        yield ensure_workspace(database, name)


def _make_home(home: Path) -> None:
    ignore = home / ".gitignore"
    try:
        home.mkdir(parents=True, exist_ok=True)
        # A folder in use is left alone. One whose making was cut short is finished.
        if all(path == ignore and not path.stat().st_size for path in home.iterdir()):
            ignore.write_text("*\n", encoding="utf-8")
    except OSError as error:
        raise no_room(error, f"the store's folder {home}") or StoreError(
            f"The store's folder {home} cannot be made: {error.strerror}. "
            "Point CALIBRANT_HOME at a folder that you can write to."
        ) from error
