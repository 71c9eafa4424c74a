"""Stores that are thrown away. No benchmark may write to the one that the environment names."""

import os
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def scratch_caller():
    """With an empty folder, and a store of its own."""
    # Here, since a child's peak memory counts its parent's, and some benchmarks measure that.
    from calibrant.features.workspaces.caller import Caller
    from calibrant.store.database import Database
    from calibrant.store.schema import ensure_current
    from calibrant.store.workspaces import ensure_workspace

    with TemporaryDirectory() as folder, closing(Database(Path(folder, "store.db"))) as database:
        ensure_current(database)
        yield Caller(ensure_workspace(database, "default"), folder=Path(folder))


def scratch_environment(home: Path | str) -> dict[str, str]:
    """For a command that is to keep its store in `home`."""
    others = {k: v for k, v in os.environ.items() if not k.startswith("CALIBRANT_")}
    return others | {"CALIBRANT_HOME": str(home)}
