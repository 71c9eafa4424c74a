"""A set of answers under one rubric, with all that judges and people have given them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from math import isnan
from typing import TypeVar

from calibrant.domain.calibration import Item
from calibrant.domain.run import UNDER_WAY
from calibrant.features.calibration.answers import Answers, Scores, answers_of
from calibrant.features.calibration.sampling import drawn_lots, picks_by_rule
from calibrant.features.calibration.standards import has_scorer, scorer_of, standard_of
from calibrant.store.calibration.ratings import Mark, Ratings, Topic
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

Value = TypeVar("Value")


class Marks:
    """Ratings and skips, by lot."""

    def __init__(self, marks: Iterable[Mark]) -> None:
        self.ratings: dict[str, dict[str, float]] = {}
        self.seen_by: dict[str, set[str]] = {}
        self.recorded_by: defaultdict[str, set[str]] = defaultdict(set)
        """By user: the lots that they sent a rating or a skip for, in whoever's name."""
        for mark in marks:
            self.add(mark)

    def add(self, mark: Mark) -> None:
        self.seen_by.setdefault(mark.answer, set()).add(mark.rater_id)
        self.recorded_by[mark.recorded_by].add(mark.answer)
        if mark.score is not None:
            self.ratings.setdefault(mark.answer, {})[mark.rater_id] = mark.score


class Stack:
    def __init__(self, workspace: Workspace, lead: StoredRun, scorer_key: str) -> None:
        """Results are named by their ids in `lead`, where it has them."""
        self._workspace = workspace
        self.lead = lead
        self.standard = standard_of(workspace, lead, scorer_key)
        self.topic = Topic(lead.answer_set, scorer_key, self.standard.version)

    @cached_property
    def marks(self) -> Marks:
        return Marks(Ratings(self._workspace).marks(self.topic))

    @cached_property
    def runs(self) -> list[StoredRun]:
        """Those that scored these answers under this key, whatever their rubric; newest first.

        Recorded answers may be graded alike every night. Of such runs the latest has the
        verdicts and the first what they cost, so those between are left out.
        """
        key = self.topic.scorer_key
        alike = defaultdict(list)
        for stored in self._workspace.runs.of_answer_set(self.topic.answer_set):
            if has_scorer(stored, key) and stored.run.status not in UNDER_WAY:
                info = scorer_of(stored, key)
                alike[info.judge, info.version, stored.test_set, stored.run.status].append(stored)
        kept = {each.number: each for runs in alike.values() for each in (runs[0], runs[-1])}
        kept[self.lead.number] = self.lead
        return [kept[number] for number in sorted(kept, reverse=True)]

    @property
    def threshold(self) -> float:
        own = self.standard.spec.threshold
        return self.lead.run.threshold if own is None else own

    @cached_property
    def places(self) -> dict[str, tuple[Answers, int]]:
        """By lot, each answer that the scorer applies to."""
        return self._derived("places", self._find_places)

    @property
    def lots(self) -> list[str]:
        """In the order of the draw."""
        return self._derived("lots", lambda: sorted(self.places))

    @property
    def lots_by_urgency(self) -> list[str]:
        """As they stand before anybody has rated them."""

        def rank() -> list[str]:
            verdicts, _ = self._verdicts(self.places)
            items = [Item(lot, lot=lot, judges=verdicts.get(lot, _NONE)) for lot in self.places]
            return list(picks_by_rule(items, "", len(items), self.threshold))

        return self._derived("urgency", rank)

    def _derived(self, name: str, work_out: Callable[[], Value]) -> Value:
        """What follows from the runs alone is kept from one card to the next."""
        grounds = (self.topic, self.threshold, [*self._answers.values()])
        return self._answers[self.lead.number].derived(
            (name, self.topic.scorer_key), grounds, work_out
        )

    def _find_places(self) -> dict[str, tuple[Answers, int]]:
        places: dict[str, tuple[Answers, int]] = {}
        for stored in sorted(self.runs, key=lambda each: each.number != self.lead.number):
            answers = self._answers[stored.number]
            applies = answers.scores[self.topic.scorer_key].applies
            for index, lot in enumerate(answers.lots):
                if applies[index] and lot not in places:
                    places[lot] = answers, index
        return places

    def alias_of(self, judge: str) -> str | None:
        """What a run called this judge. None for a scorer without one, or an imported run."""
        key = self.topic.scorer_key
        for stored in self._runs_under_rubric:
            if scorer_of(stored, key).judge == judge:
                for spec in stored.plan.scorers:
                    if spec.reported_key == key:
                        return spec.judge or stored.plan.judge
            for member in self._answers[stored.number].scores[key].members:
                if member in stored.plan.models and _model_of(stored, member) == judge:
                    return member
        return None

    def lot_at(self, run_id: str, number: int) -> str | None:
        """Of a result in one of the runs, if it has an answer."""
        for answers in self._answers.values():
            index = bisect_left(answers.numbers, number)
            if answers.run_id == run_id and number in answers.numbers[index : index + 1]:
                return answers.lots[index]
        return None

    def items(
        self, lots: Iterable[str] | None = None, *, queued: Collection[str] = ()
    ) -> list[Item]:
        """By default all of them, and only then is the random share marked."""
        marks, places = self.marks, self.places
        drawn = drawn_lots(places, marks.seen_by, marks.ratings) if lots is None else set()
        if lots is not None:
            places = {lot: places[lot] for lot in lots if lot in places}
        verdicts, costs = self._verdicts(places)
        return [
            Item(
                id=answers.result_id(index),
                run_id=self.lead.run.id,
                group=answers.clusters[index],
                ratings=marks.ratings.get(lot, _NONE),
                judges=verdicts.get(lot, _NONE),
                ruled=answers.scores[self.topic.scorer_key].ruled(index),
                costs_usd=costs.get(lot, _NONE),
                answer_length=answers.lengths[index],
                lot=lot,
                drawn=lot in drawn,
                skipped_by=marks.seen_by.get(lot, ()),
                queued=lot in queued,
            )
            for lot, (answers, index) in places.items()
        ]

    @cached_property
    def _answers(self) -> dict[int, Answers]:
        return {stored.number: answers_of(self._workspace, stored) for stored in self.runs}

    @property
    def _runs_under_rubric(self) -> list[StoredRun]:
        key, version = self.topic.scorer_key, self.topic.rubric_version
        return [stored for stored in self.runs if scorer_of(stored, key).version == version]

    def judge_in(self, stored: StoredRun) -> str:
        """A scorer that asks no model stands as its own judge."""
        info = scorer_of(stored, self.topic.scorer_key)
        return info.judge or info.key

    def _verdicts(self, lots: Collection[str]) -> tuple["_ByLot", "_ByLot"]:
        """Each judge's latest score of each answer, and what was paid for it."""
        verdicts: _ByLot = defaultdict(dict)
        costs: _ByLot = defaultdict(dict)
        key = self.topic.scorer_key
        for stored, judge, scores in self._columns():
            answers = self._answers[stored.number]
            has_judge = scorer_of(stored, key).judge is not None
            is_free = not has_judge or _is_free(stored, judge)
            for lot in lots:
                if (index := answers.indexes.get(lot)) is None:
                    continue
                value, cost = scores.values[index], scores.costs_usd[index]
                # Zeros that the rules gave to refusals would flatter even a constant judge.
                if not isnan(value) and not (has_judge and scores.is_by_rule[index]):
                    verdicts[lot][judge] = value
                    # A verdict from the cache was free only because it had been paid for.
                    if not isnan(cost) and (cost or is_free):
                        costs[lot][judge] = cost
        return verdicts, costs

    def _columns(self) -> Iterator[tuple[StoredRun, str, Scores]]:
        """Each judge's, oldest first. A jury's members are judges too."""
        for stored in reversed(self._runs_under_rubric):
            scores = self._answers[stored.number].scores[self.topic.scorer_key]
            yield stored, self.judge_in(stored), scores
            for member, column in scores.members.items():
                yield stored, _model_of(stored, member), column


