"""From a run's best results, or the arena's picks, to a training set."""

from collections.abc import Iterator

from calibrant.domain.finetune import ExampleOrigin, ExportOptions, TrainingSet
from calibrant.domain.record import digest
from calibrant.domain.release import Setup
from calibrant.domain.system import ChatSpec, RagSpec
from calibrant.errors import InputError
from calibrant.features.arena.picks import preference_pairs
from calibrant.features.finetune.examples import (
    preference_example,
    question_digest,
    sft_example,
)
from calibrant.features.finetune.sieve import Sieve
from calibrant.features.finetune.training_sets import DraftSet
from calibrant.features.runs.lookup import read_rows
from calibrant.features.workspaces.caller import Caller
from calibrant.rag.prompting import DEFAULT_PROMPT
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

FEW_EXAMPLES = 10
_FAR_OVER = 2


def export_run(caller: Caller, stored: StoredRun, options: ExportOptions) -> TrainingSet:
    with DraftSet() as draft:
        record = compile_run(caller, stored, options, draft)
        draft.publish(caller.workspace, record)
    return record


def compile_run(
    caller: Caller, stored: StoredRun, options: ExportOptions, draft: DraftSet
) -> TrainingSet:
    workspace, run = caller.workspace, stored.run
    if run.status != "completed":
        raise InputError(
            f"Run {run.id} is {run.status}, not completed. Finish it with "
            f"`calibrant retry {run.id}`, or choose another.",
            field="run",
        )
    notices = []
    if options.include_contexts and not _has_contexts(workspace, stored):
        notices.append("No result of this run has contexts to include.")
        options = options.model_copy(update={"include_contexts": False})
    setup = setup_of(workspace, stored)
    prompt = _prompt_of(setup, options)
    tools = setup.spec.tools if setup and isinstance(setup.spec, ChatSpec) else []
    sieve = Sieve(workspace, stored, options)
    context_count = 0
    for row in read_rows(workspace, stored):
        case, answer = row.case, row.result.answer
        origin = ExampleOrigin(
            question_digest=question_digest(case.question),
            result_id=row.id,
            test_id=case.id,
            group=case.group,
            score=row.result.score,
        )
        if reason := sieve.reason_to_skip(row):
            draft.skip(reason, origin)
        elif answer:
            context_count += bool(answer.contexts)
            has_contexts = options.include_contexts
            example = sft_example(
                case, answer, prompt=prompt, tools=tools, has_contexts=has_contexts
            )
            draft.add(example, origin)
    notices += _notices_on_examples(options, draft.exported, context_count)
    notices += _notices_on_holding_out(options, len(sieve.held_out), run.test_count)
    caller.listener.notice_all(notices)
    return draft.record(
        format="sft",
        run_id=run.id,
        suite=run.suite,
        suite_version=run.suite_version,
        system=run.system,
        options=ExportOptions.taken_from(options, prompt=prompt),
        held_out_test_count=len(sieve.held_out),
        notices=notices,
    )


def _notices_on_examples(options: ExportOptions, count: int, with_contexts: int) -> Iterator[str]:
    if count < FEW_EXAMPLES:
        yield f"With fewer than {FEW_EXAMPLES} examples, a model learns little."
    if options.include_contexts and count and not with_contexts:
        yield "No exported result has contexts to include."
    if with_contexts and not options.include_contexts:
        yield (
            "These answers came from contexts that the examples leave out, so they teach a model "
            "to answer from memory. --contexts includes them."
        )


def _notices_on_holding_out(options: ExportOptions, kept: int, test_count: int) -> Iterator[str]:
    if options.hold_out and not kept:
        yield "No test is kept for the gate, since all share a group or a question."
    elif kept > max(1, _FAR_OVER * options.hold_out * test_count):
        yield (
            f"{kept:,} of the {test_count:,} tests are kept for the gate, since groups stay whole "
            "and critical tests are always kept. --hold-out 0 keeps none."
        )


def export_picks(caller: Caller, preset: str | None) -> TrainingSet:
    seen = set()
    with DraftSet() as draft:
        for question, chosen, rejected, impression_id in preference_pairs(caller.workspace, preset):
            origin = ExampleOrigin(
                question_digest=question_digest(question), impression_id=impression_id
            )
            if not chosen.strip():
                draft.skip("incomplete", origin)
            elif (key := digest([origin.question_digest, chosen, rejected])) in seen:
                draft.skip("duplicate", origin)
            else:
                seen.add(key)
                draft.add(preference_example(question, chosen, rejected), origin)
        record = draft.record(format="preference", preset=preset)
        draft.publish(caller.workspace, record)
    return record


def setup_of(workspace: Workspace, stored: StoredRun) -> Setup | None:
    """The system that gave the answers, though they were re-scored since."""
    while stored.plan.system is None and stored.run.rescored_from:
        if (source := workspace.runs.get(stored.run.rescored_from)) is None:
            return None
        stored = source
    return stored.plan.system


def _has_contexts(workspace: Workspace, stored: StoredRun) -> bool:
    answers = (row.result.answer for row in read_rows(workspace, stored))
    return any(answer and answer.contexts is not None for answer in answers)


def _prompt_of(setup: Setup | None, options: ExportOptions) -> str:
    spec = setup.spec if setup else None
    if options.prompt is None and isinstance(spec, ChatSpec):
        return spec.prompt or ""
    if options.include_contexts:  # A rag system always sends one.
        own = spec.prompt if isinstance(spec, RagSpec) else None
        return (own or DEFAULT_PROMPT) if options.prompt is None else options.prompt
    return options.prompt or ""
