"""What can be concluded from runs: summaries, comparisons and gate verdicts."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from calibrant.domain.rating import CorrectedComparison, Correction
from calibrant.domain.record import Interval, Record, Share
from calibrant.domain.result import Diagnosis, DiagnosisKind
from calibrant.domain.run import Run

Verdict = Literal["better", "worse", "inconclusive"]


class ScorerSummary(Record):
    key: str
    score: float | None
    interval: Interval | None
    pass_rate: float | None
    """The share of its scores at or above its own threshold, or else the suite's."""
    pass_interval: Interval | None = None
    scored_count: int
    skipped_count: int
    failed_count: int
    judges: list[str] = Field(default_factory=list)
    """The model names that its judge's server reported."""
    corrected: Correction | None = None


class TagSummary(Record):
    """Both counts are of tests, whatever the number of repeats."""

    tag: str
    score: float | None
    interval: Interval | None
    test_count: int
    scored_count: int


class Failure(Record):
    """A result worth a person's look. Long texts are shortened."""

    result_id: str
    test_id: str
    question: str
    references: list[str]
    answer: str | None
    score: float | None
    reasons: list[str]
    """Each as `KEY: reasoning`, lowest scorer first; or the system's error."""
    diagnosis: Diagnosis | None = None


class DiagnosisTotal(Record):
    kind: DiagnosisKind
    count: int
    median_rank: int | None
    """Of those with a rank: a k of this size keeps the source for at least half of them."""


class Cause(Record):
    """Why some results are left out of the score."""

    kind: Literal["error", "failed", "skipped"]
    message: str
    count: int


class Suggestion(Record):
    """A fix that a model suggests. Nobody has tried it."""

    fix: str
    causes: list[str]
    failure_count: int | None
    """The failed results with those causes."""
    test_ids: list[str]
    """A few of them."""


class RunSummary(Run):
    """The counts after `test_count` are of results: one for each test and repeat."""

    score: float | None
    interval: Interval | None
    corrected: Correction | None = None
    """None until people have rated a random sample of its answers."""
    pass_rate: float | None
    pass_interval: Interval | None
    result_count: int
    scored_count: int
    passed_count: int
    unscored_count: int
    error_count: int
    pending_count: int
    refusal_count: int
    truncated_count: int
    median_latency_ms: float | None
    by_scorer: list[ScorerSummary]
    by_tag: list[TagSummary]
    worst: list[Failure]
    """The lowest-scoring results that did not pass, then errors and failed scores; one a test."""
    causes: list[Cause]
    """The commonest reasons for errors and unscored results."""
    diagnoses: list[DiagnosisTotal]
    """Why results failed, commonest first. A failure without a diagnosis is in none of them."""
    suggestions: list[Suggestion] = Field(default_factory=list)


class Change(Record):
    """One test's scores on the two sides of a comparison. Long texts are shortened."""

    test_id: str
    question: str
    score_a: float
    score_b: float
    answer_a: str | None
    answer_b: str | None
    reasons: list[str]
    """Why the lower side lost points."""
    diagnosis: Diagnosis | None = None
    """Of the lower side."""


class Difference(Record):
    """A minus B, over the tests that both sides were scored on."""

    difference: float | None
    interval: Interval | None
    p_value: float | None
    pair_count: int
    verdict: Verdict


class PartDifference(Difference):
    """For one tag or scorer.

    Its p-value, interval and verdict are corrected for the number of tags, or of scorers.
    """

    name: str


class Side(Record):
    """What one run brought to a comparison."""

    run_id: str
    system: str
    score: float | None
    """Over the paired tests alone."""
    unpaired_count: int
    error_count: int
    unscored_count: int
    refusal_count: int
    clearly_ahead_of: list[str] = Field(default_factory=list)
    """In a ranking of three runs or more: the ids of all those that it beats, best first."""


class Disclosure(Record):
    """What to know before quoting a comparison."""

    a: Side
    b: Side
    judges: list[str]
    scorer_versions: dict[str, str]
    one_sided_scorers: list[str]
    """Scorers that, on some tests, applied to one side only, and were left out there."""
    notes: list[str]


class Comparison(Difference):
    corrected_for: int = 1
    """The number of comparisons for which its p-value, interval and verdict are corrected."""
    anytime_valid: bool = False
    """Its figures allow for a run having stopped on what it showed."""
    more_tests_needed: int | None
    """If inconclusive, about how many more tests would decide a gap of the size seen."""
    regressed_count: int
    improved_count: int
    regressions: list[Change]
    """Tests on which A scored below B, largest loss first."""
    improvements: list[Change]
    by_scorer: list[PartDifference]
    by_tag: list[PartDifference]
    disclosure: Disclosure
    corrected: CorrectedComparison | None = None
    """By people's ratings. The verdict, and so any gate, rests on the raw scores."""


class Gate(Record):
    """What a run must reach. The baseline, if any, is given beside it."""

    fail_under: Share | None = None
    margin: Share | None = None


class GateVerdict(Record):
    run_id: str
    system: str
    passed: bool
    score: float | None
    """The mean with errors and failed scores counted as 0."""
    reasons: list[str]
    """Why it failed."""
    comparison: Comparison | None = None


def ranked(runs: Iterable[RunSummary]) -> list[RunSummary]:
    """Best first, and those without a score last."""
    return sorted(runs, key=lambda run: (run.score is None, -(run.score or 0)))
