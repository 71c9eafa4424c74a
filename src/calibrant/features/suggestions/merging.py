"""One call that merges a run's reasoning into a short list of suggested fixes."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic_core import to_json

from calibrant.domain.findings import Suggestion
from calibrant.domain.model import ModelSpec
from calibrant.domain.record import well_formed
from calibrant.errors import CalibrantError, CallError, InputError
from calibrant.features.runs.active import with_grace
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.estimate import MERGER_REQUEST_BYTES
from calibrant.features.runs.lookup import read_rows
from calibrant.features.runs.preflight import unknown_price
from calibrant.features.suggestions.briefing import (
    clipped,
    failure_blocks,
)
from calibrant.features.suggestions.causes import FailureGroup, group_failures
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.fencing import fence_rule, fenced_messages
from calibrant.llm.json_reply import UnusableReplyError, read_object
from calibrant.llm.pool import ModelPool
from calibrant.llm.structured import Outcome, ask_for_json
from calibrant.net.client import HttpClient
from calibrant.scorers.judged.base import strict_object
from calibrant.store.budget import Budget
from calibrant.store.ledger import RunLedger
from calibrant.store.runs import StoredRun
from calibrant.store.suggestions import keep_suggestions

MOST_SUGGESTIONS = 5
_ROOM_FOR_INSTRUCTIONS = 3_000

_INSTRUCTIONS = f"""\
An AI system failed some tests. You are shown the numbered causes of its failures, and examples \
with the graders' reasoning. Merge them into at most {MOST_SUGGESTIONS} suggested fixes, the most \
valuable first. Each is one or two sentences that say what to change in the prompt, the retrieval \
settings or the documents, and gives the numbers of the causes that it addresses. Suggest general \
changes, never the answer to one test.

{fence_rule("failure")}

Reply with one JSON object: {{"suggestions": [{{"fix": "...", "causes": [1]}}]}}"""

_ITEM = strict_object(
    fix={"type": "string"}, causes={"type": "array", "items": {"type": "integer"}}
)
_SCHEMA = strict_object(suggestions={"type": "array", "items": _ITEM})


def suggest_for_new_run(caller: Caller, stored: StoredRun, *, use_cache: bool = True) -> None:
    """With the merger of its plan, once. The run's scores stand whatever becomes of this."""
    if stored.plan.merger and stored.suggestions is None:
        try:
            suggest(caller, stored, stored.plan.models[stored.plan.merger], use_cache=use_cache)
        except CalibrantError as error:
            caller.listener.notice(
                f"Run {stored.run.id} has no suggested fixes. {error.message} "
                f"`calibrant suggest {stored.run.id}` tries again."
            )


def suggest(
    caller: Caller, stored: StoredRun, merger: ModelSpec, *, use_cache: bool = True
) -> list[Suggestion]:
    """It is paid for under the run's cap, and added to the run's cost."""
    workspace = caller.workspace
    groups = group_failures(read_rows(workspace, stored))
    if not groups:
        return []
    http, ledger, cache = HttpClient(), RunLedger(), workspace.open_cache()
    pool = ModelPool({"merger": merger}, http, ledger, cache if use_cache else None)
    model = pool.get("merger")
    pool.check_keys()
    if stored.is_capped and model.price is None:
        raise InputError(unknown_price(merger, "the run's cap cannot be kept"), field="price")
    if stored.budget_id and (stored.is_capped or not stored.run.finished_at):
        ledger.budget = Budget(workspace.database, stored.budget_id)
    blocks = failure_blocks(groups, MERGER_REQUEST_BYTES - _ROOM_FOR_INSTRUCTIONS)
    read = partial(_read, groups=groups, shown=[text for _, text in blocks])

    async def ask() -> Outcome[list[Suggestion]]:
        async with http:
            return await ask_for_json(model, fenced_messages(_INSTRUCTIONS, blocks), _SCHEMA, read)

    kept = None
    try:
        outcome = wait_for(with_grace(ask(), ledger))
        if outcome.value is None:
            raise CallError(f"{merger.model}: {outcome.failure}")
        kept = to_json(outcome.value).decode()
        return outcome.value
    finally:
        keep_suggestions(workspace.database, stored.number, kept, ledger.spent_usd, cache)
        if ledger.budget:
            ledger.budget.give_back()


def _read(reply: str, groups: Sequence[FailureGroup], shown: Sequence[str]) -> list[Suggestion]:
    items = read_object(reply, "suggestions", shown)["suggestions"]
    found = [_suggestion(item, groups) for item in items] if isinstance(items, list) else []
    if not (usable := [suggestion for suggestion in found if suggestion]):
        raise UnusableReplyError("lists no fix")
    return usable[:MOST_SUGGESTIONS]


def _suggestion(item: Any, groups: Sequence[FailureGroup]) -> Suggestion | None:
    """The counts and the tests come from the run, not from the model."""
    fix, causes = (item.get("fix"), item.get("causes")) if isinstance(item, dict) else (item, [])
    if not (isinstance(fix, str) and fix.strip()):
        return None
    numbers = causes if isinstance(causes, list) else []
    meant = [group for number, group in enumerate(groups, 1) if number in numbers]
    return Suggestion(
        fix=clipped(well_formed(" ".join(fix.split()))),
        causes=list(dict.fromkeys(group.cause for group in meant)),
        failure_count=sum(group.count for group in meant) or None,
        test_ids=[row.case.id for group in meant for row in group.examples[:3]],
    )
