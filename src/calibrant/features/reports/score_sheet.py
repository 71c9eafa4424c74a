"""A run reduced to the numbers that comparing it needs: about 200 bytes a test, and no texts."""

from array import array
from collections import Counter
from math import fsum, isnan, nan

from calibrant.domain.case import Case, question_key
from calibrant.domain.result import Result
from calibrant.domain.run import Evidence
from calibrant.features.reports.rows import average, by_test


class ScoreSheet:
    """Columns with an entry for each test, read in one pass. NaN marks a missing score.

    With `strict`, as for a gate's candidate, an error, a result with a failed scorer and a result
    still pending get 0 from every scorer. Otherwise they have no score.
    """

    def __init__(self, evidence: Evidence, *, strict: bool = False) -> None:
        self.evidence, self.run, self.strict = evidence, evidence.run, strict
        self.positions: dict[str, int] = {}
        self.questions, self.references = array("q"), array("q")
        """Hashes, which compare only within this process."""
        self.groups: list[str | None] = []
        self.tags: list[frozenset[str]] = []
        self.scores = array("d")
        self.by_scorer = {info.key: array("d") for info in self.run.scorers}
        self.judges: dict[str, set[str]] = {info.key: set() for info in self.run.scorers}
        self.statuses: Counter[str] = Counter()
        self.refusal_count = self.zeroed_count = 0
        self.reports_contexts = False
        self.zeroed: set[int] = set()
        """The positions of the tests with a result that `strict` counted as 0."""
        self.not_passing: set[int] = set()
        """With `strict`, the positions of the tests that did not pass in every repeat."""
        self.partly_scored: set[int] = set()
        """The positions of the tests with a scored result that some scorer skipped."""
        self._is_past_sample = False
        self._tag_sets: dict[frozenset[str], frozenset[str]] = {}
        for case, rows in by_test(evidence):
            if self.run.is_sample and any(row.result.status == "pending" for row in rows):
                self._end_sample(case)
            self._add_results([row.result for row in rows])
            self._add_case(case)

    @property
    def score(self) -> float | None:
        scores = [score for score in self.scores if not isnan(score)]
        return fsum(scores) / len(scores) if scores else None

    def share_tests_with(self, other: "ScoreSheet") -> None:
        """Most of a sheet describes its tests, which the runs of one suite need to hold once."""
        columns = ("positions", "questions", "references", "groups", "tags")
        if all(getattr(self, name) == getattr(other, name) for name in columns):
            for name in columns:
                setattr(self, name, getattr(other, name))

    def _end_sample(self, unfinished: Case) -> None:
        """It ends before its first unfinished cluster, since quick answers are not typical."""
        position = len(self.groups) - 1
        while position >= 0 and unfinished.cluster is not None and not self._is_past_sample:
            if self.groups[position] != unfinished.cluster:
                break
            for column in (self.scores, *self.by_scorer.values()):
                column[position] = nan
            position -= 1
        self._is_past_sample = True

    def _add_case(self, case: Case) -> None:
        self.positions[case.id] = len(self.groups)
        self.questions.append(hash(question_key(case.question)))
        self.references.append(hash((frozenset(case.references), case.expect_refusal)))
        self.groups.append(case.cluster)
        tags = frozenset(case.tags)
        self.tags.append(self._tag_sets.setdefault(tags, tags))

    def _add_results(self, results: list[Result]) -> None:
        position = len(self.scores)
        for result in results:
            self.statuses[result.status] += 1
            self.refusal_count += result.refusal
            if result.answer and result.answer.contexts is not None:
                self.reports_contexts = True
        if self.strict and not all(result.passed for result in results):
            self.not_passing.add(position)
        if self._is_past_sample:
            results = []
        zeros = []
        if self.strict:
            zeros = [0.0 for result in results if result.is_missing_work]
            self.zeroed_count += len(zeros)
            if zeros:
                self.zeroed.add(position)
        scores = [result.score for result in results if result.score is not None] + zeros
        self.scores.append(average(scores) if scores else nan)
        for key, column in self.by_scorer.items():
            values = zeros.copy()
            for result in results:
                score = result.scores.get(key)
                if result.score is not None and score and score.score is not None:
                    values.append(score.score)
                    if score.judge:
                        self.judges[key].add(score.judge)
                elif result.score is not None:
                    self.partly_scored.add(position)
            column.append(average(values) if values else nan)
