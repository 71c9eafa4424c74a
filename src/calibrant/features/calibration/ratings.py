"""Recording people's ratings, and reading them back."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from calibrant.domain.rating import LONGEST_REMARK, Rater, Rating
from calibrant.domain.record import Record, Share, Text
from calibrant.errors import ConflictError, InputError, NotFoundError
from calibrant.features.calibration.answers import ResultFinder, answers_of, lot_of
from calibrant.features.calibration.offering import LARGEST_BATCH, Offering
from calibrant.features.calibration.scope import Scope, rated_topics
from calibrant.features.calibration.stacks import Stack, current_stacks, rated_stacks
from calibrant.features.calibration.standards import scorer_of
from calibrant.features.workspaces.caller import Caller
from calibrant.store.calibration.ratings import Mark, NewRating, Ratings, Topic
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

StrictShare = Annotated[Share, Field(strict=True)]


class RatingTarget(Record):
    test_result_id: str
    scorer_key: str | None = None
    """By default, the run's heaviest scorer with a judge."""
    rater: Rater | None = None
    """By default, the caller."""
    shown_rubric_version: str | None = None
    """The card's. If the rubric was edited while the card was open, the rating is kept as stale."""


class Entry(RatingTarget):
    score: StrictShare | None
    """From 0 to 1. Null skips the answer."""
    reasoning: Text | None = Field(None, max_length=LONGEST_REMARK)
    duration_ms: float | None = Field(None, ge=0, allow_inf_nan=False)


class Recorded(NamedTuple):
    id: str
    scorer_key: str
    is_stale: bool


def record(caller: Caller, entries: Sequence[Entry]) -> list[Recorded]:
    """All of them or none."""
    shown_count = sum(entry.shown_rubric_version is not None for entry in entries)
    recorder = _Recorder(caller, max(LARGEST_BATCH, shown_count))
    new_ratings = recorder.prepare(entries)
    ids = Ratings(caller.workspace).put(new_ratings)
    return [
        Recorded(rating_id, new.topic.scorer_key, new.topic not in recorder.offerings)
        for rating_id, new in zip(ids, new_ratings, strict=True)
    ]


def find_rating(workspace: Workspace, rating_id: str) -> Rating:
    found = Ratings(workspace).get(rating_id)
    if found is None:
        raise _no_rating(rating_id)
    is_current = bool(current_stacks(workspace, [found.topic]))
    return found.rating.model_copy(update={"stale": not is_current})


def retract(workspace: Workspace, rating_id: str) -> None:
    if not Ratings(workspace).retract(rating_id):
        raise _no_rating(rating_id)


def ratings_in(
    workspace: Workspace,
    scope: Scope,
    *,
    rater_id: str | None = None,
    stale: bool | None = None,
    start: int = 0,
    limit: int | None = None,
) -> list[Rating]:
    topics = rated_topics(workspace, scope)
    current = current_stacks(workspace, topics)
    wanted = [topic for topic in topics if stale in (None, topic not in current)]
    return [
        rating.model_copy(update={"stale": topic not in current})
        for topic, _, rating in Ratings(workspace).of(
            wanted, rater_id=rater_id, start=start, limit=limit
        )
    ]


def current_ratings(workspace: Workspace, stored: StoredRun) -> dict[str, list[Rating]]:
    """By the ids of this run's results, whichever run of the same answers they were given on."""
    topics = [stack.topic for stack in rated_stacks(workspace, stored)]
    if not topics:
        return {}
    by_lot = defaultdict(list)
    for _, lot, rating in Ratings(workspace).of(topics):
        by_lot[lot].append(rating)
    answers = answers_of(workspace, stored)
    return {
        answers.result_id(at): by_lot[lot] for at, lot in enumerate(answers.lots) if lot in by_lot
    }


class _Recorder:
    def __init__(self, caller: Caller, count: int) -> None:
        self._caller, self._count = caller, count
        self._finder = ResultFinder(caller.workspace, caller.suite_id)
        self._stacks: dict[tuple[int, str], Stack] = {}
        self.offerings: dict[Topic, Offering] = {}
        """By the topics in force."""

    def prepare(self, entries: Sequence[Entry]) -> list[NewRating]:
        in_turn = self._finder.reading_ahead(entries, lambda entry: entry.test_result_id)
        return list(map(self._prepare, in_turn))

    def _prepare(self, entry: Entry) -> NewRating:
        stored, (result_id, case, result) = self._finder.row(entry.test_result_id)
        if result.answer is None:
            raise InputError(
                f"The result {result_id} has no answer to rate: the system failed, or has not "
                "been asked yet.",
                field="testResultId",
            )
        offering = self._offering(stored, scorer_of(stored, entry.scorer_key).key)
        stack = offering.stack
        rater = entry.rater or Rater(user_id=self._caller.user)
        mark = Mark(lot_of(stored, case, result), rater.user_id, self._caller.user, entry.score)
        offer = offering.why_offered(mark.answer, rater.user_id, self._count)
        topic = _as_shown(stack, entry.shown_rubric_version)
        if topic == stack.topic:
            stack.marks.add(mark)
        return NewRating(
            topic, mark, offer, rater, result_id, case.id, entry.reasoning, entry.duration_ms
        )

    def _offering(self, stored: StoredRun, key: str) -> Offering:
        workspace = self._caller.workspace
        if (stored.number, key) not in self._stacks:
            self._stacks[stored.number, key] = Stack(workspace, stored, key)
        stack = self._stacks[stored.number, key]
        return self.offerings.setdefault(stack.topic, Offering(workspace, stack))


def _as_shown(stack: Stack, version: str | None) -> Topic:
    topic = stack.topic
    if version in (None, topic.rubric_version):
        return topic
    key = topic.scorer_key
    if not any(scorer_of(s, key).version == version for s in stack.runs):
        raise ConflictError(
            f"These answers were never scored under the rubric version {version!r:.40}, and the "
            f"rubric of {key!r} is now at {topic.rubric_version}. Fetch the cards again.",
            field="shownRubricVersion",
        )
    return topic._replace(rubric_version=str(version))


def _no_rating(rating_id: str) -> NotFoundError:
    return NotFoundError(
        f"There is no rating {rating_id[:100]!r}. `calibrant ratings list` shows them.",
        field="rating",
    )
