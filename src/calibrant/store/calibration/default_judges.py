"""A workspace's default judges, as they were last worked out."""

from typing import NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import select

from calibrant.domain.rating import DefaultJudge
from calibrant.store.calibration.tables import default_judges
from calibrant.store.database import upsert_into
from calibrant.store.workspaces import Workspace


class Nominations(NamedTuple):
    basis: str | None
    judges: list[DefaultJudge]


def read_nominations(workspace: Workspace) -> Nominations:
    with workspace.database.read() as connection:
        query = select(default_judges).filter_by(workspace_id=workspace.id)
        row = connection.execute(query).first()
    if row is None:
        return Nominations(None, [])
    return Nominations(row.basis or None, [DefaultJudge(**each) for each in from_json(row.body)])


def write_nominations(workspace: Workspace, nominations: Nominations) -> None:
    values = {"basis": nominations.basis or "", "body": to_json(nominations.judges).decode()}
    with workspace.database.write() as connection:
        connection.execute(
            upsert_into(connection, default_judges)
            .values(workspace_id=workspace.id, **values)
            .on_conflict_do_update(index_elements=["workspace_id"], set_=values)
        )
