"""A workspace's redaction policy, and which impressions were promoted to which suites."""

from collections.abc import Iterable

from sqlalchemy import select

from calibrant.domain.arena import Impression
from calibrant.domain.end_users import Redaction
from calibrant.store.arena.tables import promotions, redactions
from calibrant.store.database import upsert_into
from calibrant.store.tables import suites
from calibrant.store.workspaces import Workspace


def redaction_of(workspace: Workspace) -> Redaction:
    with workspace.database.read() as connection:
        body = connection.scalar(select(redactions.c.body).filter_by(workspace_id=workspace.id))
    return Redaction.model_validate_json(body) if body else Redaction()


def put_redaction(workspace: Workspace, redaction: Redaction) -> None:
    body = {"body": redaction.model_dump_json()}
    with workspace.database.write() as connection:
        put = upsert_into(connection, redactions).values(workspace_id=workspace.id, **body)
        connection.execute(put.on_conflict_do_update(index_elements=["workspace_id"], set_=body))


def promoted_ids(workspace: Workspace, suite_id: str | None = None) -> set[str]:
    """Of the impressions promoted to that suite, or to any."""
    query = (
        select(promotions.c.impression_id)
        .join(suites, suites.c.id == promotions.c.suite_id)
        .where(promotions.c.workspace_id == workspace.id)
    )
    if suite_id:
        query = query.where(suites.c.id == suite_id)
    with workspace.database.read() as connection:
        return set(connection.scalars(query))


def note_promotions(workspace: Workspace, suite_id: str, promoted: Iterable[Impression]) -> None:
    owner = {"workspace_id": workspace.id, "suite_id": suite_id}
    rows = [owner | {"impression_id": each.id, "end_user": each.end_user} for each in promoted]
    with workspace.database.write() as connection:
        connection.execute(upsert_into(connection, promotions).on_conflict_do_nothing(), rows)
