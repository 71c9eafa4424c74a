from calibrant.errors import StoreError
from calibrant.features.calibration import answers
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.operations.calibration import retract_calibration_rating
from calibrant.operations.runs import get_run
from tests.support.effort import effort
from tests.support.ratings import grade, rate, rate_next


def test_a_correction_is_kept_until_a_rating_changes(any_database):
    with open_workspace() as workspace:
        caller = Caller(workspace)
        run = grade(caller, 8).id
        [(card, rating), *_] = rate_next(caller, 8, score=lambda _: 1)

        def corrected():
            """And whether a new process had to read results for it."""
            answers._kept.clear()
            with effort() as spent:
                found = get_run(caller, run=run).corrected
            return found and found.estimate, spent.touches("results")

        assert [corrected(), corrected()] == [(1, True), (1, False)]
        rate(caller, card.test_result_id, 0)
        assert [corrected(), corrected()] == [(7 / 8, True), (7 / 8, False)]
        retract_calibration_rating(caller, rating=rating.id)
        assert corrected() == (None, True)


def test_a_store_that_cannot_be_written_to_still_gives_the_correction(monkeypatch):
    def refuse():
        raise StoreError("The disk is full.")

    with open_workspace() as workspace:
        caller = Caller(workspace)
        run = grade(caller, 5).id
        rate_next(caller, 5, score=lambda _: 1)
        monkeypatch.setattr(workspace.database, "write", refuse)
        assert get_run(caller, run=run).corrected.estimate == 1
