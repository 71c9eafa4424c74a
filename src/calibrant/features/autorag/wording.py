"""A search in words, for the terminal and the web alike. All of it is plain text."""

from calibrant.domain.phrases import counted
from calibrant.features.autorag.records import (
    CostMeasure,
    Search,
    Settings,
    TrialSummary,
)
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.text import one_line

COST_TITLES = {"contextChars": "Context", "costUSD": "Cost", "latencyMs": "Latency"}
_LONGEST_VALUE = 40


def spelled(settings: Settings) -> str:
    values = {name: value for name, value in settings.items() if value is not None}
    return ", ".join(
        f"{name} {one_line(str(value), _LONGEST_VALUE)}" for name, value in values.items()
    )


def spelled_cost(trial: TrialSummary, measure: CostMeasure) -> str:
    if measure == "contextChars":
        return wording.NO_NUMBER if trial.context_chars is None else f"{trial.context_chars:,.0f}"
    return (
        wording.cost(trial.cost_usd) if measure == "costUSD" else wording.latency(trial.latency_ms)
    )


def standing_of(search: Search, trial: TrialSummary) -> str:
    notes = {
        "best": trial.number == search.best_trial,
        "original": trial.number == 0,
        "frontier": trial.is_on_frontier,
        "dropped early": trial.status == "dropped",
        "over the limit": trial.status == "over-limit",
        counted(trial.error_count, "error"): trial.error_count > 0,
    }
    return ", ".join(note for note, holds in notes.items() if holds)


def caution(search: Search, trial: TrialSummary) -> str | None:
    """For whoever applies a trial that has no proven gain."""
    if trial.number != search.best_trial:
        return f"Trial {trial.number} was not the one measured on the held-out tests."
    held_out = search.held_out
    return held_out.summary if held_out and held_out.verdict != "gain" else None
