"""What every format says about some runs, and in which order: the verdict first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from calibrant.domain.findings import (
    Comparison,
    GateVerdict,
    RunSummary,
    ScorerSummary,
    TagSummary,
    ranked,
)
from calibrant.domain.phrases import counted
from calibrant.domain.result import NOT_RECORDED
from calibrant.domain.run import UNDER_WAY, WHOLE
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.text import one_line
from calibrant.features.reports.report import Report

Tone = Literal["good", "bad", "warning", "neutral"]

_ENDINGS = {
    "queued": "is queued",
    "running": "is still running",
    "failed": "failed",
    "stopped": "stopped early",
    "cancelled": "was cancelled",
    "interrupted": "was interrupted",
}


@dataclass(frozen=True)
class Headline:
    tone: Tone
    sentence: str
    details: list[str] = field(default_factory=list)


class Part(NamedTuple):
    """One scorer or tag across the ranked runs; None where a run does not have it."""

    name: str
    cells: list[ScorerSummary | TagSummary | None]


class Unread(NamedTuple):
    """The documents that some runs' indexes lack."""

    sentence: str
    documents: list[str]


class Overview:
    def __init__(
        self,
        summaries: Sequence[RunSummary],
        comparisons: Sequence[Comparison],
        gates: Sequence[GateVerdict],
    ) -> None:
        self.ranked = ranked(summaries)
        self.gates = sorted(gates, key=lambda gate: gate.passed)
        # A gate's own comparison explains its verdict, so it replaces any other of the same runs.
        gated = [gate.comparison for gate in self.gates if gate.comparison]
        covered = [_runs_of(comparison) for comparison in gated]
        self.comparisons = gated + [c for c in comparisons if _runs_of(c) not in covered]
        sides = [side for c in self.comparisons for side in (c.disclosure.a, c.disclosure.b)]
        self._beaten = {
            side.run_id: side.clearly_ahead_of
            for c in comparisons
            for side in (c.disclosure.a, c.disclosure.b)
        }
        listed = {run.id: run.system for run in summaries} | {g.run_id: g.system for g in gates}
        # With no id in it, a gated system has the same name in every build's JUnit report.
        baselines = {
            side.run_id: f"{side.system} (baseline)"
            for side in (comparison.disclosure.b for comparison in gated)
            if side.run_id not in listed and side.system in listed.values()
        }
        systems = listed | {side.run_id: side.system for side in sides} | baselines
        self.names = wording.run_names(systems.items())

    @classmethod
    def of(cls, report: Report) -> Self:
        return cls(report.summaries, report.comparisons, report.gates)

    def sides(self, comparison: Comparison) -> tuple[str, str]:
        disclosure = comparison.disclosure
        return self.names[disclosure.a.run_id], self.names[disclosure.b.run_id]

    def leads(self) -> list[str]:
        """For each ranked run, the places of those it is clearly ahead of. Empty if none is."""
        ranks = {run.id: rank for rank, run in enumerate(self.ranked, 1)}
        leads = [wording.places(ranks[id] for id in self._beaten.get(run, [])) for run in ranks]
        return leads if any(leads) else []

    def diagnosed(self) -> list[RunSummary]:
        """The runs with a failure that has a diagnosis, the one to fix first."""
        first = self.run_to_fix()
        runs = [run for run in self.ranked if run.diagnoses]
        return sorted(runs, key=lambda run: run is not first)

    def unread(self) -> list[Unread]:
        """Runs over the same folder skip the same files: say it once."""
        alike: dict[tuple[str, ...], list[str]] = {}
        for run in self.ranked:
            if documents := wording.skipped_documents(run):
                alike.setdefault(tuple(documents), []).append(self.names[run.id])
        return [
            Unread(
                f"{wording.some_of(names)}: {counted(len(documents), 'document')} skipped, "
                "and so not searched",
                list(documents),
            )
            for documents, names in alike.items()
        ]

    def retry_advice(self) -> str | None:
        """For the completed runs in which another try could fill a gap."""
        runs = [run for run in self.ranked if run.status == "completed" and _can_mend(run)]
        if not runs:
            return None
        return f"To try the errors and failed scores again, and keep the rest: {_retry(runs)}."

    def headlines(self) -> list[Headline]:
        """Gates, then runs that did not finish, then what the scores say."""
        return [
            *self._gate_headlines(),
            *self._unfinished_headlines(),
            *self._score_headlines(),
            *self._corrected_headlines(),
            *self._decided_headlines(),
        ]

    def conclusion(self, comparison: Comparison) -> Headline:
        a, b = self.sides(comparison)
        if comparison.difference is None:
            return Headline(
                "warning", f"{a} and {b} cannot be compared: no test was scored in both."
            )
        figures = f"Difference {wording.signed(comparison.difference)}"
        if comparison.interval:
            figures += f", 95% interval {wording.signed_interval(comparison.interval)}"
        details = [f"{figures}.", f"{wording.pairing(comparison)}."]
        details += self.corrected_difference(comparison)
        if comparison.verdict == "inconclusive":
            return Headline(
                "neutral",
                f"No clear difference between {a} and {b}. {_what_would_decide(comparison)}",
                details,
            )
        size = wording.score(abs(comparison.difference))
        tone: Tone = "good" if comparison.verdict == "better" else "bad"
        return Headline(tone, f"{a} is {comparison.verdict} than {b} by {size}.", details)

    def corrected_difference(self, comparison: Comparison) -> list[str]:
        """What people's ratings make of a comparison. Runs that are listed say the rest."""
        corrected, disclosure = comparison.corrected, comparison.disclosure
        if corrected is None:
            return []
        if corrected.interval:
            lines = [
                f"Corrected by people's ratings, the difference is "
                f"{wording.signed(corrected.difference)}, 95% interval "
                f"{wording.signed_interval(corrected.interval)}."
            ]
        else:
            lines = ["To correct the difference, rate both runs under the same scorers."]
        listed = {run.id for run in self.ranked}
        return lines + [
            f"{self.names[side.run_id]}, corrected: {wording.corrected(own)}. "
            + wording.grounds(own)
            for side, own in ((disclosure.a, corrected.a), (disclosure.b, corrected.b))
            if own and side.run_id not in listed
        ]

    def caveats(self, comparison: Comparison) -> list[str]:
        """What a comparison left out, and what else to know before quoting it."""
        disclosure = comparison.disclosure
        refusals = [
            f"{self.names[side.run_id]} refused {counted(side.refusal_count, 'time')}."
            for side in (disclosure.a, disclosure.b)
            if side.refusal_count
        ]
        return disclosure.notes + refusals

    def shared_caveats(self) -> list[str]:
        """Those that hold for every one of the comparisons."""
        each = [self.caveats(comparison) for comparison in self.comparisons]
        return [note for note in each[0] if all(note in notes for notes in each)] if each else []

    def by_scorer(self) -> list[Part]:
        """Empty for a single scorer, which would only repeat the overall score."""
        parts = _parts([{part.key: part for part in run.by_scorer} for run in self.ranked])
        return parts if len(parts) > 1 else []

    def by_tag(self) -> list[Part]:
        """Weakest first."""
        parts = _parts([{part.tag: part for part in run.by_tag} for run in self.ranked])
        return sorted(parts, key=_lowest_score)

    def run_to_fix(self) -> RunSummary | None:
        """Whose failures matter most: a gated run, else the candidate, else the leader."""
        first = [gate.run_id for gate in self.gates]
        if len(self.comparisons) == 1:
            first.append(self.comparisons[0].disclosure.a.run_id)
        failing = {run.id: run for run in self.ranked if run.worst}
        return next((failing[id] for id in [*first, *failing] if id in failing), None)

    def _gate_headlines(self) -> Iterator[Headline]:
        for gate in self.gates:
            if not gate.passed:
                yield Headline("bad", f"Gate failed for {self.names[gate.run_id]}.", gate.reasons)
        if passed := [self.names[gate.run_id] for gate in self.gates if gate.passed]:
            yield Headline("good", f"Gate passed for {', '.join(passed)}.")

    def _unfinished_headlines(self) -> Iterator[Headline]:
        # A cap or a bad key stops every run of a command for the same reason: say it once.
        alike: dict[tuple[str, str | None], list[RunSummary]] = {}
        for run in self.ranked:
            if run.status not in WHOLE:
                alike.setdefault((run.status, run.stop_reason), []).append(run)
        for (status, reason), runs in alike.items():
            total = sum(run.result_count for run in runs)
            done = total - sum(run.pending_count for run in runs)
            names = ", ".join(self.names[run.id] for run in runs)
            details = [one_line(reason)] if reason else []
            if status not in UNDER_WAY:
                details.append(
                    f"What is done is kept. Go on with {_retry(runs)}, "
                    "or repeat `run` or `grade` with --resume."
                )
            yield Headline(
                "warning",
                f"The evaluation of {names} {_ENDINGS[status]}, "
                f"with {done:,} of {counted(total, 'result')} done.",
                details,
            )

    def _corrected_headlines(self) -> Iterator[Headline]:
        for run in self.ranked:
            if run.corrected:
                yield Headline(
                    "neutral",
                    f"Corrected by people's ratings, {self.names[run.id]} scores "
                    f"{wording.score(run.corrected.estimate)} "
                    f"(95% interval {wording.interval(run.corrected.interval)}).",
                    [
                        f"Its raw score is {wording.estimate(run.score, run.interval)}.",
                        wording.grounds(run.corrected),
                    ],
                )

    def _decided_headlines(self) -> Iterator[Headline]:
        if runs := [run for run in self.ranked if run.status == "decided"]:
            total = sum(run.result_count for run in self.ranked)
            spared = sum(run.pending_count for run in runs)
            yield Headline(
                "neutral",
                f"Stopped once the verdict was certain: {spared:,} of {counted(total, 'result')} "
                f"({spared / total:.0%}) were not needed.",
                [
                    f"The tests came in random order (seed {runs[0].order_seed}). The intervals "
                    "allow for stopping; the size of the gap tends to be overstated.",
                    f"To take the rest: {_retry(runs)}.",
                ],
            )

    def _score_headlines(self) -> Iterator[Headline]:
        scored = [run for run in self.ranked if run.score is not None]
        if empty := [run for run in self.ranked if run.score is None and run.status == "completed"]:
            names = ", ".join(self.names[run.id] for run in empty)
            yield Headline("warning", f"Nothing could be scored for {names}.")
        if len(self.comparisons) == 1 and len(self.ranked) <= 2:
            yield self.conclusion(self.comparisons[0])
        elif len(scored) == 1:
            yield self._single_score(scored[0])
        elif scored:
            yield self._leader(scored)

    def _single_score(self, run: RunSummary) -> Headline:
        bounds = f" (95% interval {wording.interval(run.interval)})" if run.interval else ""
        sentence = f"{self.names[run.id]} scored {wording.score(run.score)}{bounds}."
        if run.scored_count == run.result_count:
            return Headline("neutral", sentence, [f"{wording.passed(run)} passed."])
        counts = f"Only {wording.scored(run)} scored; {run.passed_count:,} of those passed."
        return Headline("warning", sentence, [counts])

    def _leader(self, scored: Sequence[RunSummary]) -> Headline:
        first, second = scored[:2]
        leads = (
            f"{self.names[first.id]} ranks first of {len(scored)} with {wording.score(first.score)}"
        )
        duel = next((c for c in self.comparisons if _runs_of(c) == {first.id, second.id}), None)
        if duel is None or duel.difference is None:
            details = ["It could not be compared test by test with the runner-up."]
        else:
            conclusion = self.conclusion(duel)
            details = [conclusion.sentence, *conclusion.details]
        wins = self._beaten.get(first.id, [])
        beaten = wording.some_of([self.names[run.id] for run in scored if run.id in wins])
        close = wording.some_of([self.names[run.id] for run in scored[1:] if run.id not in wins])
        if beaten and close:
            leads += f", clearly ahead of {beaten} but not of {close}"
        elif beaten:
            leads += ", clearly ahead of all the others"
        elif duel and duel.verdict == "inconclusive":
            leads += f", but is not clearly ahead of {close}"
        return Headline("neutral", f"{leads}.", details)


