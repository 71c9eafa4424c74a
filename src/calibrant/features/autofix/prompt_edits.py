"""Proposing prompts, trying each on a few tests and then on all, and choosing among them."""

from collections import Counter
from itertools import zip_longest

from calibrant.domain.autofix import ProposedPatch
from calibrant.domain.phrases import counted
from calibrant.domain.result import Row
from calibrant.domain.score import reaches
from calibrant.features.autofix.bench import Bench
from calibrant.features.autofix.patches import evidence_of, helps
from calibrant.features.autofix.proposer import prompt_question
from calibrant.features.autofix.regression import regression_of
from calibrant.features.reports.formats.wording import some_of
from calibrant.features.suggestions.causes import FailureGroup, group_failures
from calibrant.features.tuning.changing import prompt_of

PROPOSALS_PER_ITERATION = 2
FIRST_TRY_TESTS = 8

Edit = ProposedPatch | None
"""None is the original prompt."""


def edit_prompt(bench: Bench) -> None:
    """One iteration's proposals. Each sees what became of the one before."""
    if not (bench.split.search and bench.split.selection):
        return
    for turn in range(PROPOSALS_PER_ITERATION):
        step = f"prompt {len(bench.state.iterations)}.{turn}"
        if step not in bench.state.steps_done and not meets_target(bench):
            _propose(bench, step, _runner_up(bench) if turn else bench.state.best_edit)
        for patch in bench.state.patches:
            if patch.kind == "prompt-edit" and patch.status == "trying":
                _validate(bench, patch)
        choose_best(bench)


def meets_target(bench: Bench) -> bool:
    score = bench.trial(bench.state.best_edit).score
    return score is not None and reaches(score, bench.request.options.target_score)


def choose_best(bench: Bench) -> None:
    """By the selection tests, which no proposer sees. On a tie the earlier one stays."""
    best = max(_candidates(bench), key=lambda edit: _selection_score(bench, edit))
    bench.save(best_prompt=best.id if best else None)


def failures_of(bench: Bench, edit: Edit) -> list[FailureGroup]:
    """On the search tests. Where all of them pass, those that fall short of the target."""
    rows = bench.trial(edit, bench.split.search).rows
    target = bench.request.options.target_score
    short = (
        Row(row.id, row.case, row.result.model_copy(update={"passed": False}))
        for row in rows
        if row.result.score is not None and not reaches(row.result.score, target)
    )
    return group_failures(rows) or group_failures(short)


def _candidates(bench: Bench) -> list[Edit]:
    edits = bench.state.prompt_edits
    return [*edits] if any(edit.status == "accepted" for edit in edits) else [None, *edits]


def _selection_score(bench: Bench, edit: Edit) -> float:
    return round(bench.trial(edit, bench.split.selection).score or 0, 9)


def _runner_up(bench: Bench) -> Edit:
    """The candidate that beats the best on most selection tests, since it knows something else."""
    best, selection = bench.state.best_edit, bench.split.selection
    to_beat = bench.trial(best, selection)
    wins = Counter(
        edit.id
        for edit in bench.state.prompt_edits
        for pair in bench.trial(edit, selection).pairs_with(to_beat)
        if pair.gain > 0
    )
    return bench.state.patch(wins.most_common(1)[0][0]) if wins else best


def _propose(bench: Bench, step: str, parent: Edit) -> None:
    if not (groups := failures_of(bench, parent)):
        return
    state = bench.state
    bench.task.tell(f"Iteration {len(state.iterations)}: asking for a better prompt")
    prompt = prompt_of(bench.setup(parent)) or ""
    attempts = [patch for patch in state.patches if patch.kind == "prompt-edit"]
    guidelines = [bench.request.options.guidelines, *(each.guidelines for each in state.reviews)]
    question = prompt_question(prompt, groups, attempts, list(filter(None, guidelines)))
    bench.propose(step, question, "prompt-edit", prompt, parent=parent.id if parent else None)


def _validate(bench: Bench, patch: ProposedPatch) -> None:
    original = prompt_of(bench.request.subject.baseline) or ""
    if objection := bench.objection_to(patch.after, original):
        bench.save_patch(patch, status="refused", verdict=objection)
        return
    earlier = [p.after for p in bench.state.patches if p.kind == patch.kind and p.id != patch.id]
    if patch.after in (original.strip(), *earlier):
        bench.save_patch(patch, status="dropped", verdict="It has been tried already.")
        return

    bench.task.tell(f"Iteration {patch.iteration}: trying the prompt {patch.id}")
    parent = bench.state.patch(patch.parent)
    few = [row.case for row in _telling_failures(failures_of(bench, parent))]
    evidence = evidence_of(bench.trial(parent, few), bench.trial(patch, few))
    if not helps(evidence):
        verdict = f"It did no better on {counted(len(few), 'failed test')}, and went no further."
        bench.save_patch(patch, status="dropped", verdict=verdict, evidence=evidence)
        return
    # A hint too slight to refuse on sight gives itself away by which tests it mends.
    hinted = bench.answer_key.hinted_at(patch.after, original, evidence.fixed)
    if 2 * len(hinted) > len(evidence.fixed):
        verdict = f"It copies the answers of the tests that it mends: {some_of(hinted)}."
        bench.save_patch(patch, status="refused", verdict=verdict, evidence=evidence)
        return

    before, after = bench.trial(None), bench.trial(patch)
    evidence = evidence_of(before, after)
    if regression := regression_of(bench.trials, before, after):
        bench.save_patch(patch, status="refused", verdict=regression, evidence=evidence)
        return
    verdict = (
        f"It scores {_selection_score(bench, patch):.3f} on the selection tests, where the "
        f"original prompt scores {_selection_score(bench, None):.3f}."
    )
    release = bench.release_of(after.setup)
    bench.save_patch(patch, status="passed", verdict=verdict, evidence=evidence, release=release)


def _telling_failures(groups: list[FailureGroup]) -> list[Row]:
    """Some of each cause; last, those that a prompt is unlikely to mend."""
    rows: list[Row] = []
    for is_retrieval in (False, True):
        examples = [group.examples for group in groups if group.is_retrieval == is_retrieval]
        rows += [row for turn in zip_longest(*examples) for row in turn if row]
    return rows[:FIRST_TRY_TESTS]
