"""Stored runs whose answers a scripted expert rates."""

from calibrant.operations import calibration, evaluating
from tests.support.model_server import verdict

LEVELS = (0, 0.25, 0.5, 0.75, 1)


def worth(number):
    """What the expert gives the answer to this test."""
    return LEVELS[number % 5]


def judging(request):
    """`sharp` agrees with the expert, `blunt` is lenient and seldom right, and `flat` says 1."""
    number = int(request.text.partition("Question <")[2].partition(">")[0])
    if request.model == "target":
        return f"answer {number}"
    return verdict({"sharp": worth(number), "blunt": 1 - number % 3 / 4, "flat": 1}[request.model])


def grade(caller, count, *, name="table", right=lambda number: number % 2, **fields):
    """A run under exact-match, which needs no model."""
    rows = [
        {
            "id": f"t{n}",
            "question": f"Question <{n}>",
            "references": ["right"],
            "answer": "right" if right(n) else "wrong",
        }
        for n in range(count)
    ]
    fields = {"scorers": ["exact-match"]} | fields
    return evaluating.grade_answers(caller, rows=rows, name=name, **fields).runs[0]


def number_of(card):
    return int(card.test_id[1:])


def rate(caller, result_id, score, rater="ada", **fields):
    return calibration.create_calibration_rating(
        caller, test_result_id=result_id, score=score, rater={"userId": rater}, **fields
    )


def cards(caller, rater="ada", **scope):
    return calibration.next_priority_for_calibration(caller, rater_id=rater, **scope).items


def rate_next(caller, count, score=lambda card: worth(number_of(card)), rater="ada", **scope):
    """Rates what is offered, in order. Gives each card beside its rating."""
    done = []
    while len(done) < count:
        offered = cards(caller, rater, limit=min(count - len(done), 20), **scope)
        assert offered, "nothing is left to rate"
        done += [
            (
                card,
                rate(caller, card.test_result_id, score(card), rater, scorer_key=card.scorer_key),
            )
            for card in offered
        ]
    return done