def _retry(runs: Sequence[RunSummary]) -> str:
    return f"`calibrant retry {' '.join(run.id for run in runs)}`"


def _can_mend(run: RunSummary) -> bool:
    """Where the answers were handed over, there is no system to ask again."""
    has_errors = any(c.kind == "error" and c.message != NOT_RECORDED for c in run.causes)
    has_failed_scores = any(part.failed_count for part in run.by_scorer)
    return has_failed_scores or (has_errors and not run.rescored_from)


def _what_would_decide(comparison: Comparison) -> str:
    if comparison.more_tests_needed is not None:
        more = counted(comparison.more_tests_needed, "more test")
        return f"About {more} would decide it."
    if comparison.anytime_valid:
        return "The tests not yet taken may decide it."
    return "They score the same on average."


def _runs_of(comparison: Comparison) -> set[str]:
    return {comparison.disclosure.a.run_id, comparison.disclosure.b.run_id}


def _parts(runs: Sequence[dict[str, ScorerSummary | TagSummary]]) -> list[Part]:
    keys = dict.fromkeys(key for run in runs for key in run)
    return [Part(wording.name(key), [run.get(key) for run in runs]) for key in keys]


def _lowest_score(part: Part) -> float:
    return min((cell.score for cell in part.cells if cell and cell.score is not None), default=0)
