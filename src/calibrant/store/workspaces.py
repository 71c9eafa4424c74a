"""Workspaces: the way in to everything else in the store."""

from datetime import UTC, datetime

from sqlalchemy import select

from calibrant.domain.record import new_id
from calibrant.errors import NotFoundError
from calibrant.store.access import Access
from calibrant.store.arena.impressions import Impressions
from calibrant.store.arena.presets import Presets
from calibrant.store.cache import SqlCache
from calibrant.store.database import Database, upsert_into
from calibrant.store.documents import Collections
from calibrant.store.external import External
from calibrant.store.metrics import Metrics
from calibrant.store.names import check_name
from calibrant.store.releases import Releases
from calibrant.store.runs import Runs
from calibrant.store.shelves import SqlShelf
from calibrant.store.suites import Suites
from calibrant.store.tables import archive, shelf, workspaces
from calibrant.store.tasks import Tasks
from calibrant.store.webhooks import Webhooks


class Workspace:
    """One workspace's view of the store."""

    def __init__(self, database: Database, workspace_id: str, name: str) -> None:
        self.id = workspace_id
        self.name = name
        self.database = database
        self.access = Access(database, workspace_id)
        self.suites = Suites(database, workspace_id)
        self.collections = Collections(database, workspace_id)
        self.releases = Releases(database, workspace_id)
        self.archive = SqlShelf(database, workspace_id, archive)
        self.shelf = SqlShelf(database, workspace_id, shelf)
        self.runs = Runs(database, workspace_id)
        self.tasks = Tasks(database, workspace_id)
        self.metrics = Metrics(database, workspace_id)
        self.webhooks = Webhooks(database, workspace_id)
        self.external = External(database, workspace_id)
        self.presets = Presets(database, workspace_id)
        self.impressions = Impressions(database, workspace_id)

    def open_cache(self) -> SqlCache:
        return SqlCache(self.database, self.id)


def all_workspaces(database: Database) -> dict[str, Workspace]:
    with database.read() as connection:
        rows = connection.execute(select(workspaces).order_by(workspaces.c.name))
        return {row.name: Workspace(database, row.id, row.name) for row in rows}


def workspace_by_id(database: Database, workspace_id: str) -> Workspace:
    with database.read() as connection:
        name = connection.scalar(select(workspaces.c.name).filter_by(id=workspace_id))
    if name is None:
        raise NotFoundError(f"There is no workspace with the id {workspace_id!r}.")
    return Workspace(database, workspace_id, name)


def ensure_workspace(database: Database, name: str) -> Workspace:
    if workspace := all_workspaces(database).get(name):
        return workspace
    check_name(name, "workspace")
    row = {"id": new_id("ws"), "name": name, "created_at": datetime.now(UTC)}
    with database.write() as connection:
        connection.execute(upsert_into(connection, workspaces).on_conflict_do_nothing(), row)
    return all_workspaces(database)[name]
