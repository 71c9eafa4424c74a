import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import insert, select

from calibrant.domain.run import Plan
from calibrant.domain.suite import ScorerSpec
from calibrant.errors import ConflictError, NotFoundError
from calibrant.features.arena.picks import preference_pairs
from calibrant.features.calibration.improving import brief
from calibrant.llm.embeddings import fingerprint
from calibrant.llm.structured import MAY_QUOTE_ANY_TEST
from calibrant.operations import arena, calibration
from calibrant.operations import arena_learning as learning
from calibrant.operations.evaluating import multi_release_run
from calibrant.operations.reports import compare_runs
from calibrant.operations.runs import get_run
from calibrant.operations.suites import copy_suite
from calibrant.store.schema import whole_schema
from calibrant.store.tables import batches
from tests.support.effort import effort
from tests.support.live_arena import script
from tests.support.project import wait_until

SECRET = "Xylophonist"
QUESTION = f"I am a {SECRET}. When do you open?"


def tables_holding(live, text):
    with live.workspace.database.read() as connection:
        return {
            table.name
            for table in whole_schema().tables.values()
            if any(text in repr(tuple(row)) for row in connection.execute(select(table)))
        }


def erase(live, **fields):
    return learning.erase_end_user_text(live.caller, **fields)


def test_the_text_goes_from_everywhere_and_no_figure_changes(any_database, live):
    asked = live.pick(live.ask(QUESTION, end_user="u-17", metadata={"job": SECRET}), winner="A")
    other = live.log("I am a Drummer.", end_user="u-18", winner="old")
    live.judge()
    live.promote(asked, other)
    learning.confirm_reference(live.caller, suite="support", test=asked.id)
    copy_suite(live.caller, suite="support", name="copy")
    [run] = multi_release_run(
        live.caller, suite="support", systems=["red"], cache_answers=True
    ).runs
    about = {"test_result_id": f"{run.id}.2"}
    calibration.create_calibration_rating(
        live.caller, **about, scorer_key="llm-relevance", score=1, reasoning=f"A {SECRET}!"
    )
    calibration.create_test_feedback(live.caller, **about, kind="bad-question")
    vector = f"embedding:model:{fingerprint(QUESTION)}"
    live.workspace.shelf.put_many({vector: b"1", "embedding:model:other": b"2"})
    cache = live.workspace.open_cache()
    cache.put(f"{MAY_QUOTE_ANY_TEST}advice", f"Mind the {SECRET}.")
    with live.workspace.database.write() as connection:
        cache.write(connection)
    assert tables_holding(live, SECRET) >= {
        *("impressions", "impression_answers", "tests", "amendments", "results"),
        *("runs", "cache", "ratings", "test_feedback"),
    }

    compare_runs(live.caller, run=run.id, against=run.id)
    erased = erase(live, end_user="u-17")

    with effort() as spent:  # A comparison that was remembered could quote the text.
        compare_runs(live.caller, run=run.id, against=run.id)
    assert spent.touches("results")
    assert (erased.impression_ids, erased.test_count) == ([asked.id], 1)
    assert tables_holding(live, SECRET) == tables_holding(live, "u-17") == set()
    assert SECRET.encode() not in live.bench.stored_bytes()
    assert list(live.workspace.shelf.get_many([vector, "embedding:model:other"]).values()) == [b"2"]
    for suite in ("support", "copy"):
        assert [test.id for test in live.tests(suite)] == ["t0", "t1", other.id]
    assert live.tests("support@2")[2].question == "[erased]"
    assert get_run(live.caller, run=run.id).score == run.score
    assert live.read(asked).pick == asked.pick
    assert [pair.question for pair in preference_pairs(live.workspace)] == ["I am a Drummer."]
    with pytest.raises(ConflictError, match="erased"):
        live.promote(asked)
    calls = live.project.calls()
    multi_release_run(live.caller, suite="support", systems=["red"], cache_answers=True)
    assert live.project.calls() == calls


def test_remarks_go_from_the_brief_of_a_judges_improvement(any_database, live):
    asked = live.log(QUESTION, winner="A")
    live.promote(asked)
    same = {"result_id": "r.0", "answer_set": "s", "lot": "l", "cluster": "c", "human": 1}
    rated = [
        brief.Rated(test_id=asked.id, remarks=[f"A {SECRET}!"], **same),
        brief.Rated(test_id="t0", remarks=["Too long."], **same),
    ]
    given = brief.Brief(
        **dict.fromkeys(("suite", "proposer", "rubric_version", "judge"), "any"),
        options=brief.ImproveOptions(),
        plan=Plan(scorers=[ScorerSpec(type="llm-relevance")]),
        teaching=rated,
        held_out=rated,
    )
    outline = brief.store_brief(live.workspace, given)

    erase(live, impression_ids=[asked.id])
    kept = brief.read_brief(live.workspace, outline)
    assert [each.remarks for each in kept.teaching + kept.held_out] == [[], ["Too long."]] * 2
    assert tables_holding(live, SECRET) == set()


def test_erasing_what_was_never_promoted_keeps_other_verdicts(live):
    theirs, _ = live.log(QUESTION), live.log("I am a Drummer.")
    live.judge()
    with pytest.raises(NotFoundError):
        erase(live, impression_ids=[theirs.id, "imp_unknown"])
    assert tables_holding(live, SECRET)

    erase(live, impression_ids=[theirs.id])
    assert tables_holding(live, SECRET) == set()
    assert "cache" in tables_holding(live, "Drummer")
    assert erase(live, end_user="nobody").impression_ids == []


def test_a_promoted_test_is_found_after_its_preset_has_gone(live):
    live.promote(live.log(QUESTION, end_user="u-17", winner="A"))
    arena.delete_arena_preset(live.caller, preset="live")
    assert erase(live, end_user="u-17").test_count == 1
    assert tables_holding(live, SECRET) == set()


def test_a_batch_that_outlasts_its_run_could_bring_the_text_back_so_erasing_waits(live):
    live.promote(live.log(QUESTION, end_user="u-17", winner="A"))
    [stored] = live.workspace.runs.latest(1, incidental=True)
    batch = {"id": "b", "scorer": "llm-relevance", "line_count": 1, "held": 0, "orders": "[]"}
    with live.workspace.database.write() as connection:
        connection.execute(
            insert(batches).values(**batch, run=stored.number, created_at=stored.run.created_at)
        )
    with pytest.raises(ConflictError, match="is working on"):
        erase(live, end_user="u-17")


def test_work_in_flight_cannot_bring_the_text_back(live):
    async def held(request):
        while not released:
            await asyncio.sleep(0.005)
        return script(request)

    promoted = live.log(f"A second {SECRET}?", winner="A")
    live.judge()
    live.promote(promoted)
    logged, calls = live.log(QUESTION), live.project.calls("judge")
    released, live.server.script = False, held
    with ThreadPoolExecutor(2) as threads:
        judging = threads.submit(live.judge)
        running = threads.submit(multi_release_run, live.caller, suite="support", systems=["red"])
        try:
            wait_until(lambda: live.project.calls("red") and live.project.calls("judge") > calls)
            erase(live, impression_ids=[logged.id])
            with pytest.raises(ConflictError, match="is working on"):
                erase(live, impression_ids=[promoted.id])
        finally:
            released = True
    assert (judging.result().judged_count, running.result().runs[0].status) == (0, "completed")
    assert tables_holding(live, f"I am a {SECRET}") == set()
    erase(live, impression_ids=[promoted.id])
    assert tables_holding(live, SECRET) == set()
