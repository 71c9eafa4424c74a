"""One run's score, with its interval and an account of everything that it leaves out."""

import heapq
from array import array
from collections import Counter, defaultdict
from statistics import fmean, median, median_low
from typing import Literal

from calibrant.domain.case import Case, question_text
from calibrant.domain.findings import (
    Cause,
    DiagnosisTotal,
    Failure,
    RunSummary,
    ScorerSummary,
    TagSummary,
)
from calibrant.domain.record import Interval
from calibrant.domain.result import Diagnosis, DiagnosisKind, Result, Row
from calibrant.domain.run import Evidence, Run
from calibrant.domain.score import ScorerInfo, reaches
from calibrant.features.reports.rows import answer_text, average, by_test, lost_points, shorten
from calibrant.stats import mean_interval
from calibrant.stats.clusters import largest_cluster

_WORST_SHOWN = 10
_REFERENCES_SHOWN = 10
_CAUSES_SHOWN = 5
_CAUSES_TRACKED = 1000
_OTHER_CAUSES = "Other reasons."

_CauseKind = Literal["error", "failed", "skipped"]


def summarize(evidence: Evidence) -> RunSummary:
    """Reads the run once. A test counts once, as the mean of its scored repeats."""
    tally = _RunTally(evidence.run)
    for case, rows in by_test(evidence):
        tally.add(case, rows)
    return tally.summary()


class _Series:
    """A number for each test that has one."""

    def __init__(self, is_sample: bool) -> None:
        self.values = array("d")
        self._groups: list[str | None] = []
        self._is_sample = is_sample
        self._groups_left: list[str | None] = []

    def add(self, case: Case, repeats: list[float]) -> None:
        if repeats:
            self.values.append(average(repeats))
            self._groups.append(case.cluster)
        elif self._is_sample:
            self._groups_left.append(case.cluster)

    def estimate(self) -> tuple[float | None, Interval | None]:
        if not self.values:
            return None, None
        if self._is_sample:
            from calibrant.stats.sequential import sequential_interval

            largest = largest_cluster([*self._groups, *self._groups_left])
            return fmean(self.values), sequential_interval(self.values, self._groups, largest)
        mean = mean_interval(self.values, self._groups)
        return mean.estimate, (mean.low, mean.high)


class _ScorerTally:
    """Every verdict of one scorer, even on a test that another scorer's failure left unscored."""

    def __init__(self, info: ScorerInfo, run: Run) -> None:
        self._key = info.key
        self._threshold = info.threshold_or(run.threshold)
        self._scores, self._passes = _Series(run.is_sample), _Series(run.is_sample)
        self._statuses: Counter[str] = Counter()
        self._judges: set[str] = set()

    def add(self, case: Case, rows: list[Row]) -> None:
        values = []
        for row in rows:
            if score := row.result.scores.get(self._key):
                self._statuses[score.status] += 1
                if score.judge:
                    self._judges.add(score.judge)
                if score.score is not None:
                    values.append(score.score)
        self._scores.add(case, values)
        self._passes.add(case, [reaches(value, self._threshold) for value in values])

    def summary(self) -> ScorerSummary:
        score, interval = self._scores.estimate()
        pass_rate, pass_interval = self._passes.estimate()
        return ScorerSummary(
            key=self._key,
            score=score,
            interval=interval,
            pass_rate=pass_rate,
            pass_interval=pass_interval,
            scored_count=self._statuses["scored"],
            skipped_count=self._statuses["skipped"],
            failed_count=self._statuses["failed"],
            judges=sorted(self._judges),
        )


class _Causes:
    """Counts reasons in bounded memory, since each error may hold its own request id."""

    def __init__(self) -> None:
        self._counts: defaultdict[_CauseKind, Counter[str]] = defaultdict(Counter)

    def add(self, result: Result) -> None:
        if result.status == "error":
            self._count("error", lost_points(result)[0])
        elif result.has_failed_score:
            for key, score in result.scores.items():
                if score.status == "failed":
                    self._count("failed", f"{key}: {score.reasoning}")
        elif result.status == "unscored":
            reasons = [
                f"{key}: {score.reasoning}"
                for key, score in result.scores.items()
                if score.status == "skipped"
            ]
            self._count("skipped", "; ".join(reasons) or "No scorer applied.")

    def _count(self, kind: _CauseKind, message: str) -> None:
        counts, message = self._counts[kind], shorten(message)
        has_room = message in counts or len(counts) < _CAUSES_TRACKED
        counts[message if has_room else _OTHER_CAUSES] += 1

    def commonest(self) -> list[Cause]:
        named, others = [], []
        for kind, counts in self._counts.items():
            top = [pair for pair in counts.most_common() if pair[0] != _OTHER_CAUSES]
            top = top[:_CAUSES_SHOWN]
            named += [Cause(kind=kind, message=message, count=count) for message, count in top]
            if rest := counts.total() - sum(count for _, count in top):
                others.append(Cause(kind=kind, message=_OTHER_CAUSES, count=rest))
        return sorted(named, key=lambda cause: -cause.count) + others


