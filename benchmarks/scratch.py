"""Stores that are thrown away. No benchmark may write to the one that the environment names."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from calibrant.features.workspaces.caller import Caller
from calibrant.store.database import Database
from calibrant.store.schema import ensure_current
from calibrant.store.workspaces import ensure_workspace


@contextmanager
def scratch_caller() -> Iterator[Caller]:
    """With an empty folder, and a store of its own."""
    with TemporaryDirectory() as folder, closing(Database(Path(folder, "store.db"))) as database:
        ensure_current(database)
        yield Caller(ensure_workspace(database, "default"), folder=Path(folder))


def scratch_environment(home: Path | str) -> dict[str, str]:
    """For a command that is to keep its store in `home`."""
    others = {k: v for k, v in os.environ.items() if not k.startswith("CALIBRANT_")}
    return others | {"CALIBRANT_HOME": str(home)}
