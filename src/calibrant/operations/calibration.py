"""Operations on people's ratings, and on what they say about the judges."""

from typing import Any

from pydantic import Field

from calibrant.domain.calibration import JudgeAgreement
from calibrant.domain.findings import RunSummary
from calibrant.domain.rating import (
    Card,
    DefaultJudge,
    Feedback,
    FeedbackStatus,
    Rating,
    Rubric,
    Skip,
)
from calibrant.domain.record import Record
from calibrant.features.calibration import feedback, nominating, ratings
from calibrant.features.calibration.evidence import (
    ScorerAgreement,
    ScorerInterRater,
    agreement_in,
    agreements_in,
    inter_rater_in,
)
from calibrant.features.calibration.feedback import Remark
from calibrant.features.calibration.offering import LARGEST_BATCH, Deck
from calibrant.features.calibration.ratings import Entry, RatingTarget, StrictShare
from calibrant.features.calibration.rubrics import rubric_for_people
from calibrant.features.calibration.scope import Scope, latest_runs, suite_named
from calibrant.features.reports.outcome import summary_so_far
from calibrant.features.suites.loading import find_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import operation
from calibrant.operations.paging import Page, PageRequest
from calibrant.store.calibration.feedback import FeedbackBox


class CreateRating(Entry):
    score: StrictShare
    """From 0 to 1."""
    # So that a rating of the Scored QA API can be sent as it is.
    id: Any = Field(None, alias="_id")
    """Ignored, as are `workspace`, `rubricVersion` and `createdAt`: the server sets them."""
    workspace: Any = None
    rubric_version: Any = None
    created_at: Any = None


class RatingRequest(Record):
    rating: str


class ListRatings(Scope, PageRequest):
    rater_id: str | None = None
    stale: bool | None = None
    """By default, both current and stale ratings."""


class RaterScope(Scope):
    rater_id: str | None = Field(None, min_length=1)
    """By default, the caller."""


class ListTriples(RaterScope, PageRequest):
    pass


class NextPriority(RaterScope):
    limit: int = Field(LARGEST_BATCH, ge=1, le=LARGEST_BATCH)


class AgreementRequest(Scope):
    worst: int = Field(10, ge=0, le=200)
    """How many disagreements to list."""


class ReportRequest(Record):
    suite: str


class ListFeedback(PageRequest):
    suite_id: str | None = None
    status: FeedbackStatus | None = None


class SettleFeedback(Record):
    ids: list[str] = Field(min_length=1, max_length=1000)


class Retracted(Record):
    id: str


class RatingList(Page):
    ratings: list[Rating]


class Progress(Record):
    rubric: Rubric | None
    """None where there is no run to rate."""
    answer_count: int
    rated_count: int
    """By this rater."""


class Triples(Progress, Page):
    triples: list[Card]


class PriorityCards(Progress):
    items: list[Card]
    """To be shown in this order. Empty when the rater has seen them all."""


class CalibrationReport(Record):
    suite: str
    runs: list[RunSummary]
    """Each system's latest, with its corrected score."""
    scorers: list[ScorerAgreement]
    """The one rated last comes first."""
    rho_per_judge: list[JudgeAgreement] = Field(alias="rho_per_judge")
    """Of the first of `scorers`, as is `recommended_default_judge`."""
    recommended_default_judge: str | None = Field(alias="recommended_default_judge")


class DefaultJudges(Page):
    default_judges: list[DefaultJudge]


class FeedbackList(Page):
    feedback: list[Feedback]


class SettledFeedback(Record):
    feedback: list[Feedback]
    notices: list[str]


@operation("POST calibration-ratings", "write")
def create_calibration_rating(caller: Caller, request: CreateRating) -> Rating:
    """Record a person's score for a result, in place of any that they gave it under this rubric."""
    [recorded] = ratings.record(caller, [request])
    return ratings.find_rating(caller.workspace, recorded.id)


@operation("POST calibration-ratings/skips", "write")
def skip_calibration_item(caller: Caller, request: RatingTarget) -> Skip:
    """Pass over a result, so that this rater is not offered it again."""
    [(skip_id, key, _)] = ratings.record(caller, [Entry(**dict(request), score=None)])
    return Skip(id=skip_id, test_result_id=request.test_result_id, scorer_key=key)


@operation("DELETE calibration-ratings/{rating}", "destroy")
def retract_calibration_rating(caller: Caller, request: RatingRequest) -> Retracted:
    """Take back a rating or a skip. The result is offered again."""
    ratings.retract(caller.workspace, request.rating)
    return Retracted(id=request.rating)