class _Diagnoses:
    def __init__(self) -> None:
        self._counts: Counter[DiagnosisKind] = Counter()
        self._ranks: defaultdict[DiagnosisKind, list[int]] = defaultdict(list)

    def add(self, diagnosis: Diagnosis) -> None:
        self._counts[diagnosis.kind] += 1
        if diagnosis.rank is not None:
            self._ranks[diagnosis.kind].append(diagnosis.rank)

    def totals(self) -> list[DiagnosisTotal]:
        medians = {kind: median_low(ranks) for kind, ranks in self._ranks.items()}
        return [
            DiagnosisTotal(kind=kind, count=count, median_rank=medians.get(kind))
            for kind, count in self._counts.most_common()
        ]


class _Worst:
    """The worst repeat of the worst tests. Those without a score follow those with one."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Row]] = []
        self._seen = 0

    def add(self, rows: list[Row]) -> None:
        failing = [
            (-2 if row.result.score is None else -row.result.score, row)
            for row in rows
            if row.result.passed is False
            or (row.result.status != "pending" and row.result.is_missing_work)
        ]
        if failing:
            self._seen += 1
            badness, row = max(failing, key=lambda entry: entry[0])
            keep = heapq.heappush if len(self._heap) < _WORST_SHOWN else heapq.heappushpop
            keep(self._heap, (badness, -self._seen, row))

    def failures(self) -> list[Failure]:
        return [
            Failure(
                result_id=result_id,
                test_id=case.id,
                question=shorten(question_text(case.question)),
                references=[shorten(text) for text in case.references[:_REFERENCES_SHOWN]],
                answer=answer_text(result),
                score=result.score,
                reasons=lost_points(result),
                diagnosis=result.diagnosis,
            )
            for _, _, (result_id, case, result) in sorted(self._heap, reverse=True)
        ]


class _RunTally:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._scores, self._passes = _Series(run.is_sample), _Series(run.is_sample)
        self._scorers = [_ScorerTally(info, run) for info in run.scorers]
        self._tag_scores: defaultdict[str, _Series] = defaultdict(lambda: _Series(run.is_sample))
        self._tag_counts: Counter[str] = Counter()
        self._statuses: Counter[str] = Counter()
        self._passed = self._refusals = self._truncated = 0
        self._latencies = array("d")
        self._causes, self._diagnoses, self._worst = _Causes(), _Diagnoses(), _Worst()

    def add(self, case: Case, rows: list[Row]) -> None:
        scores: list[float] = []
        passes: list[float] = []
        for _, _, result in rows:
            self._count(result)
            if result.score is None:
                self._causes.add(result)
            else:
                scores.append(result.score)
                passes.append(bool(result.passed))
        self._scores.add(case, scores)
        self._passes.add(case, passes)
        for tag in set(case.tags):
            self._tag_counts[tag] += 1
            self._tag_scores[tag].add(case, scores)
        for scorer in self._scorers:
            scorer.add(case, rows)
        self._worst.add(rows)

    def _count(self, result: Result) -> None:
        self._statuses[result.status] += 1
        self._passed += bool(result.passed)
        self._refusals += result.refusal
        if result.diagnosis:
            self._diagnoses.add(result.diagnosis)
        if result.answer:
            self._truncated += result.answer.truncated
            if result.answer.latency_ms is not None:
                self._latencies.append(result.answer.latency_ms)

    def summary(self) -> RunSummary:
        score, interval = self._scores.estimate()
        pass_rate, pass_interval = self._passes.estimate()
        return RunSummary(
            **{name: getattr(self._run, name) for name in Run.model_fields},
            score=score,
            interval=interval,
            pass_rate=pass_rate,
            pass_interval=pass_interval,
            result_count=self._statuses.total(),
            scored_count=self._statuses["scored"],
            passed_count=self._passed,
            unscored_count=self._statuses["unscored"],
            error_count=self._statuses["error"],
            pending_count=self._statuses["pending"],
            refusal_count=self._refusals,
            truncated_count=self._truncated,
            median_latency_ms=median(self._latencies) if self._latencies else None,
            by_scorer=[scorer.summary() for scorer in self._scorers],
            by_tag=[self._tag_summary(tag) for tag in sorted(self._tag_counts)],
            worst=self._worst.failures(),
            causes=self._causes.commonest(),
            diagnoses=self._diagnoses.totals(),
        )

    def _tag_summary(self, tag: str) -> TagSummary:
        series = self._tag_scores[tag]
        score, interval = series.estimate()
        return TagSummary(
            tag=tag,
            score=score,
            interval=interval,
            test_count=self._tag_counts[tag],
            scored_count=len(series.values),
        )
