"""A search as callers see it."""

from calibrant.errors import ConflictError, NotFoundError
from calibrant.features.autorag.frontier import cost_measure, frontier
from calibrant.features.autorag.records import (
    Search,
    SearchRequest,
    SearchState,
    TrialSummary,
)
from calibrant.features.tasks.managing import state_of
from calibrant.store.tasks import StoredTask


def view_of(stored: StoredTask) -> Search:
    request = SearchRequest.model_validate_json(stored.request)
    state = state_of(stored, SearchState)
    subject, numbers = request.subject, frontier(state.trials)
    return Search(
        **dict(stored.task),
        suite=subject.suite,
        system=subject.system,
        method=request.options.method,
        seed=request.options.seed,
        max_context_chars=request.max_context_chars,
        screened_by=[each.reported_key for each in request.screening or subject.grading.scorers],
        cost_measure=cost_measure(state.trials),
        trials=[e.model_copy(update={"is_on_frontier": e.number in numbers}) for e in state.trials],
        frontier=numbers,
        best=None if state.best_number is None else state.trials[state.best_number].settings,
        best_trial=state.best_number,
        held_out=state.held_out,
    )


def find_trial(search: Search, number: int | None) -> TrialSummary:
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
