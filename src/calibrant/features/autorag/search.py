"""The search: screen on some tests, select on others, and report once on the rest."""

from collections.abc import Iterable
from math import sqrt
from statistics import fmean, stdev

from calibrant.domain.record import digest
from calibrant.domain.release import Setup
from calibrant.domain.system import RagSpec
from calibrant.errors import InputError
from calibrant.features.autorag.costs import FINALISTS, WITHOUT_THE_MODEL, answer_cost
from calibrant.features.autorag.frontier import cost_measure, cost_of
from calibrant.features.autorag.methods import search_bayesian, search_grid
from calibrant.features.autorag.records import SearchRequest, SearchState, Settings, TrialSummary
from calibrant.features.autorag.starting import space_of
from calibrant.features.autorag.wording import spelled
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tuning.changing import with_settings
from calibrant.features.tuning.held_out import report_held_out
from calibrant.features.tuning.splitting import split_tests
from calibrant.features.tuning.subject import cases_of
from calibrant.features.tuning.trials import Trial, Trials

_FIRST_SHARE = 1 / 3
_LEAST_FIRST_TESTS = 20
_ABOUT_AS_DEAR = 1.1


def carry_out(task: ActiveTask) -> None:
    search = _Search(task)
    search.screen()
    search.report(search.select())


