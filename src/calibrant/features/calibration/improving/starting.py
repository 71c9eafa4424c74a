"""A new attempt to improve a judge: which ratings teach, which test, and what it costs."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from calibrant.domain.calibration import FEWEST_TO_NOMINATE
from calibrant.domain.run import Plan
from calibrant.errors import InputError
from calibrant.features.calibration.answers import ResultFinder
from calibrant.features.calibration.evidence import stacks_in
from calibrant.features.calibration.improving import proposing
from calibrant.features.calibration.improving.brief import (
    KIND,
    Brief,
    ImproveOptions,
    Rated,
    draft_of,
    rubric_of,
    store_brief,
)
from calibrant.features.calibration.scope import suite_in
from calibrant.features.calibration.stacks import Stack
from calibrant.features.calibration.standards import scorer_of
from calibrant.features.releases.setups import resolve_judges, resolve_models
from calibrant.features.runs.estimate import estimate
from calibrant.features.runs.job import Job
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions
from calibrant.features.tasks.managing import create_task
from calibrant.features.workspaces.boundary import check_alias
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.presets import members_of
from calibrant.scorers.judged.catalogue import JUDGED_SCORERS
from calibrant.store.calibration.ratings import Ratings
from calibrant.store.tasks import StoredTask
from calibrant.store.workspaces import Workspace

_FEWEST_IN_A_HALF = 10


def start_improving(caller: Caller, options: ImproveOptions) -> StoredTask:
    """All that can be checked without paying is checked here."""
    workspace = caller.workspace
    suite = options.suite_id or (None if options.run_id else suite_in(workspace, options))
    stacks = stacks_in(workspace, options.model_copy(update={"suite_id": suite}))
    teaching, held_out = split([each for stack in stacks for each in _rated(workspace, stack)])
    plan, proposer = _plan(caller, stacks[0], options)
    launch = Launch(caller, CallOptions(max_cost_usd=options.max_cost_usd))
    job = launch.build(KIND, plan.model_copy(update={"merger": proposer}), stacks[0].threshold)
    launch.check([job])
    run = stacks[0].lead.run
    brief = Brief(
        options=options,
        suite=run.suite,
        plan=plan,
        proposer=proposer,
        rubric_version=job.scorers[0].version,
        judge=job.scorers[0].judge or "",
        teaching=teaching,
        held_out=held_out,
    )
    worst_case_usd = _worst_case_usd(launch, brief, job)
    return create_task(
        caller,
        KIND,
        store_brief(workspace, brief),
        worst_case_usd=worst_case_usd,
        max_cost_usd=options.max_cost_usd,
        suite_id=run.suite_id,
    )


def split(rated: Sequence[Rated]) -> tuple[list[Rated], list[Rated]]:
    """Into the half that teaches and the half that is held out, by whole clusters.

    The first in the order of the random draw are held out. They are then the random share, as far
    as there is one, and the answers picked for disagreement are left to teach.
    """
    if len(rated) < FEWEST_TO_NOMINATE:
        raise InputError(
            f"Improving a judge takes {FEWEST_TO_NOMINATE} answers rated under its current "
            f"rubric, half to learn from and half to test on. There are {len(rated)}. Rate more.",
            field="suiteId",
        )
    clusters = defaultdict(list)
    for each in sorted(rated, key=lambda each: each.lot):
        clusters[each.cluster].append(each)
    teaching: list[Rated] = []
    held_out: list[Rated] = []
    for cluster in clusters.values():
        (held_out if 2 * len(held_out) < len(rated) else teaching).extend(cluster)
    if len(teaching) < _FEWEST_IN_A_HALF or len({each.cluster for each in held_out}) < 2:
        raise InputError(
            f"The {len(rated)} rated answers cannot be halved without splitting a group, of which "
            f"there are {len(clusters)}. Rate answers to tests of other groups.",
            field="suiteId",
        )
    return teaching, held_out


def _rated(workspace: Workspace, stack: Stack) -> list[Rated]:
    by_lot = defaultdict(list)
    for _, lot, rating in Ratings(workspace).of([stack.topic]):
        by_lot[lot].append(rating)
    finder, rated = ResultFinder(workspace), []
    for lot in by_lot.keys() & stack.places.keys():
        answers, index = stack.places[lot]
        _, (result_id, case, _) = finder.row(answers.result_id(index))
        rated.append(
            Rated(
                result_id=result_id,
                test_id=case.id,
                answer_set=stack.topic.answer_set,
                lot=lot,
                # Two systems' answers to one test must not land on both sides.
                cluster=case.cluster or case.id,
                human=fmean(rating.score for rating in by_lot[lot]),
                remarks=[rating.reasoning for rating in by_lot[lot] if rating.reasoning],
            )
        )
    return rated


def _plan(caller: Caller, stack: Stack, options: ImproveOptions) -> tuple[Plan, str]:
    """The plan that grades under the current rubric, and the proposer among its models."""
    lead, spec = stack.lead, stack.standard.spec
    if spec.type not in JUDGED_SCORERS:
        raise InputError(
            f"The scorer {spec.reported_key!r} asks no judge, so it has no rubric to improve. "
            "Name an LLM scorer with --scorer.",
            field="scorerKey",
        )
    suite = caller.workspace.suites.find(lead.run.suite_id) if lead.run.suite_id else None
    own_models = lead.plan.models | (suite.spec.models if suite else {})
    for field in ("judge", "proposer"):
        check_alias(caller, getattr(options, field), field, own_models)
    key = scorer_of(lead, spec.reported_key).key
    last = next((each.judge for each in lead.plan.scorers if each.reported_key == key), None)
    judge = options.judge or last or lead.plan.judge or caller.project.judge
    if judge is None:
        raise InputError(f"Run {lead.run.id} does not name its judge. Pass --judge.", field="judge")
    models = lead.plan.models | caller.project.models | (suite.spec.models if suite else {})
    proposer = members_of(options.proposer or (suite and suite.spec.merger) or judge, models)[0]
    alone = spec.model_copy(update={"judge": None, "weight": 1})
    resolved = resolve_judges([judge], models) | resolve_models([proposer], models)
    return Plan(scorers=[alone], judge=judge, models=resolved), proposer


def _worst_case_usd(launch: Launch, brief: Brief, job: Job) -> float | None:
    assert job.merger is not None
    earlier = brief.scorer.options.get("extra_guidance") or ""
    longest = brief.plan_with(earlier + "x" * proposing.MOST_ADDED_BYTES)
    workspace = launch.caller.workspace
    drafts = [
        draft_of(workspace, job, brief.teaching + brief.held_out),
        draft_of(workspace, launch.build(KIND, longest, job.threshold), brief.held_out),
    ]
    judging = estimate(drafts, concurrency=1).max_cost_usd
    advice = proposing.most_advice_costs(job.merger, rubric_of(job))
    return None if judging is None or advice is None else judging + advice
