"""Reading a search, and putting one of its trials to work."""

from calibrant.domain.release import Release
from calibrant.errors import ConflictError, NotFoundError
from calibrant.features.autorag.frontier import cost_measure, frontier
from calibrant.features.autorag.records import (
    CostMeasure,
    Search,
    SearchRequest,
    SearchState,
    Settings,
    Snapshot,
)
from calibrant.features.releases.setups import has_other_code
from calibrant.features.releases.versions import activate
from calibrant.features.reports.formats import wording
from calibrant.features.reports.formats.text import one_line
from calibrant.features.reports.rows import counted
from calibrant.features.tasks.managing import state_of
from calibrant.features.tuning.changing import with_settings
from calibrant.features.workspaces.caller import Caller
from calibrant.store.tasks import StoredTask

COST_TITLES = {"contextChars": "Context", "costUSD": "Cost", "latencyMs": "Latency"}

_LONGEST_VALUE = 40


def view_of(stored: StoredTask) -> Search:
    request, state = (
        SearchRequest.model_validate_json(stored.request),
        state_of(stored, SearchState),
    )
    subject, numbers = request.subject, frontier(state.snapshots)
    return Search(
        **dict(stored.task),
        suite=subject.suite,
        system=subject.system,
        method=request.options.method,
        seed=request.options.seed,
        max_context_chars=request.max_context_chars,
        screened_by=[each.reported_key for each in request.screening or subject.grading.scorers],
        cost_measure=cost_measure(state.snapshots),
        trials=[
            e.model_copy(update={"is_on_frontier": e.number in numbers}) for e in state.snapshots
        ],
        frontier=numbers,
        best=None if state.best_number is None else state.snapshots[state.best_number].settings,
        best_trial=state.best_number,
        held_out=state.held_out,
    )


def find_snapshot(search: Search, number: int | None) -> Snapshot:
    """With no number, the best."""
    if (number := search.best_trial if number is None else number) is None:
        raise ConflictError(
            f"{search.id} is {search.status}, and has chosen no trial yet. Name one with --trial.",
            field="trial",
        )
    if not 0 <= number < len(search.trials):
        raise NotFoundError(
            f"{search.id} has no trial {number}. `calibrant searches show {search.id}` lists them.",
            field="trial",
        )
    return search.trials[number]


def hot_swap(caller: Caller, stored: StoredTask, number: int | None) -> Release:
    """Release a trial's settings, and make that release the active one."""
    request = SearchRequest.model_validate_json(stored.request)
    subject, workspace = request.subject, caller.workspace
    snapshot, setup = find_snapshot(view_of(stored), number), subject.baseline
    if has_other_code(setup):
        raise ConflictError(
            f"The code of {subject.system!r} has changed since {stored.task.id} tried it. Search "
            "again, or put the settings in the suite file with --write."
        )
    if not workspace.releases.all(subject.system):  # So that there is one to roll back to.
        workspace.releases.put(subject.system, setup)
    if snapshot.number:
        setup = with_settings(caller, setup, snapshot.settings, request.models)
    return activate(workspace, workspace.releases.put(subject.system, setup).id)


def spelled(settings: Settings) -> str:
    values = {name: value for name, value in settings.items() if value is not None}
    return ", ".join(
        f"{name} {one_line(str(value), _LONGEST_VALUE)}" for name, value in values.items()
    )


def spelled_cost(trial: Snapshot, measure: CostMeasure) -> str:
    if measure == "contextChars":
        return wording.NO_NUMBER if trial.context_chars is None else f"{trial.context_chars:,.0f}"
    return (
        wording.cost(trial.cost_usd) if measure == "costUSD" else wording.latency(trial.latency_ms)
    )


def standing_of(search: Search, trial: Snapshot) -> str:
    notes = {
        "best": trial.number == search.best_trial,
        "original": trial.number == 0,
        "frontier": trial.is_on_frontier,
        "dropped early": trial.status == "dropped",
        "over the limit": trial.status == "over-limit",
        counted(trial.error_count, "error"): trial.error_count > 0,
    }
    return ", ".join(note for note, holds in notes.items() if holds)
