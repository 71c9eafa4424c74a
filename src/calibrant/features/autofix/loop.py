"""The loop itself. Called again after a pause or a crash, it does only what is missing."""

from datetime import UTC, datetime

from calibrant.domain.autofix import FailureCause, Iteration, Review
from calibrant.errors import CallError
from calibrant.features.autofix.bench import Bench
from calibrant.features.autofix.chunk_patches import flag_what_is_left, patch_chunks
from calibrant.features.autofix.prompt_edits import (
    choose_best,
    edit_prompt,
    failures_of,
    meets_target,
)
from calibrant.features.reports.rows import lost_points
from calibrant.features.suggestions.briefing import clipped
from calibrant.features.tasks.active import ActiveTask, Pause
from calibrant.features.tuning.held_out import report_held_out

PLATEAU = 2
"""So many iterations in a row that change nothing."""


def carry_out(task: ActiveTask) -> None:
    bench = Bench(task)
    _wait_if_under_review(bench)
    if bench.state.reviews and not _is_iterating(bench):
        _settle(bench)  # A reviewer may have rejected what was best.
    while not bench.state.is_final:
        if _is_iterating(bench) or _next_step_is_to_iterate(bench):
            _iterate(bench)
        else:
            bench.save(is_final=True)
    _report(bench)


def _is_iterating(bench: Bench) -> bool:
    return any(iteration.finished_at is None for iteration in bench.state.iterations)


def _next_step_is_to_iterate(bench: Bench) -> bool:
    """Or else to finish. Where a person should decide that, it pauses."""
    state, request = bench.state, bench.request
    if not (done := len(state.iterations)):
        return True
    has_new_chunk_patch = any(patch.iteration == done for patch in state.chunk_patches)
    can_go_on = done < request.options.max_iterations + state.added_iterations and (
        request.edits_prompt or has_new_chunk_patch
    )
    reviewed_after = state.reviews[-1].after_iteration if state.reviews else 0
    if meets_target(bench):
        return can_go_on and not request.edits_prompt
    has_something_to_decide = request.edits_prompt or bool(state.chunk_patches)
    if request.options.review and has_something_to_decide and reviewed_after < done:
        recent = state.iterations[reviewed_after:][-PLATEAU:]
        is_flat = len(recent) == PLATEAU and all(i.score_after == i.score_before for i in recent)
        if is_flat or not can_go_on:
            if not request.edits_prompt:  # Its reviewer can only strike patches out.
                _report(bench)
            _take_snapshot(bench, is_plateau=can_go_on)
            _wait_if_under_review(bench)
    return can_go_on


def _iterate(bench: Bench) -> None:
    if not _is_iterating(bench):
        _evaluate(bench)
    # A later chunk patch would void every score that the prompts have been given.
    is_first = len(bench.state.iterations) == 1
    if bench.setup().spec.type == "rag" and (is_first or not bench.request.edits_prompt):
        patch_chunks(bench)
    if bench.request.edits_prompt:
        edit_prompt(bench)
    _settle(bench)
    score = bench.trial(bench.state.best_edit).score
    finished = bench.with_iteration(score_after=score, finished_at=datetime.now(UTC))
    bench.save(iterations=finished.iterations)


def _evaluate(bench: Bench) -> None:
    number, best = len(bench.state.iterations) + 1, bench.state.best_edit
    started_at = datetime.now(UTC)
    bench.task.tell(f"Iteration {number}: evaluating")
    trial = bench.trial(best)
    if trial.rows and trial.error_count == len(trial.rows):
        why = lost_points(trial.rows[0].result)[0]
        raise CallError(f"No test could be scored, so there is nothing to learn from. {why}")
    causes = [
        FailureCause(
            cause=group.cause,
            reasoning=clipped(group.reasoning),
            count=group.count,
            test_ids=[row.case.id for row in group.examples],
        )
        for group in failures_of(bench, best)
    ]
    begun = Iteration(number=number, started_at=started_at, score_before=trial.score, causes=causes)
    bench.save(iterations=[*bench.state.iterations, begun])


def _settle(bench: Bench) -> None:
    """Make a release of the patches that are kept as things stand."""
    choose_best(bench)
    state = bench.state
    bench.save(release=bench.release_of(bench.setup(state.best_edit)) if state.kept else None)


def _take_snapshot(bench: Bench, *, is_plateau: bool) -> None:
    state = bench.state
    review = Review(
        after_iteration=len(state.iterations),
        cause="plateau" if is_plateau else "target-missed",
        score=state.iterations[-1].score_after,
        kept=state.kept,
        release=state.release,
        created_at=datetime.now(UTC),
    )
    bench.save(reviews=[*state.reviews, review])


def _wait_if_under_review(bench: Bench) -> None:
    if review := bench.state.open_review:
        why = "It has stopped improving" if review.cause == "plateau" else "It missed its target"
        raise Pause("review", f"{why}. Answer with `calibrant loops review {bench.task.id}`.")


def _report(bench: Bench) -> None:
    """The look at the held-out tests. No guideline can follow it, so it steers no proposer."""
    state = bench.state
    bench.task.tell("Measuring on the held-out tests")
    tests = bench.splits.held_out(
        has_chunk_patches=bool(state.chunk_patches), has_prompt_edit=state.best_edit is not None
    )
    bench.save(held_out=report_held_out(bench.trials, bench.setup(state.best_edit), tests))
    flag_what_is_left(bench)
