"""A run's answers reduced to what calibration needs, and the way from a result's id to its row."""

import threading
from array import array
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from math import isnan, nan
from typing import Any, TypeVar

from calibrant.domain.case import Case
from calibrant.domain.record import text_digest
from calibrant.domain.result import Result, Row, result_id_of
from calibrant.domain.score import BareScore, Score
from calibrant.errors import NotFoundError
from calibrant.store.cases import pages
from calibrant.store.results import Slot, read_chosen_slots
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

Value = TypeVar("Value")

_MOST_ANSWERS_KEPT = 300_000


class Scores:
    """One scorer's columns. NaN stands for no number."""

    def __init__(self) -> None:
        self.values, self.costs_usd = array("d"), array("d")
        self.applies = bytearray()
        self.is_by_rule = bytearray()
        """Settled without asking a judge, as a refusal is."""
        self.members: dict[str, Scores] = {}
        """Of a jury: each member's own columns, by its alias or preset."""

    def add(self, score: BareScore | None) -> None:
        members = score.members if isinstance(score, Score) else {}
        for name in members.keys() - self.members.keys():
            self.members[name] = Scores()
            for _ in self.values:
                self.members[name].add(None)
        for name, column in self.members.items():
            column.add(members.get(name))
        self.values.append(nan if not score or score.score is None else score.score)
        self.costs_usd.append(nan if not score or score.cost_usd is None else score.cost_usd)
        self.applies.append(not score or score.status != "skipped")
        self.is_by_rule.append(not score or score.rubric_version is None)

    def ruled(self, index: int) -> float | None:
        value = self.values[index]
        return value if self.is_by_rule[index] and not isnan(value) else None


class Answers:
    """Columns with an entry for each result that has an answer, and no texts."""

    def __init__(self, workspace: Workspace, stored: StoredRun) -> None:
        self.run_id = stored.run.id
        self.lots: list[str] = []
        self.numbers, self.lengths = array("q"), array("q")
        self.clusters: list[str | None] = []
        self.overall = array("d")
        self._derived: dict[Hashable, tuple[object, Any]] = {}
        self.scores = {info.key: Scores() for info in stored.run.scorers}
        for number, (_, case, result) in enumerate(workspace.runs.slots(stored)):
            if result.answer:
                self.lots.append(lot_of(stored, case, result))
                self.numbers.append(number)
                self.lengths.append(len(result.answer.text))
                self.clusters.append(case.cluster or (case.id if stored.run.repeats > 1 else None))
                self._add_scores(result)

    @cached_property
    def indexes(self) -> dict[str, int]:
        """By lot."""
        return {lot: index for index, lot in enumerate(self.lots)}

    def derived(self, name: Hashable, grounds: object, work_out: Callable[[], Value]) -> Value:
        """Worked out again only when its `grounds` have changed."""
        kept = self._derived.get(name)
        if kept is None or kept[0] != grounds:
            kept = self._derived[name] = grounds, work_out()
        value: Value = kept[1]
        return value

    def result_id(self, index: int) -> str:
        return result_id_of(self.run_id, self.numbers[index])

    def _add_scores(self, result: Result) -> None:
        self.overall.append(nan if result.score is None else result.score)
        for key, column in self.scores.items():
            column.add(result.scores.get(key))


def lot_of(stored: StoredRun, case: Case, result: Result) -> str:
    """Names an answer within its set, and is its place in the order of the random draw.

    A test has the same lot in every run of its suite, so two systems' samples pair up.
    """
    suite = stored.answer_set.partition("/")[0]
    return text_digest(f"{suite} {result.repeat} {case.id}")


_kept: OrderedDict[Hashable, Answers] = OrderedDict()
_lock = threading.Lock()


def answers_of(workspace: Workspace, stored: StoredRun) -> Answers:
    """A run that has ended is read once in a process, and not again for every card."""
    if stored.run.finished_at is None:
        return Answers(workspace, stored)
    key = (workspace.id, stored.number, stored.run.id, stored.run.finished_at)
    with _lock:
        if key in _kept:
            _kept.move_to_end(key)
            return _kept[key]
    answers = Answers(workspace, stored)
    with _lock:
        _kept[key] = answers
        while len(_kept) > 1 and sum(len(a.lots) for a in _kept.values()) > _MOST_ANSWERS_KEPT:
            _kept.popitem(last=False)
    return answers


class ResultFinder:
    """Reads single results by id, and each one's run only once."""

    def __init__(self, workspace: Workspace, only_suite: str | None = None) -> None:
        """The results of any other suite are then as if they did not exist."""
        self._workspace = workspace
        self._only_suite = only_suite
        self._runs: dict[str, StoredRun | None] = {}
        self._read_ahead: dict[tuple[int, int], Slot] = {}

    def run(self, run_id: str) -> StoredRun | None:
        if run_id not in self._runs:
            stored = self._workspace.runs.get(run_id)
            self._runs[run_id] = stored if stored and self._may_read(stored) else None
        return self._runs[run_id]

    def place(self, result_id: str) -> tuple[StoredRun, int]:
        run_id, _, number = result_id.rpartition(".")
        stored = self.run(run_id) if number.isdecimal() and len(number) < 12 else None
        if stored is None or int(number) >= stored.run.test_count * stored.run.repeats:
            raise NotFoundError(
                f"There is no result {result_id[:100]!r}. `calibrant results RUN --json` gives "
                "their ids, which look like run_1a2b3c.0.",
                field="testResultId",
            )
        return stored, int(number)

    def row(self, result_id: str) -> tuple[StoredRun, Row]:
        stored, number = self.place(result_id)
        key = stored.number, number
        _, case, result = self._read_ahead.get(key) or self._read([result_id])[key]
        return stored, Row(result_id_of(stored.run.id, number), case, result)

    def reading_ahead(
        self, items: Iterable[Value], result_id: Callable[[Value], str]
    ) -> Iterator[Value]:
        """The same items. While one is in hand, `row` has its result without a query."""
        for page in pages(items):
            self._read_ahead = self._read(map(result_id, page))
            yield from page
        self._read_ahead = {}

    def _may_read(self, stored: StoredRun) -> bool:
        """Runs of the same answers count as one, since a card may have its id from any."""

        def is_of_suite(each: StoredRun) -> bool:
            return self._only_suite in (each.run.suite_id, each.run.suite)

        if self._only_suite is None or is_of_suite(stored):
            return True
        return any(map(is_of_suite, self._workspace.runs.of_answer_set(stored.answer_set)))

    def _read(self, result_ids: Iterable[str]) -> dict[tuple[int, int], Slot]:
        """By the numbers of the run and the result. It is for `row` to refuse an unknown id."""
        runs, wanted = {}, defaultdict(set)
        for result_id in result_ids:
            with suppress(NotFoundError):
                stored, number = self.place(result_id)
                runs[stored.number] = stored
                wanted[stored.number].add(divmod(number, stored.run.repeats))
        database = self._workspace.database
        return {
            (run, slot.position * stored.run.repeats + slot.result.repeat): slot
            for run, stored in runs.items()
            for slot in read_chosen_slots(database, run, stored.test_set, wanted[run])
        }
