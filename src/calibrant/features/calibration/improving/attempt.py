"""The task that improves a judge: learn from half of the ratings, and prove it on the others."""

from collections.abc import Mapping, Sequence
from typing import Any

from calibrant.domain.calibration import RATING_LEVELS
from calibrant.domain.improvement import HeldOutAgreement, Improvement, Proposal
from calibrant.domain.result import Row
from calibrant.domain.run import Plan
from calibrant.domain.score import Score
from calibrant.domain.suite import DEFAULT_THRESHOLD
from calibrant.features.calibration.improving import proposing
from calibrant.features.calibration.improving.adopting import adopt
from calibrant.features.calibration.improving.brief import (
    KIND,
    Brief,
    Outline,
    Rated,
    draft_of,
    read_brief,
    rubric_of,
)
from calibrant.features.calibration.improving.proposing import Lesson
from calibrant.features.runs import resuming
from calibrant.features.runs.job import Job
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions
from calibrant.features.tasks.active import ActiveTask, Pause
from calibrant.llm.pool import ModelPool
from calibrant.stats.agreement import quadratic_kappa, rho_gain, spearman

LARGEST_P_VALUE = 0.1
"""A bare rise would adopt every second useless rubric. At 0.05, few dozen ratings prove little."""


def carry_out(task: ActiveTask) -> None:
    brief = read_brief(task.caller.workspace, task.request(Outline))
    state = task.state(Improvement)

    def save(**changes: Any) -> Improvement:
        changed = state.model_copy(update=changes)
        task.save(changed)
        return changed

    if state.outcome is None:
        task.tell("Scoring the rated answers under the current rubric")
        current = _trial(task, brief, "current", brief.plan, brief.teaching + brief.held_out)
        lessons = _lessons(brief, current)
        if not proposing.disagreements(lessons):
            reason = (
                f"The judge is within a level of people on all {len(lessons)} teaching answers."
            )
            save(outcome="no-disagreement", reason=reason)
            return
        if state.proposal is None:
            task.tell("Writing guidance from the disagreements")

            async def propose(pool: ModelPool) -> Improvement:
                return save(proposal=await _propose(task, brief, lessons, pool))

            state = task.call_models(brief.plan.models, propose)
        assert state.proposal is not None
        task.tell("Testing the proposed rubric on the held-out ratings")
        plan = brief.plan_with(state.proposal.extra_guidance)
        proposed = _trial(task, brief, "proposed", plan, brief.held_out)
        held_out = _compare(brief, current, proposed)
        is_proven = held_out is not None and held_out.p_value < LARGEST_P_VALUE
        state = save(
            held_out=held_out,
            outcome="proven" if is_proven else "unproven",
            reason=_finding(held_out, is_proven),
            next_steps=[] if is_proven else _steps_after_no_proof(held_out),
        )
        if is_proven and brief.options.review:
            raise Pause(
                "review",
                f"`calibrant tasks resume {task.id}` adopts the rubric, and "
                f"`calibrant tasks cancel {task.id}` drops it.",
            )
    if state.outcome == "proven":
        task.tell("Adopting the proposed rubric")
        task.save(adopt(task, brief, state))


def _launch(task: ActiveTask, brief: Brief) -> Launch:
    return task.launch(CallOptions(concurrency=brief.options.concurrency), for_trials=True)


def _trial(
    task: ActiveTask, brief: Brief, name: str, plan: Plan, rated: Sequence[Rated]
) -> dict[str, Row]:
    """By the ids of the rated results. After a pause or a crash, it does what is missing."""
    workspace, launch = task.caller.workspace, _launch(task, brief)
    name = f"{name} rubric"
    earlier = [each for each in workspace.runs.trials_of(task.id) if each.run.system == name]
    if not earlier:
        job = launch.build(name, plan, DEFAULT_THRESHOLD)
        launch.create([draft_of(workspace, job, rated)], suite=brief.suite)
        [stored] = task.execute(launch)
    elif (stored := earlier[0]).run.status != "completed":
        resuming.resume(launch, earlier)
        [stored] = task.execute(launch)
    return {case.id: Row(case.id, case, result) for _, case, result in workspace.runs.slots(stored)}


