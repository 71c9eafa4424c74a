"""Erasing end users' text from every table that it may have reached."""

from collections.abc import Callable, Collection, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, delete, exists, select, union, update

from calibrant.domain.arena import Impression
from calibrant.domain.case import Case
from calibrant.domain.end_users import ERASED, impression_id_of, stand_in_for, without_text
from calibrant.domain.record import digest, new_id
from calibrant.domain.result import Result
from calibrant.llm.structured import MAY_QUOTE_ANY_TEST
from calibrant.store.arena.impressions import answer_columns, impression_columns
from calibrant.store.arena.tables import answers, impressions, promotions
from calibrant.store.calibration.tables import rating_queue, ratings, test_feedback
from calibrant.store.cases import lock_tests, pages
from calibrant.store.spool import body_of
from calibrant.store.tables import (
    amendments,
    archive,
    batches,
    cache,
    results,
    runs,
    shelf,
    suites,
    test_sets,
    tests,
)
from calibrant.store.workspaces import Workspace

_AMENDMENT_KEY = ("suite_id", "base_version", "position", "version")


class Erased(NamedTuple):
    test_ids: set[str]
    result_count: int
    cache_entry_count: int


class _Copy(NamedTuple):
    """A promoted test, in one of the lists of tests that hold it."""

    workspace_id: str
    test_set: int
    position: int
    case: Case


def known_ids(workspace: Workspace, ids: Collection[str], end_user: str | None) -> set[str]:
    """Those of `ids` that are this workspace's, and all of the end user's."""
    queries = [
        select(column)
        .filter_by(workspace_id=workspace.id)
        .where(column.in_(ids) | column.table.c.end_user.in_([end_user] if end_user else []))
        for column in (impressions.c.id, promotions.c.impression_id)
    ]
    with workspace.database.read() as connection:
        return set(connection.scalars(union(*queries)))


def erase(
    workspace: Workspace,
    ids: set[str],
    found: Collection[Impression],
    fingerprints_of: Callable[[Case], Collection[str]],
    check_run: Callable[[str, str], None],
) -> Erased:
    """In one transaction. Figures stay as they were, so that no verdict changes.

    `fingerprints_of` gives the endings of the keys of a question's embeddings. `check_run` is told
    the workspace and id of each run that has one of the tests and has not finished, and may raise.
    """
    with workspace.database.write() as connection:
        lock_tests(connection, workspace.id)
        promoted = ids & set(connection.scalars(select(promotions.c.impression_id)))
        copies = list(_copies(connection, promoted))
        result_count = sum(_erase_copy(connection, copy, check_run) for copy in copies)
        held = [(copy.workspace_id, copy.case) for copy in copies]
        held += _erase_amendments(connection, promoted)
        for impression in found:
            _erase_impression(connection, workspace.id, impression)
        test_ids = {case.id for _, case in held}
        owners = {owner for owner, _ in held}
        for owner in owners:
            _erase_remarks(connection, owner, test_ids)
            _erase_remarks_in_briefs(connection, owner, test_ids)
        asked = [*(Case(question=each.question) for each in found), *(case for _, case in held)]
        endings = {ending for case in asked for ending in fingerprints_of(case)}
        digests = {digest(case.question) for case in asked}
        cached = 0
        for owner in owners | {workspace.id}:
            cached += _erase_replies(connection, owner, digests, has_test=owner in owners)
            cached += _erase_embeddings(connection, owner, endings)
        for page in pages(ids):
            theirs = update(promotions).where(promotions.c.impression_id.in_(page))
            connection.execute(theirs.filter_by(workspace_id=workspace.id).values(end_user=None))
    if not workspace.database.is_postgresql:
        with workspace.database.read() as connection:  # The log still has the pages as they were.
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return Erased(test_ids, result_count, cached)


def _erase_impression(connection: Connection, workspace_id: str, impression: Impression) -> None:
    blank: dict[str, object] = {
        "question": ERASED,
        "metadata": {},
        "end_user": None,
        "erased_at": datetime.now(UTC),
    }
    number = connection.scalar(
        update(impressions)
        .filter_by(workspace_id=workspace_id, id=impression.id)
        .values(impression_columns(impression.model_copy(update=blank)))
        .values(question_digest=impression.id, needs_judging=False, has_failed_score=False)
        .values(holder=None)
        .returning(impressions.c.number)
    )
    for row in connection.execute(select(answers).filter_by(impression=number)).all():
        kept = without_text(Result.model_validate_json(row.body))
        place = update(answers).filter_by(impression=number, position=row.position)
        connection.execute(place.values(answer_columns(kept)))


def _copies(connection: Connection, ids: set[str]) -> Iterator[_Copy]:
    """In any workspace, since a suite can be copied to another."""
    for impression_id in ids:
        query = (
            select(test_sets.c.workspace_id, tests.c.test_set, tests.c.position, tests.c.body)
            .join(test_sets)
            .where(tests.c.body.contains(impression_id, autoescape=True))
        )
        for *place, body in connection.execute(query).all():
            case = Case.model_validate_json(body)
            if impression_id_of(case) == impression_id:
                yield _Copy(place[0], place[1], place[2], case)


