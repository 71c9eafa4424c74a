"""From a run's best results, or the arena's picks, to a training set."""

from calibrant.domain.finetune import ExportOptions, Origin, SkipReason, TrainingSet
from calibrant.domain.record import digest
from calibrant.domain.release import Setup
from calibrant.domain.result import Result, Row
from calibrant.domain.score import reaches
from calibrant.domain.suite import DEFAULT_THRESHOLD
from calibrant.domain.system import ChatSpec, RagSpec
from calibrant.errors import InputError
from calibrant.features.arena.picks import preference_pairs
from calibrant.features.calibration.ratings import current_ratings
from calibrant.features.finetune.examples import (
    preference_example,
    prompt_digest,
    question_digest,
    sft_example,
)
from calibrant.features.finetune.holding_out import held_out_ids
from calibrant.features.finetune.training_sets import DraftSet
from calibrant.features.runs.lookup import read_rows
from calibrant.features.workspaces.caller import Caller
from calibrant.rag.prompting import DEFAULT_PROMPT
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

FEW_EXAMPLES = 10
LOW_RATING_BELOW = DEFAULT_THRESHOLD
_FAR_OVER = 2
_GROUNDING_SCORERS = ("grounded", "llm-faithfulness")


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
    sieve = _Sieve(workspace, stored, options)
    context_count = 0
    for row in read_rows(workspace, stored):
        case, answer = row.case, row.result.answer
        origin = Origin(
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

    if draft.exported < FEW_EXAMPLES:
        notices.append(f"With fewer than {FEW_EXAMPLES} examples, a model learns little.")
    if options.include_contexts and draft.exported and not context_count:
        notices.append("No exported result has contexts to include.")
    if context_count and not options.include_contexts:
        notices.append(
            "These answers came from contexts that the examples leave out, so they teach a model "
            "to answer from memory. --contexts includes them."
        )
    if options.hold_out and not sieve.held_out:
        notices.append("No test is kept for the gate, since all share a group or a question.")
    elif len(sieve.held_out) > max(1, _FAR_OVER * options.hold_out * run.test_count):
        notices.append(
            f"{len(sieve.held_out):,} of the {run.test_count:,} tests are kept for the gate, since "
            "groups stay whole and critical tests are always kept. --hold-out 0 keeps none."
        )
    for notice in notices:
        caller.listener.notice(notice)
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


def export_picks(caller: Caller, preset: str | None) -> TrainingSet:
    seen = set()
    with DraftSet() as draft:
        for question, chosen, rejected, impression_id in preference_pairs(caller.workspace, preset):
            origin = Origin(question_digest=question_digest(question), impression_id=impression_id)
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


class _Sieve:
    def __init__(self, workspace: Workspace, stored: StoredRun, options: ExportOptions) -> None:
        self.held_out = held_out_ids(workspace.runs.tests(stored), options.hold_out, options.seed)
        self._min_score = options.min_score
        self._has_contexts = options.include_contexts
        self._scorers = stored.run.scorers
        low = {
            result_id
            for result_id, ratings in current_ratings(workspace, stored).items()
            if any(not reaches(rating.score, LOW_RATING_BELOW) for rating in ratings)
        }
        # A rating condemns an answer in every repeat that gave it.
        rated = read_rows(workspace, stored) if low else ()
        self._rated_low = {_exchange(row) for row in rated if row.id in low}
        self._best: dict[str, tuple[float, str]] = {}
        for row in read_rows(workspace, stored):
            if not self._fault(row):
                key, score = self._key(row), row.result.score or 0
                if key not in self._best or score > self._best[key][0]:
                    self._best[key] = score, row.id

    def reason_to_skip(self, row: Row) -> SkipReason | None:
        if fault := self._fault(row):
            return fault
        return None if self._best[self._key(row)][1] == row.id else "duplicate"

    def _key(self, row: Row) -> str:
        answer = row.result.answer
        contexts = answer.contexts if answer and self._has_contexts else None
        return prompt_digest(row.case.question, contexts or ())

    def _fault(self, row: Row) -> SkipReason | None:
        result, answer = row.result, row.result.answer
        if row.case.id in self.held_out:
            return "heldOut"
        if answer is None:
            return "error"
        if result.score is None:
            return "unscored"
        if result.refusal:
            return "refusal"
        if self._has_unsupported_claim(result):
            return "hallucination"
        if not reaches(result.score, self._min_score) or self._misses_own_threshold(result):
            return "lowScore"
        if self._rated_low and _exchange(row) in self._rated_low:
            return "ratedLow"
        if answer.truncated or not (answer.text.strip() or answer.tool_calls):
            return "incomplete"
        return None

    def _has_unsupported_claim(self, result: Result) -> bool:
        keys = (info.key for info in self._scorers if info.type in _GROUNDING_SCORERS)
        scores = (result.scores[key] for key in keys if key in result.scores)
        return any(not claim.holds for score in scores for claim in score.claims)

    def _misses_own_threshold(self, result: Result) -> bool:
        return any(
            not reaches(score.score, info.threshold)
            for info in self._scorers
            if info.threshold and (score := result.scores.get(info.key)) and score.score is not None
        )


def _exchange(row: Row) -> str:
    answer = row.result.answer
    return digest([question_digest(row.case.question), answer and (answer.text, answer.tool_calls)])