def _verdict(brief: Brief, row: Row) -> Score | None:
    """None where no judge was asked, as for a refusal, which no rubric would change."""
    score = row.result.scores.get(brief.scorer.reported_key)
    return score if score and (score.rubric_version or score.status == "failed") else None


def _lessons(brief: Brief, current: Mapping[str, Row]) -> list[Lesson]:
    return [
        Lesson(current[each.result_id], each.human, each.remarks, score.score, score.reasoning)
        for each in brief.teaching
        if (score := _verdict(brief, current[each.result_id])) and score.score is not None
    ]


async def _propose(
    task: ActiveTask, brief: Brief, lessons: Sequence[Lesson], pool: ModelPool
) -> Proposal:
    def job_for(plan: Plan) -> Job:
        return _launch(task, brief).build(KIND, plan, DEFAULT_THRESHOLD)

    job, options = job_for(brief.plan), brief.scorer.options
    with_contexts = job.harness.scorers[0].scorer.needs_contexts or bool(
        options.get("show_contexts")
    )
    asked = await proposing.ask_for_advice(
        pool.get(brief.proposer), rubric_of(job), lessons, with_contexts=with_contexts
    )
    guidance, reasoning = asked.value or (None, f"The examples stand alone. {asked.failure}")
    examples = proposing.choose_examples(lessons, with_contexts=with_contexts)
    earlier = options.get("extra_guidance")
    text = proposing.extended(earlier, guidance, examples, with_contexts=with_contexts)
    return Proposal(
        guidance=guidance,
        reasoning=reasoning,
        example_result_ids=[example.row.id for example in examples],
        extra_guidance=text,
        rubric_version=job_for(brief.plan_with(text)).scorers[0].version,
    )


def _compare(
    brief: Brief, current: Mapping[str, Row], proposed: Mapping[str, Row]
) -> HeldOutAgreement | None:
    """None if the current rubric gave no verdict to compare with."""
    rows, failed_count = [], 0
    for each in brief.held_out:
        old = _verdict(brief, current[each.result_id])
        if old is None or old.score is None:
            continue
        new = _verdict(brief, proposed[each.result_id])
        score = new.score if new else None
        if score is None:  # Giving up on the hard answers must not help.
            score, failed_count = float(each.human < 0.5), failed_count + 1
        rows.append((old.score, score, each.human, each.cluster))
    if not rows:
        return None
    before, after, human, clusters = zip(*rows, strict=True)
    gain = rho_gain(before, after, human, clusters)
    rhos = [spearman(side, human) for side in (before, after)]
    kappas = [quadratic_kappa(side, human, RATING_LEVELS) for side in (before, after)]
    rho_before, rho_after, kappa_before, kappa_after = (
        found.estimate if found else None for found in rhos + kappas
    )
    # Turning constant would be a gain for a judge whose rho was below 0, and no improvement.
    has_risen = gain.estimate > 0 and (rho_after or 0) > 0
    return HeldOutAgreement(
        n=len(rows),
        rho_before=rho_before,
        rho_after=rho_after,
        gain=gain.estimate,
        interval=(gain.low, gain.high),
        p_value=gain.p_value / 2 if has_risen else 1 - gain.p_value / 2,
        kappa_before=kappa_before,
        kappa_after=kappa_after,
        failed_count=failed_count,
    )


def _finding(held_out: HeldOutAgreement | None, is_proven: bool) -> str:
    if held_out is None:
        return "The judge gave no verdict on any held-out answer, so nothing can be compared."
    before, after = (
        "none" if rho is None else f"{rho:.2f}" for rho in (held_out.rho_before, held_out.rho_after)
    )
    change = f"On {held_out.n:,} ratings that it never saw, rho went from {before} to {after}"
    if is_proven:
        return f"{change}."
    return f"{change}, which {'may be chance' if held_out.gain > 0 else 'is no gain'}."


def _steps_after_no_proof(held_out: HeldOutAgreement | None) -> list[str]:
    if held_out is None:
        return ["See in the run's results why the judge fails."]
    steps = ["Rate more answers, giving reasons, before trying again."]
    return steps + ["Try a stronger --proposer, another judge or a jury."] * (held_out.gain <= 0)