class _Search:
    """Saved trials are not run again: their scores are fed to the proposer as they were."""

    def __init__(self, task: ActiveTask) -> None:
        self._task = task
        self._request = request = task.request(SearchRequest)
        self._options, self._subject = request.options, request.subject
        self._summaries = task.state(SearchState).trials
        self._trials = Trials(task, request.subject, request.options.call_options)
        self._split = split_tests(
            cases_of(task.caller.workspace, self._subject), self._options.seed
        )
        self._space = space_of(self._subject, request.max_context_chars, self._options)
        first_count = max(int(len(self._split.search) * _FIRST_SHARE), _LEAST_FIRST_TESTS)
        is_worth_two_rounds = len(self._split.search) >= 2 * first_count
        self._first_tests = self._split.search[: first_count if is_worth_two_rounds else None]
        self._first_rounds: dict[int, Trial] = {}
        self._setups: dict[str, Setup] = {digest(self._space.own_settings): self._subject.baseline}

    def screen(self) -> None:
        self._objective(self._space.own_settings)
        search = search_grid if self._options.method == "grid" else search_bayesian
        search(self._space, self._options.trials, self._options.seed, self._objective)

    def select(self) -> TrialSummary:
        """The search scores count only between finalists that the selection cannot tell apart."""
        own, *others = self._summaries
        ranked = sorted(others, key=lambda each: (-(each.score or 0), each.context_chars or 0))
        finalists = [each for each in ranked if each.status == "completed"][:FINALISTS]
        if own.status == "completed":
            finalists.insert(0, own)  # First, so that it wins a tie.
        if not finalists:
            raise InputError("No trial kept within the limit. Raise it, and search again.")
        trials = {}
        for count, each in enumerate(finalists, 1):
            self._task.tell(f"Finalist {count} of {len(finalists)}, on the selection tests")
            trial = self._trials.run(self._setup(each.settings), self._split.selection)
            trials[each.number] = trial
            self._summaries[each.number] = each.model_copy(update={"selection_score": trial.score})
            self._task.save(SearchState(trials=self._summaries))
        leader = max(trials.values(), key=lambda trial: trial.score or 0)
        level = [self._summaries[n] for n, trial in trials.items() if not _shortfall(trial, leader)]
        return max(level, key=self._on_all_tests)

    def _on_all_tests(self, finalist: TrialSummary) -> float:
        total = (finalist.selection_score or 0) * len(self._split.selection)
        if not self._request.screening:  # Its scores would be of another kind.
            total += (finalist.score or 0) * len(self._split.search)
        return round(total, 9)

    def report(self, best: TrialSummary) -> None:
        self._task.tell("Measuring the gain on the held-out tests")
        held_out = report_held_out(self._trials, self._setup(best.settings), self._split.held_out)
        self._task.save(
            SearchState(trials=self._summaries, best_number=best.number, held_out=held_out)
        )

    def _objective(self, settings: Settings) -> float:
        summary = next((each for each in self._summaries if each.settings == settings), None)
        if summary is None:
            number = len(self._summaries)
            self._task.tell(f"Trial {number}: {spelled(settings)}")
            self._summaries.append(summary := self._tried(number, settings))
            self._task.save(SearchState(trials=self._summaries))
        return 0.0 if summary.status == "over-limit" else summary.score or 0.0

    def _tried(self, number: int, settings: Settings) -> TrialSummary:
        trial = self._first_round(number, settings)
        summary = self._summary(number, settings, trial)
        if summary.status == "over-limit" or len(self._first_tests) == len(self._split.search):
            return summary
        measure = cost_measure([summary])
        rivals = [
            each
            for each in self._summaries
            if each.status == "completed"
            and (
                measure == "latencyMs"
                or cost_of(each, measure) <= _ABOUT_AS_DEAR * cost_of(summary, measure)
            )
        ]
        rival = max(rivals, key=lambda each: each.score or 0, default=None)
        if rival and (gap := _shortfall(trial, self._first_round(rival.number, rival.settings))):
            # The first tests may be easier or harder than the rest, which the rival has run.
            score = max((rival.score or 0) - gap, 0)
            return summary.model_copy(update={"status": "dropped", "score": score})
        whole = self._trials.run(trial.setup, self._split.search, scorers=self._request.screening)
        return self._summary(number, settings, whole)

    def _first_round(self, number: int, settings: Settings) -> Trial:
        if number not in self._first_rounds:
            setup, screening = self._setup(settings), self._request.screening
            if screening:
                setup = with_settings(self._task.caller, setup, WITHOUT_THE_MODEL)
            self._first_rounds[number] = self._trials.run(
                setup, self._first_tests, scorers=screening
            )
        return self._first_rounds[number]

    def _summary(self, number: int, settings: Settings, trial: Trial) -> TrialSummary:
        answers = [row.result.answer for row in trial.rows if row.result.answer]
        sizes = [sum(len(c.text) for c in e.contexts) for e in answers if e.contexts is not None]
        cost_usd = _mean(each.cost_usd for each in answers)
        limit, cost_limit = self._request.max_context_chars, self._options.max_answer_cost_usd
        is_over = not self._space.is_within_limit(settings)
        if not isinstance(spec := trial.setup.spec, RagSpec):
            is_over |= self._exceeds(limit, max(sizes, default=None), "its contexts")
            is_over |= self._exceeds(cost_limit, cost_usd, "what its answers cost")
        elif self._request.screening:
            caller, tests = self._task.caller, self._first_tests
            cost_usd = answer_cost(caller, self._subject, spec.k, spec.chunk_size, tests)
        return TrialSummary(
            number=number,
            settings=settings,
            status="over-limit" if is_over else "completed",
            score=trial.score,
            test_count=len(trial.rows),
            error_count=trial.error_count,
            context_chars=_mean(sizes),
            cost_usd=cost_usd,
            latency_ms=_mean(each.latency_ms for each in answers),
        )

    def _exceeds(self, limit: float | None, measured: float | None, what: str) -> bool:
        if limit and measured is None:
            self._task.caller.listener.notice(
                f"{self._subject.system!r} did not report {what}, so the limit on that could not "
                "be checked against its answers."
            )
        return bool(limit and measured and measured > limit)

    def _setup(self, settings: Settings) -> Setup:
        key, caller = digest(settings), self._task.caller
        if key not in self._setups:
            baseline, models = self._subject.baseline, self._request.models
            self._setups[key] = with_settings(caller, baseline, settings, models)
        return self._setups[key]


def _shortfall(trial: Trial, rival: Trial) -> float:
    """How far it is behind, if that is more than a standard error; otherwise 0.

    A mistake here costs a candidate and claims nothing, so this is far laxer than a verdict.
    """
    gaps = [-pair.gain for pair in trial.pairs_with(rival)]
    is_behind = len(gaps) > 1 and fmean(gaps) > stdev(gaps) / sqrt(len(gaps)) + 1e-9
    return fmean(gaps) if is_behind else 0.0


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