def _erase_copy(connection: Connection, copy: _Copy, check_run: Callable[[str, str], None]) -> int:
    """The test keeps its place, which results are filed under. Gives the number of those."""
    its_runs = select(runs.c.number).filter_by(test_set=copy.test_set)
    awaits_batch = exists().where(batches.c.run == runs.c.number, batches.c.ending.is_(None))
    unfinished = select(runs.c.id).where(runs.c.finished_at.is_(None) | awaits_batch)
    for run_id in connection.scalars(unfinished.filter_by(test_set=copy.test_set)).all():
        check_run(copy.workspace_id, run_id)
    connection.execute(
        update(tests)
        .filter_by(test_set=copy.test_set, position=copy.position)
        .values(body=body_of(stand_in_for(copy.case)))
    )
    # Or the same tests, saved again, would be taken for these.
    connection.execute(
        update(test_sets).filter_by(id=copy.test_set).values(digest=new_id("erased"))
    )
    connection.execute(
        update(runs).filter_by(test_set=copy.test_set).values(summary=None, suggestions=None)
    )
    queued = delete(rating_queue).filter_by(result=copy.position)
    connection.execute(queued.where(rating_queue.c.run.in_(its_runs.filter_by(repeats=1))))
    own = select(results).where(results.c.run.in_(its_runs), results.c.position == copy.position)
    rows = connection.execute(own).all()
    for row in rows:
        kept = without_text(Result.model_validate_json(row.body))
        connection.execute(
            update(results)
            .filter_by(run=row.run, position=row.position, repeat=row.repeat)
            .values(body=kept.model_dump_json(exclude_defaults=True))
        )
    return len(rows)


def _erase_amendments(connection: Connection, ids: set[str]) -> list[tuple[str, Case]]:
    """Gives each test that it finds there, after the id of its workspace."""
    erased = []
    for impression_id in ids:
        query = select(amendments, suites.c.workspace_id).join(suites)
        named = amendments.c.body.contains(impression_id, autoescape=True)
        for row in connection.execute(query.where(named)).all():
            case = Case.model_validate_json(row.body)
            if impression_id_of(case) == impression_id:
                place = {name: getattr(row, name) for name in _AMENDMENT_KEY}
                blank = body_of(stand_in_for(case))
                connection.execute(update(amendments).filter_by(**place).values(body=blank))
                erased.append((row.workspace_id, case))
    return erased


def _erase_remarks(connection: Connection, workspace_id: str, test_ids: set[str]) -> None:
    """What raters wrote about the tests."""
    for test_id in test_ids:
        for table in (ratings, test_feedback):
            own = select(table.c.number, table.c.body).filter_by(workspace_id=workspace_id)
            about = table.c.body.contains(to_json(test_id).decode(), autoescape=True)
            for number, text in connection.execute(own.where(about)).all():
                body = from_json(text)
                if table is test_feedback and body["testId"] == test_id:
                    connection.execute(delete(table).filter_by(number=number))
                elif table is ratings and body["test_id"] == test_id:
                    kept = to_json(body | {"reasoning": None}).decode()
                    connection.execute(update(table).filter_by(number=number).values(body=kept))


def _erase_remarks_in_briefs(connection: Connection, workspace_id: str, test_ids: set[str]) -> None:
    """An attempt to improve a judge keeps the ratings as they were when it began."""
    own = archive.c.workspace_id == workspace_id
    briefs = select(archive.c.key).where(own, archive.c.key.startswith("brief_", autoescape=True))
    for key in connection.scalars(briefs).all():
        place = own & (archive.c.key == key)
        brief = from_json(connection.execute(select(archive.c.value).where(place)).scalar_one())
        rated = (*brief["teaching"], *brief["heldOut"])
        remarked = [each for each in rated if each["testId"] in test_ids and each["remarks"]]
        for each in remarked:
            each["remarks"] = []
        if remarked:
            connection.execute(update(archive).where(place).values(value=to_json(brief)))


def _erase_replies(
    connection: Connection, workspace_id: str, question_digests: set[str], *, has_test: bool
) -> int:
    """The key of a cached answer, and of a verdict on an end user's question, has its digest."""
    own = cache.c.workspace_id == workspace_id
    found = [
        key
        for key in connection.scalars(select(cache.c.key).where(own, cache.c.key.contains(":")))
        if question_digests.intersection(key.split(":"))
        or (has_test and key.startswith(MAY_QUOTE_ANY_TEST))
    ]
    for page in pages(found):
        connection.execute(delete(cache).where(own, cache.c.key.in_(page)))
    return len(found)


def _erase_embeddings(connection: Connection, workspace_id: str, endings: set[str]) -> int:
    own = shelf.c.workspace_id == workspace_id
    keys = connection.scalars(select(shelf.c.key).where(own, shelf.c.key.startswith("embedding:")))
    found = [key for key in keys if key.rpartition(":")[2] in endings]
    for page in pages(found):
        connection.execute(delete(shelf).where(own, shelf.c.key.in_(page)))
    return len(found)
