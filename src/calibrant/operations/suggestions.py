"""The operation that asks for a run's suggested fixes."""

from calibrant.domain.findings import Suggestion
from calibrant.domain.record import Record
from calibrant.domain.run import UNDER_WAY
from calibrant.errors import ConflictError, InputError
from calibrant.features.runs.lookup import find_run
from calibrant.features.suggestions.merging import suggest
from calibrant.features.workspaces.boundary import check_alias
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.presets import resolve_model
from calibrant.operations.operation import operation


class SuggestFixes(Record):
    run: str
    model: str | None = None
    """By default the suite's merger, or else the run's judge."""


class SuggestedFixes(Record):
    run_id: str
    suggestions: list[Suggestion]


@operation("POST runs/{run}/suggestions", "spend")
def suggest_fixes(caller: Caller, request: SuggestFixes) -> SuggestedFixes:
    """Merge the reasoning on a run's failures into suggested fixes, and keep them in its report."""
    stored = find_run(caller.workspace, request.run)
    run, plan = stored.run, stored.plan
    if run.status in UNDER_WAY:
        raise ConflictError(f"Run {run.id} is {run.status}. Ask again when it has ended.")
    suite = caller.workspace.suites.find(run.suite_id) if run.suite_id else None
    own_models = (suite.spec.models if suite else {}) | plan.models
    check_alias(caller, request.model, "model", own_models)
    reference = request.model or plan.merger or plan.judge or caller.project.judge
    if reference is None:
        raise InputError(
            "Suggestions need a model. Pass --model, or give the suite "
            "`suggestion_generation: {merger: {id: MODEL}}`.",
            field="model",
        )
    merger = resolve_model(reference, caller.project.models | own_models)
    return SuggestedFixes(run_id=run.id, suggestions=suggest(caller, stored, merger))
