"""A worker's chore: scoring the impressions that wait for a judge."""

import logging

from calibrant.errors import InputError
from calibrant.features.arena.judging import judge_impressions
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.station import Station
from calibrant.store.arena.judging import backlog_of, presets_to_judge
from calibrant.store.database import Database
from calibrant.store.workspaces import workspace_by_id

logger = logging.getLogger(__name__)

IMPRESSIONS_PER_TURN = 64
"""Of one preset, so that a long backlog keeps no other waiting."""


def judge_waiting_impressions(database: Database) -> None:
    if (station := Station.current) is None:
        return
    for workspace_id, preset in presets_to_judge(database):
        caller = Caller(workspace_by_id(database, workspace_id), folder=station.folder)
        known = backlog_of(database, preset).stop_reason
        try:
            reason = judge_impressions(
                caller, preset, IMPRESSIONS_PER_TURN, should_stop=station.closing.is_set
            ).stop_reason
        except InputError as error:
            reason = error.message
        if reason not in (None, known):
            logger.warning("The impressions of %r are not being scored. %s", preset.name, reason)
