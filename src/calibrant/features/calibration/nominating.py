"""Working out a workspace's default judges, and storing them for runs to use."""

from collections import Counter, defaultdict

from calibrant.domain.calibration import FEWEST_TO_NOMINATE
from calibrant.domain.rating import DefaultJudge
from calibrant.store.calibration.default_judges import (
    Nominations,
    read_nominations,
    write_nominations,
)
from calibrant.store.calibration.ratings import Ratings, Topic
from calibrant.store.database import Database
from calibrant.store.workspaces import Workspace, all_workspaces


def default_judges(workspace: Workspace) -> list[DefaultJudge]:
    """As the ratings stand now. Nothing is written."""
    return _current(workspace, read_nominations(workspace)).judges


def refresh_default_judges(workspace: Workspace) -> list[DefaultJudge]:
    """Due before a run is planned. Unless something has changed, it costs two small queries."""
    stored = read_nominations(workspace)
    current = _current(workspace, stored)
    if current != stored:
        write_nominations(workspace, current)
    return current.judges


def refresh_all_default_judges(database: Database) -> None:
    for workspace in all_workspaces(database).values():
        refresh_default_judges(workspace)


def _current(workspace: Workspace, stored: Nominations) -> Nominations:
    ratings = Ratings(workspace)
    basis = ratings.basis()
    if basis == stored.basis:
        return stored
    by_rubric: defaultdict[tuple[str, str], Counter[Topic]] = defaultdict(Counter)
    for topic, count in ratings.topics().items():
        by_rubric[topic.scorer_key, topic.rubric_version][topic] = count
    nominees = (
        _nominee(workspace, list(topics))
        for _, topics in sorted(by_rubric.items())
        if topics.total() >= FEWEST_TO_NOMINATE
    )
    return Nominations(basis, [judge for judge in nominees if judge])


def _nominee(workspace: Workspace, topics: list[Topic]) -> DefaultJudge | None:
    """From every current rating under one scorer and rubric, whatever its suite."""
    from calibrant.features.calibration.agreement import agreement_report
    from calibrant.features.calibration.stacks import current_stacks, items_of

    _, key, version = topics[0]
    stacks = list(current_stacks(workspace, topics).values())
    report = agreement_report(items_of(stacks, only_rated=True))
    judge = report.nomination.judge
    best = next((each for each in report.rho_per_judge if each.judge == judge), None)
    if best is None or best.rho is None:
        return None
    alias = next(filter(None, (stack.alias_of(best.judge) for stack in stacks)), None)
    if alias is None:
        return None
    return DefaultJudge(
        scorer_key=key,
        rubric_version=version,
        judge=best.judge,
        alias=alias,
        rho=best.rho,
        n=best.n,
        provisional=report.nomination.status == "provisional",
    )
