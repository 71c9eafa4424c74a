from calibrant.features.calibration.offering import Offering
from calibrant.features.calibration.queueing import queue_results
from calibrant.features.calibration.ratings import Entry, record
from calibrant.features.calibration.sampling import next_priority
from calibrant.features.calibration.scope import Scope, stacks_to_rate
from calibrant.operations import calibration, evaluating, runs
from tests.support.ratings import cards, grade, judging, number_of, rate, rate_next


def ids(offered):
    return [card.test_result_id for card in offered]


def test_cards_are_blind_and_the_judges_widest_splits_come_first(project, caller):
    project.serve(judging)
    models = {name: project.model(name) for name in ("target", "sharp", "flat")}
    project.judged_suite(40, models=models, judge="sharp")
    evaluating.add_judges(caller, run=project.run()["id"], judges=["flat"])

    offered = calibration.next_priority_for_calibration(caller, limit=6)
    assert [card.offer.reason for card in offered.items] == ["random", "judges-disagree"] * 3
    assert [number_of(card) % 5 for card in offered.items[1::2]] == [0, 0, 0]
    assert (offered.answer_count, offered.rubric.question) == (40, "Is the answer correct?")
    triples = calibration.list_calibration_triples(caller, suite_id="support", start=30)
    assert len(triples.triples) == 10
    for page in (offered, triples):
        assert not any(word in page.model_dump_json() for word in ("bot", "sharp", "flat"))


def test_the_server_records_why_it_offered_each_answer(caller):
    run = grade(caller, 300)
    for card, rating in rate_next(caller, 20):
        if card.offer.reason == "random":
            assert rating.offer == card.offer
            assert 0 < rating.offer.probability < 0.2
    reasons = [r.offer.reason for r in calibration.list_calibration_ratings(caller).ratings]
    assert set(reasons) == {"random", "near-threshold"}
    last = calibration.list_calibration_triples(caller, run_id=run.id, start=299).triples[0]
    assert rate(caller, last.test_result_id, 1).offer.reason == "unprompted"


def test_the_shortlist_offers_what_the_whole_run_would(caller):
    grade(caller, 200, right=lambda number: number % 7 == 0)
    rate_next(caller, 15)
    rate_next(caller, 10, lambda card: 1, rater="bob")
    [stack] = stacks_to_rate(caller.workspace, Scope())
    for rater in ("ada", "cy"):
        whole = next_priority(stack.items(), rater, count=20, threshold=stack.threshold)
        assert ids(cards(caller, rater)) == [offer.item_id for offer in whole]


def test_a_rater_is_not_offered_what_they_rated_or_skipped_until_they_take_it_back(caller):
    grade(caller, 4)
    first, second, *rest = ids(cards(caller))
    rating = rate(caller, first, 1)
    skip = calibration.skip_calibration_item(caller, test_result_id=second, rater={"userId": "ada"})
    assert set(ids(cards(caller))) == set(rest)
    assert len(cards(caller, "bob")) == 4
    for each in (rating, skip):
        calibration.retract_calibration_rating(caller, rating=each.id)
    assert ids(cards(caller)) == [first, second, *rest]


def test_queued_results_come_first_even_from_an_earlier_run_until_somebody_rates_them(caller):
    earlier, run = grade(caller, 50), grade(caller, 60)
    last = calibration.list_calibration_triples(caller, start=59).triples[0].test_result_id
    queued = [f"{earlier.id}.7", last]
    queue_results(caller.workspace, queued, "The arena's pick differs.")

    front = cards(caller)[:2]
    assert ids(front) == queued
    assert {card.offer.note for card in front} == {"The arena's pick differs."}
    assert rate(caller, last, 1).offer.reason == "queued"
    rate(caller, queued[0], 1)
    assert "queued" not in [card.offer.reason for card in cards(caller, "bob")]
    runs.delete_run(caller, run=run.id)


def test_the_shortlist_does_not_grow_with_the_ratings(caller):
    run = grade(caller, 40)
    record(caller, [Entry(test_result_id=f"{run.id}.{n}", score=1) for n in range(37)])
    [stack] = stacks_to_rate(caller.workspace, Scope())
    for rater, size in ((caller.user, 3), ("bo", 3 + 10)):
        shortlist = Offering(caller.workspace, stack).candidates(rater, 10)
        offered, by_all = (
            next_priority(items, rater, count=10) for items in (shortlist, stack.items())
        )
        assert [each.item_id for each in offered] == [each.item_id for each in by_all]
        assert len(shortlist) == size
