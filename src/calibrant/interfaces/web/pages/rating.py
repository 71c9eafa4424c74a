"""Rating cards. Raters see this, so nothing here may name a system or hint at a score."""

from typing import Any

from fastapi import Response

from calibrant.domain.calibration import FEWEST_TO_CONFIRM
from calibrant.interfaces.server.replies import reply
from calibrant.interfaces.web import choices
from calibrant.interfaces.web.page import Menu, page
from calibrant.interfaces.web.visit import Visit
from calibrant.operations import calibration

_ICON = "M12 3l2.7 5.8 6.3.8-4.6 4.4 1.2 6.3-5.6-3.1-5.6 3.1 1.2-6.3L3 9.6l6.3-.8z"
_SUBJECT = ("testResultId", "scorerKey", "shownRubricVersion")


@page("GET /rate", "rater", menu=Menu("Calibrate", "Rate", 10, _ICON))
def rate(visit: Visit) -> Response:
    suites = {} if visit.caller.suite_id else choices.suite_names(visit)
    return visit.render("calibration/rate.html", suites=suites, goal=FEWEST_TO_CONFIRM)


@page("GET /rate/cards", "rater")
def cards(visit: Visit) -> Response:
    # A run can be named by its system, so a rater who could choose one would not be blind.
    scope = visit.fields("suite_id", "scorer_key", *["run_id"] * visit.may("viewer"))
    if visit.caller.suite_id:
        scope["suite_id"] = visit.caller.suite_id
    offered = calibration.next_priority_for_calibration(visit.caller, **scope)
    return reply(offered.model_dump(exclude={"items": {"__all__": {"offer"}}}))


@page("POST /rate/ratings", "rater")
def rating(visit: Visit) -> Response:
    sent = _sent(visit, *_SUBJECT, "score", "reasoning", "durationMs")
    calibration.create_calibration_rating(visit.caller, **sent)
    return reply({})


@page("POST /rate/skips", "rater")
def skip(visit: Visit) -> Response:
    calibration.skip_calibration_item(visit.caller, **_sent(visit, *_SUBJECT))
    return reply({})


@page("POST /rate/undo", "rater")
def undo(visit: Visit) -> Response:
    """A skip takes the place of this rater's own rating, and gives the id to take back.

    So the page needs no id, which it lacks if a reply was lost, and can name nobody else's.
    """
    own = calibration.skip_calibration_item(visit.caller, **_sent(visit, *_SUBJECT))
    calibration.retract_calibration_rating(visit.caller, rating=own.id)
    return reply({})


@page("POST /rate/feedback", "rater")
def feedback(visit: Visit) -> Response:
    names = ("testResultId", "kind", "correctedReferences", "correctedQuestion", "comment")
    calibration.create_test_feedback(visit.caller, **_sent(visit, *names))
    return reply({})


def _sent(visit: Visit, *names: str) -> dict[str, Any]:
    """Never `rater`: people rate in their own names."""
    return {name: value for name, value in visit.json().items() if name in names}
