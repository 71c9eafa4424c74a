import pytest

from calibrant.domain.suite import ScorerSpec
from calibrant.errors import ConflictError, InputError, NotFoundError
from calibrant.features.calibration.ratings import current_ratings
from calibrant.features.calibration.rubrics import rubric_for_people
from calibrant.features.calibration.standards import Standard
from calibrant.features.workspaces.caller import Caller
from calibrant.operations import calibration, evaluating, runs, suites
from calibrant.scorers.registry import describe_scorers
from calibrant.store.workspaces import ensure_workspace
from tests.support.project import numbered_tests
from tests.support.ratings import cards, grade, rate


def listed(caller, **filters):
    return calibration.list_calibration_ratings(caller, **filters).ratings


def test_a_whole_rating_can_be_sent_and_the_server_sets_what_is_its_own(project, caller):
    project.serve()
    project.judged_suite(2)
    run = project.run()
    body = {
        "_id": "660c1d2e5a420b12cd53ef91",
        "workspace": "ws_12345",
        "rater": {"userId": "auth0|6123abc456", "displayName": "Dr. J", "role": "domain-expert"},
        "testResultId": f"{run['id']}.1",
        "scorerKey": "llm-correctness",
        "rubricVersion": "a1f9e2b8c7d6e5f4",
        "score": 0.75,
        "reasoning": "Missed a warning.",
        "durationMs": 14200,
        "createdAt": "2001-07-06T09:12:44.200Z",
    }
    rating = calibration.create_calibration_rating(caller, **body).model_dump(mode="json")

    kept = ("rater", "testResultId", "scorerKey", "score", "reasoning", "durationMs")
    assert [rating[name] for name in kept] == [body[name] for name in kept]
    assert (
        rating["rubricVersion"]
        == project.results()[1]["scores"]["llm-correctness"]["rubricVersion"]
    )
    assert (rating["workspace"], rating["testId"]) == (caller.workspace.id, "t1")
    assert not rating["createdAt"].startswith("2001")
    # Whoever sent it is not offered that answer again, though it is in another's name.
    assert [card.test_id for card in cards(caller, None)] == ["t0"]


def test_a_rating_is_upserted_outlives_its_run_and_goes_with_the_last_of_its_answers(any_database):
    caller = Caller(ensure_workspace(any_database, "default"))
    run = grade(caller, 3)
    first = rate(caller, f"{run.id}.1", 0.25, reasoning="NUL \0 stays")
    [again] = evaluating.rescore_run(caller, run=run.id, scorers=["answer-match"]).runs
    second = rate(caller, f"{again.id}.1", 1, scorer_key="exact-match")
    calibration.skip_calibration_item(caller, test_result_id=f"{run.id}.1", rater={"userId": "ada"})
    rate(caller, f"{run.id}.1", 0.5, "bob")
    rate(caller, f"{again.id}.1", 0, scorer_key="answer-match")

    assert first.reasoning == "NUL \0 stays"
    assert (second.id, second.created_at) == (first.id, first.created_at)
    assert [each.score for each in listed(caller)] == [1, 0.5, 0]
    assert [each.score for each in listed(caller, rater_id="bob", suite_id="table")] == [0.5]
    assert calibration.list_default_judges(caller).default_judges == []

    runs.delete_run(caller, run=run.id)
    [(result_id, ratings)] = current_ratings(
        caller.workspace, caller.workspace.runs.get(again.id)
    ).items()
    assert (result_id, len(ratings)) == (f"{again.id}.1", 3)
    runs.delete_run(caller, run=again.id)
    assert listed(caller) == []


def test_a_rating_follows_its_answer_to_another_place_and_not_to_a_new_answer(project, caller):
    project.serve()
    project.judged_suite(3)
    run = project.run()
    rate(caller, f"{run['id']}.2", 0.5)
    project.judged_suite(numbered_tests(3)[:0:-1])
    [moved] = project.json("rescore", run["id"], "--suite", "suite.yaml")["runs"]

    def rated(run):
        return list(current_ratings(caller.workspace, caller.workspace.runs.get(run["id"])))

    assert rated(moved) == [f"{moved['id']}.0"]
    assert rated(project.run()) == []


def test_a_rubric_edit_makes_ratings_stale_and_a_change_of_weight_does_not(project, caller):
    project.serve()
    project.judged_suite(2)
    result = f"{project.run()['id']}.0"
    old = rate(caller, result, 1)

    def edit(**options):
        suites.edit_suite(caller, suite="support", scorers=[{"type": "llm-correctness", **options}])

    edit(weight=3)
    assert [each.stale for each in listed(caller)] == [False]
    edit(extra_guidance="Be strict about units.")
    agreement = calibration.get_calibration_agreement(caller, suite_id="support")
    assert (agreement.rated_count, agreement.stale_count) == (0, 1)
    offered = calibration.next_priority_for_calibration(caller, rater_id="ada")
    assert len(offered.items) == 2
    assert "Be strict about units." in offered.rubric.guidance

    new = rate(caller, result, 0)
    late = rate(caller, result, 0.5, "bob", shown_rubric_version=old.rubric_version)
    assert [each.id for each in listed(caller, stale=True)] == [old.id, late.id]
    assert listed(caller, stale=False) == [new]
    [rerun] = evaluating.multi_release_run(caller, suite="support").runs
    assert rerun.scorers[0].version == new.rubric_version != old.rubric_version
    with pytest.raises(ConflictError, match="Fetch the cards again"):
        rate(caller, result, 1, shown_rubric_version="made-up")


def test_what_cannot_be_rated_is_refused_and_nothing_is_kept(caller):
    rows = [
        {"question": "a", "references": ["b"], "answer": "b"},
        {"question": "c", "references": ["d"]},
    ]
    [run] = evaluating.grade_answers(caller, rows=rows, scorers=["exact-match"]).runs
    for result, fields, error, message in [
        (f"{run.id}.2", {}, NotFoundError, "no result"),
        (f"{run.id}.-1", {}, NotFoundError, "no result"),
        (run.id, {}, NotFoundError, "no result"),
        (f"{run.id}.1", {}, InputError, "no answer to rate"),
        (f"{run.id}.0", {"scorer_key": "exact"}, InputError, "Did you mean 'exact-match'"),
        (f"{run.id}.0", {"score": 4}, InputError, "score"),
        (f"{run.id}.0", {"score": True}, InputError, "score"),
        (f"{run.id}.0", {"score": None}, InputError, "score"),
        (f"{run.id}.0", {"rater": " "}, InputError, "userId"),
        (f"{run.id}.0", {"offer": {"reason": "random"}}, InputError, "offer"),
    ]:
        with pytest.raises(error, match=message):
            rate(caller, result, **{"score": 1} | fields)
    assert listed(caller) == []


@pytest.mark.parametrize("kind", [each.type for each in describe_scorers()])
def test_every_built_in_scorer_has_a_rubric_for_people(kind):
    rubric = rubric_for_people(Standard(ScorerSpec(type=kind), "v"))
    assert kind not in rubric.question
    assert "JSON object" not in rubric.model_dump_json()
    assert [level.score for level in rubric.levels] == [0, 0.25, 0.5, 0.75, 1]
    if kind == "llm-correctness":
        assert rubric.levels[3].description.startswith("The main point is right")