@operation("GET calibration-ratings", "read")
def list_calibration_ratings(caller: Caller, request: ListRatings) -> RatingList:
    """List ratings, oldest first."""
    found = ratings.ratings_in(
        caller.workspace,
        request,
        rater_id=request.rater_id,
        stale=request.stale,
        start=request.start,
        limit=request.limit + 1,
    )
    page, next_start = request.take(found)
    return RatingList(ratings=page, next_start=next_start)


@operation("GET calibration-ratings/triples", "read")
def list_calibration_triples(caller: Caller, request: ListTriples) -> Triples:
    """List the latest answers, each with its question and references, and no system or score."""
    deck = Deck(caller, request, request.rater_id)
    page, next_start = request.take(deck.all_cards(request.start))
    return Triples(**dict(_progress(deck)), triples=page, next_start=next_start)


@operation("GET calibration-ratings/next-priority", "read")
def next_priority_for_calibration(caller: Caller, request: NextPriority) -> PriorityCards:
    """Choose what a person should rate next: half at random, and half where it tells most."""
    deck = Deck(caller, request, request.rater_id)
    return PriorityCards(**dict(_progress(deck)), items=deck.next_cards(request.limit))


@operation("GET calibration-ratings/agreement", "read")
def get_calibration_agreement(caller: Caller, request: AgreementRequest) -> ScorerAgreement:
    """Say how far each judge agrees with people under one scorer, and which is nominated."""
    return agreement_in(caller.workspace, request, worst=request.worst)


@operation("GET calibration-ratings/inter-rater", "read")
def get_inter_rater_agreement(caller: Caller, request: Scope) -> ScorerInterRater:
    """Say how far the raters agree with each other under one scorer."""
    return inter_rater_in(caller.workspace, request)


@operation("GET suites/{suite}/calibration-report", "read")
def get_calibration_report(caller: Caller, request: ReportRequest) -> CalibrationReport:
    """Read a suite's latest scores beside each scorer's agreement with people."""
    workspace = caller.workspace
    scope = Scope(suite_id=suite_named(workspace, request.suite))
    runs = latest_runs(workspace, scope)
    scorers = agreements_in(workspace, scope, runs)
    return CalibrationReport(
        suite=request.suite,
        runs=[summary_so_far(workspace, stored) for stored in runs],
        scorers=scorers,
        rho_per_judge=scorers[0].rho_per_judge if scorers else [],
        recommended_default_judge=scorers[0].recommended_default_judge if scorers else None,
    )


@operation("GET default-judges", "read")
def list_default_judges(caller: Caller, request: PageRequest) -> DefaultJudges:
    """List the nominated judges, which runs use unless another is pinned."""
    page, next_start = request.cut(nominating.default_judges(caller.workspace))
    return DefaultJudges(default_judges=page, next_start=next_start)


@operation("POST test-feedback", "write")
def create_test_feedback(caller: Caller, request: Remark) -> Feedback:
    """Correct a test's reference or flag its question, for the suite's owner to decide on."""
    return feedback.give_feedback(caller, request)


@operation("GET test-feedback", "read")
def list_test_feedback(caller: Caller, request: ListFeedback) -> FeedbackList:
    """List what raters have said about tests, oldest first."""
    workspace = caller.workspace
    suite_id = None if request.suite_id is None else find_suite(workspace, request.suite_id).id
    found = FeedbackBox(workspace).page(suite_id, request.status, request.start, request.limit + 1)
    page, next_start = request.take(found)
    return FeedbackList(feedback=page, next_start=next_start)


@operation("POST test-feedback/accept", "write")
def accept_test_feedback(caller: Caller, request: SettleFeedback) -> SettledFeedback:
    """Take raters' corrections into their suite's next version."""
    accepted = feedback.accept(caller, request.ids)
    return SettledFeedback(feedback=accepted, notices=caller.listener.notices)


@operation("POST test-feedback/dismiss", "write")
def dismiss_test_feedback(caller: Caller, request: SettleFeedback) -> SettledFeedback:
    """Close feedback and leave its suite as it is."""
    return SettledFeedback(feedback=feedback.dismiss(caller.workspace, request.ids), notices=[])


def _progress(deck: Deck) -> Progress:
    rubric = rubric_for_people(deck.stacks[0].standard) if deck.stacks else None
    return Progress(rubric=rubric, answer_count=deck.size, rated_count=deck.rated_count)
