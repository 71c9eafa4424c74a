import pytest

from calibrant.features.calibration.evidence import calibration_of
from calibrant.operations import calibration, evaluating, reports, runs
from calibrant.stats import corrected_mean
from tests.support.ratings import cards, grade, number_of, rate, rate_next


def lenient(card):
    """Half of what exact-match fails is right in other words: 0.75 against its 0.5."""
    return float(number_of(card) % 4 != 0)


def test_a_score_is_corrected_from_the_random_share_alone_and_shown_everywhere(project, caller):
    run = grade(caller, 200)
    assert runs.get_run(caller, run=run.id).corrected is None
    rate_next(caller, 40, lenient)

    summary = runs.get_run(caller, run=run.id)
    corrected = summary.corrected
    in_draw = calibration.list_calibration_triples(caller, limit=200, rater_id="ada").triples
    drawn = in_draw[: [card.own_score for card in in_draw].index(None)]
    expected = corrected_mean(
        list(map(lenient, drawn)),
        [number_of(card) % 2 for card in drawn],
        [number_of(card) % 2 for card in in_draw[len(drawn) :]],
    )
    assert corrected.rated_count == len(drawn) >= 20
    assert (corrected.estimate, *corrected.interval) == pytest.approx(
        (expected.estimate, expected.low, expected.high)
    )
    assert (summary.score, summary.by_scorer[0].corrected) == (0.5, corrected)

    texts = [project.cli("runs", "show", run.id).out] + [
        "".join(reports.write_report(caller, format=kind).chunks) for kind in ("html", "markdown")
    ]
    for text in texts:
        assert f"{corrected.estimate:.3f}" in text
        assert f"About {corrected.more_ratings_to_halve:,} more ratings" in text
    assert corrected.model_dump_json() in "".join(
        reports.write_report(caller, format="json").chunks
    )
    evidence = calibration_of(caller.workspace, caller.workspace.runs.get(run.id))
    assert (evidence.corrected, evidence.scorers[0].agreement.n) == (corrected, 40)
    assert '"ada"' not in evidence.model_dump_json()


def test_answers_that_a_rater_chose_correct_nothing(caller):
    run = grade(caller, 400)
    for number in range(0, 24, 2):
        rate(caller, f"{run.id}.{number}", 0)
    assert runs.get_run(caller, run=run.id).corrected is None
    assert calibration.get_calibration_agreement(caller).corrected == []


def test_a_skip_keeps_the_sample_going_and_is_told(caller):
    run = grade(caller, 60)
    first = cards(caller)[0].test_result_id
    skip = calibration.skip_calibration_item(caller, test_result_id=first, rater={"userId": "ada"})
    rate_next(caller, 12, lenient)
    assert runs.get_run(caller, run=run.id).corrected.skipped_count == 1
    calibration.retract_calibration_rating(caller, rating=skip.id)
    assert runs.get_run(caller, run=run.id).corrected is None


def test_only_the_rated_scorer_is_replaced_in_the_weighted_score(caller):
    scorers = [{"type": "exact-match", "weight": 3}, {"type": "regex", "pattern": "."}]
    run = grade(caller, 10, scorers=scorers)
    rate_next(caller, 10, lambda card: 0.25, scorer_key="exact-match")
    [rescored] = evaluating.rescore_run(caller, run=run.id, threshold=0.1).runs
    for summary in (runs.get_run(caller, run=run.id), rescored):
        assert summary.corrected.estimate == pytest.approx((3 * 0.25 + 1) / 4)
        assert summary.corrected.scorer_keys == ["exact-match"]
        assert summary.by_scorer[1].corrected is None


def test_people_can_reverse_a_comparison(project, caller):
    terse, wordy = (grade(caller, 16, right=lambda _, a=alike: a) for alike in (True, False))
    assert reports.compare_runs(caller, run=wordy.id, against=terse.id).corrected is None
    rate_next(caller, 16, lambda card: 1, run_id=wordy.id)
    one_sided = reports.compare_runs(caller, run=wordy.id, against=terse.id).corrected
    assert (one_sided.a.estimate, one_sided.b, one_sided.difference) == (1, None, None)

    rate_next(caller, 16, lambda card: 0.25, run_id=terse.id)
    comparison = reports.compare_runs(caller, run=wordy.id, against=terse.id)
    assert (comparison.difference, comparison.corrected.difference) == (-1, pytest.approx(0.75))
    assert 0 < comparison.corrected.interval[0] < 0.75
    assert "the difference is +0.750" in project.cli("compare", wordy.id, terse.id).out
    [gate] = evaluating.gate_runs(caller, runs=[wordy.id], baselines=[terse.id]).gates
    assert (gate.passed, gate.comparison.corrected) == (False, comparison.corrected)
