"""The cards that a rater is offered, and why a rated answer was on offer.

What is offered follows from the store alone. So asking for cards writes nothing, and when a
rating arrives the server can tell for itself why the answer was offered.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from heapq import merge, nsmallest
from itertools import islice, repeat

from calibrant.domain.calibration import Item, OfferReason
from calibrant.domain.case import question_text
from calibrant.domain.rating import Card, CardContext, Offer
from calibrant.domain.result import Row
from calibrant.features.calibration.answers import ResultFinder, lot_of
from calibrant.features.calibration.sampling import next_priority, picks_by_rule
from calibrant.features.calibration.scope import Scope, stacks_to_rate, suite_in
from calibrant.features.calibration.stacks import Stack
from calibrant.features.calibration.standards import has_scorer
from calibrant.features.workspaces.caller import Caller
from calibrant.store.calibration.ratings import Ratings
from calibrant.store.workspaces import Workspace

LARGEST_BATCH = 20
_QUEUED_LOOKED_AT = 1000


class Offering:
    """What is on offer from one stack."""

    def __init__(self, workspace: Workspace, stack: Stack) -> None:
        self._workspace = workspace
        self.stack = stack
        self._picks: dict[str, dict[str, OfferReason]] = {}

    def candidates(self, rater: str, count: int, *, is_caller: bool = False) -> list[Item]:
        """All that could be among the next `count`, however many answers there are.

        With `is_caller`, what they sent in another's name counts as seen by them.
        """
        stack, marks = self.stack, self.stack.marks
        waiting = self._notes.keys() - marks.ratings.keys()
        sent = marks.recorded_by[rater] if is_caller else ()
        lots, rated_once = set[str](), set[str]()
        for lot, raters in marks.seen_by.items():
            if len(raters) > 1:  # It counts towards the second opinions that are needed.
                lots.add(lot)
            elif rater not in raters and lot not in sent and lot in stack.places:
                (rated_once if lot in marks.ratings else lots).add(lot)
        lots.update(nsmallest(count, rated_once))  # They are offered in the order of the draw.
        for order in (stack.lots, stack.lots_by_urgency):
            lots.update(islice((lot for lot in order if lot not in marks.seen_by), count))
        return [
            replace(item, skipped_by={rater}) if item.lot in sent else item
            for item in stack.items(lots | waiting, queued=waiting)
        ]

    def offer(self, lot: str, reason: OfferReason) -> Offer:
        if reason == "random":
            lots = self.stack.lots
            return Offer(reason=reason, probability=bisect_right(lots, lot) / len(lots))
        note = self._notes[lot] if reason == "queued" else None
        return Offer(reason=reason, probability=1, note=note)

    def why_offered(self, lot: str, rater: str, count: int) -> Offer:
        """For an answer about to be rated, by someone who was offered at most `count`."""
        marks = self.stack.marks
        undrawn = (each for each in self.stack.lots if each not in marks.seen_by)
        if lot == next(undrawn, None):
            return self.offer(lot, "random")
        if rater not in self._picks:
            items = self.candidates(rater, count)
            picks = picks_by_rule(items, rater, count, self.stack.threshold)
            self._picks[rater] = {item.lot: picks[item.id] for item in items if item.id in picks}
        if reason := self._picks[rater].get(lot):
            return self.offer(lot, reason)
        if lot in islice(undrawn, count // 2):  # Drawn, and rated out of turn.
            return self.offer(lot, "random")
        return Offer(reason="unprompted", probability=None)

    @cached_property
    def _notes(self) -> dict[str, str]:
        """Why each queued answer was queued, by lot."""
        stack = self.stack
        queued = Ratings(self._workspace).queued(
            _QUEUED_LOOKED_AT, answer_set=stack.topic.answer_set
        )
        return {
            lot: note
            for run_id, number, note in queued
            if (lot := stack.lot_at(run_id, number)) is not None
        }


class Deck:
    """The answers that a rater may be shown."""

    def __init__(self, caller: Caller, scope: Scope, rater_id: str | None) -> None:
        self._workspace = caller.workspace
        self._scope = scope
        self._rater, self._is_caller = rater_id or caller.user, rater_id is None
        self._finder = ResultFinder(caller.workspace)
        self.stacks = stacks_to_rate(caller.workspace, scope)

    @property
    def size(self) -> int:
        return sum(len(stack.places) for stack in self.stacks)

    @property
    def rated_count(self) -> int:
        """By this rater."""
        return sum(
            self._rater in ratings
            or (self._is_caller and lot in stack.marks.recorded_by[self._rater])
            for stack in self.stacks
            for lot, ratings in stack.marks.ratings.items()
        )

    def next_cards(self, count: int) -> list[Card]:
        if not self.stacks:
            return []
        offerings = [Offering(self._workspace, stack) for stack in self.stacks]
        sources = {
            item.id: (item, offering)
            for offering in offerings
            for item in offering.candidates(self._rater, count, is_caller=self._is_caller)
        }
        cards = list(islice(self._queued_in_earlier_runs(), count // 2))
        items = [item for item, _ in sources.values()]
        threshold = self.stacks[0].threshold
        for chosen in next_priority(items, self._rater, count=count, threshold=threshold):
            item, offering = sources[chosen.item_id]
            offer = offering.offer(item.lot, chosen.reason)
            cards.append(self._card(offering.stack, item.id, offer))
        return cards[:count]

    def all_cards(self, start: int) -> Iterator[Card]:
        """In the order of the draw, which says nothing of systems or scores."""
        orders = (zip(stack.lots, repeat(number)) for number, stack in enumerate(self.stacks))
        for lot, number in islice(merge(*orders), start, None):
            answers, index = self.stacks[number].places[lot]
            yield self._card(self.stacks[number], answers.result_id(index), None)

    def _queued_in_earlier_runs(self) -> Iterator[Card]:
        if self._scope.run_id is not None:
            return
        workspace, topic = self._workspace, self.stacks[0].topic
        queued = Ratings(workspace).queued(
            _QUEUED_LOOKED_AT, suite=suite_in(workspace, self._scope)
        )
        done = {stack.topic.answer_set for stack in self.stacks}
        for run_id in dict.fromkeys(each.run_id for each in queued):
            stored = self._finder.run(run_id)
            if not stored or stored.answer_set in done or not has_scorer(stored, topic.scorer_key):
                continue
            done.add(stored.answer_set)
            stack = Stack(workspace, stored, topic.scorer_key)
            if stack.topic.rubric_version != topic.rubric_version:
                continue
            offering = Offering(workspace, stack)
            for item in offering.candidates(self._rater, 0, is_caller=self._is_caller):
                if item.queued and self._rater not in item.skipped_by:
                    yield self._card(stack, item.id, offering.offer(item.lot, "queued"))

    def _card(self, stack: Stack, result_id: str, offer: Offer | None) -> Card:
        stored, row = self._finder.row(result_id)
        ratings = stack.marks.ratings.get(lot_of(stored, row.case, row.result), {})
        return card_of(stack, row).model_copy(
            update={"offer": offer, "own_score": ratings.get(self._rater)}
        )


def card_of(stack: Stack, row: Row) -> Card:
    case, answer = row.case, row.result.answer
    assert answer is not None
    return Card(
        test_result_id=row.id,
        test_id=case.id,
        scorer_key=stack.topic.scorer_key,
        rubric_version=stack.topic.rubric_version,
        question=question_text(case.question),
        answer=answer.text,
        tool_calls=answer.tool_calls,
        references=case.references,
        expect_refusal=case.expect_refusal,
        contexts=[CardContext(text=each.text, doc=each.doc) for each in answer.contexts or ()],
    )