def _model_of(stored: StoredRun, member: str) -> str:
    """An imported run knows a jury's member only by its alias."""
    return stored.plan.models[member].model if member in stored.plan.models else member


def _is_free(stored: StoredRun, judge: str) -> bool:
    prices = [spec.price for spec in stored.plan.models.values() if spec.model == judge]
    return any(price and not (price.input or price.output) for price in prices)


_ByLot = dict[str, dict[str, float]]
_NONE: dict[str, float] = {}


def current_stacks(workspace: Workspace, topics: Iterable[Topic]) -> dict[Topic, Stack]:
    """For those of the topics whose rubric is still in force."""
    stacks = {}
    for topic in topics:
        runs = workspace.runs.of_answer_set(topic.answer_set)
        scored = (stored for stored in runs if has_scorer(stored, topic.scorer_key))
        for stored in sorted(scored, key=lambda each: each.run.status in UNDER_WAY):
            stack = Stack(workspace, stored, topic.scorer_key)
            if stack.topic == topic:
                stacks[topic] = stack
                break
    return stacks


def items_of(stacks: Sequence[Stack], *, only_rated: bool = False) -> list[Item]:
    return [
        item
        for stack in stacks
        for item in stack.items(stack.marks.ratings if only_rated else None)
    ]


def rated_stacks(workspace: Workspace, stored: StoredRun) -> list[Stack]:
    """One for each of the run's scorers that has current ratings."""
    topics = Ratings(workspace).topics(answer_set=stored.answer_set)
    keys = {topic.scorer_key for topic in topics}
    stacks = (Stack(workspace, stored, info.key) for info in stored.run.scorers if info.key in keys)
    return [stack for stack in stacks if stack.topic in topics]
