"""Telling which of a suite's tests a candidate's training has spoilt for its gate."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from calibrant.domain.case import Case
from calibrant.domain.finetune import ExampleOrigin, LeftOutReason, TrainingSet
from calibrant.features.finetune.examples import question_digest
from calibrant.features.runs.options import Choices
from calibrant.features.runs.planning import select_tests
from calibrant.features.suites.loading import LoadedSuite
from calibrant.store.spool import Spool


class Unseen(NamedTuple):
    tests: Spool[Case]
    left_out: dict[LeftOutReason, int]
    critical_ids: list[str]
    """Of the critical tests that were left out."""


class _Exposure:
    def __init__(self, digests: Iterable[str] = ()) -> None:
        self._trained = set(digests)
        self._trained_ids: set[str | None] = set()
        self._groups: set[str | None] = set()
        self._passed_over: set[str] = set()

    def add(self, origins: Iterable[ExampleOrigin], *, is_same_suite: bool) -> None:
        """Ids and groups mean nothing in another suite; a question is the same anywhere."""
        for origin in origins:
            if origin.line:
                self._trained.add(origin.question_digest)
                if is_same_suite:
                    self._trained_ids.add(origin.test_id)
                    self._groups.add(origin.group)
            elif origin.result_id and origin.reason != "heldOut":
                self._passed_over.add(origin.question_digest)

    def unseen(self, tests: Spool[Case]) -> Unseen:
        groups = self._groups | {case.group for case in tests if self._is_trained(case)}
        kept, critical_ids = Spool(Case), []
        counts: Counter[LeftOutReason] = Counter()
        for case in tests:
            if reason := self._reason(case, groups):
                counts[reason] += 1
                if case.is_critical:
                    critical_ids.append(case.id)
            else:
                kept.add(case)
        return Unseen(kept, {each: counts[each] for each in get_args(LeftOutReason)}, critical_ids)

    def _reason(self, case: Case, groups: set[str | None]) -> LeftOutReason | None:
        if self._is_trained(case):
            return "trainedOn"
        if case.group is not None and case.group in groups:
            return "sameGroup"
        # These were picked by the source run's failures. Against that run, they flatter anything.
        if question_digest(case.question) in self._passed_over and not case.is_critical:
            return "passedOver"
        return None

    def _is_trained(self, case: Case) -> bool:
        return case.id in self._trained_ids or question_digest(case.question) in self._trained


class Seen(NamedTuple):
    """What a candidate was trained on."""

    sets: Sequence[tuple[TrainingSet, Iterable[ExampleOrigin]]]
    digests: Sequence[str] = ()


def unseen_tests(suite: LoadedSuite, seen: Seen) -> Unseen:
    exposure = _Exposure(seen.digests)
    for record, origins in seen.sets:
        exposure.add(origins, is_same_suite=record.suite == suite.spec.name)
    return exposure.unseen(select_tests(suite, Choices()))
