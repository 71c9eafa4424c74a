"""Settling all that a gate needs, before anything is trained, launched or paid for."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from calibrant.domain.case import Case, identity
from calibrant.domain.finetune import GateReport, TrainingSet
from calibrant.domain.phrases import counted
from calibrant.domain.release import Setup
from calibrant.domain.run import grading_of
from calibrant.errors import InputError
from calibrant.features.arena.presets import find_preset
from calibrant.features.finetune.candidates import model_named, system_for, with_model
from calibrant.features.finetune.configured import Weights, entry_of
from calibrant.features.finetune.launching import SERVED_NAME, check_launcher, model_at
from calibrant.features.finetune.leakage import Seen, Unseen, unseen_tests
from calibrant.features.finetune.orders import GateOrder, GateTerms
from calibrant.features.releases.versions import find_usable_release
from calibrant.features.reports.baselines import choose_baseline
from calibrant.features.reports.formats.wording import some_of
from calibrant.features.runs.estimate import estimate
from calibrant.features.runs.launch import Draft, Launch
from calibrant.features.runs.lookup import find_run
from calibrant.features.runs.options import Choices
from calibrant.features.runs.planning import effective_spec, plan_grading
from calibrant.features.runs.preflight import check_tests
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.workspaces.caller import Caller
from calibrant.stats.paired import paired_difference
from calibrant.store.runs import StoredRun
from calibrant.store.spool import Spool

_RUNS_LOOKED_AT = 100


@dataclass(frozen=True)
class Candidate:
    """Weights to launch, the alias of a model that is up, or a release."""

    name: str
    weights: Weights | None = None
    finetune: str | None = None
    is_adapter: bool = False
    model: str | None = None
    release: str | None = None


class _Answerer(NamedTuple):
    slug: str
    setup: Setup
    launcher: str | None = None
    release: str | None = None
    """If it has one already."""


def plan_gate(
    caller: Caller, suite: LoadedSuite, terms: GateTerms, candidate: Candidate, seen: Seen
) -> tuple[GateOrder, float | None]:
    """The order, and its worst case in USD."""
    assert suite.stored
    source = next((record for record, _ in seen.sets if record.format == "sft"), None)
    slug, setup, launcher, release = _answerer(caller, suite, terms, candidate, source)
    if terms.graduate_to is not None:
        find_preset(caller.workspace, terms.graduate_to)
    unseen = unseen_tests(suite, seen)
    _tell_of(caller, suite, unseen)
    _tell_of_tool_calls(caller, launcher, unseen)
    baseline = _baseline(caller, suite, terms, slug, source, unseen.tests)

    launch = Launch(caller, terms)
    draft = draft_gate_run(launch, replace(suite, tests=unseen.tests), slug, setup, release)
    check_tests(draft.job, draft.tests, suite.source, caller.listener, allow_unscorable=False)
    launch.check([draft.job])
    worst_case_usd = estimate([draft], terms.concurrency).max_cost_usd
    as_graded = baseline.run.model_copy(update={"scorers": draft.job.scorers})
    is_same_suite = (baseline.run.suite_id, baseline.run.suite_version) == (
        suite.stored.id,
        suite.stored.version,
    )
    if worst_case_usd and not (is_same_suite and grading_of(as_graded) == grading_of(baseline.run)):
        worst_case_usd *= 1 + baseline.run.repeats  # The baseline may need re-scoring.

    report = GateReport(
        candidate=release or candidate.name,
        suite=suite.spec.name,
        fail_under=suite.spec.threshold if terms.fail_under is None else terms.fail_under,
        margin=terms.margin,
        baseline_run_id=baseline.run.id,
        test_count=len(unseen.tests),
        left_out=unseen.left_out,
    )
    order = GateOrder(
        report=report,
        suite=f"{suite.stored.id}@{suite.stored.version}",
        terms=GateTerms.taken_from(terms),
        slug=slug,
        setup=setup,
        release=release,
        launcher=launcher,
        weights=candidate.weights,
        finetune=candidate.finetune,
        training_sets=[record.id for record, _ in seen.sets],
        trained_digests=list(seen.digests),
        notices=list(caller.listener.notices),
    )
    return order, worst_case_usd


def draft_gate_run(
    launch: Launch, suite: LoadedSuite, slug: str, setup: Setup, release: str | None
) -> Draft:
    spec = effective_spec(launch.caller, suite.spec, Choices())
    plan = plan_grading(spec, str(suite.folder))
    plan = plan.model_copy(update={"system": setup, "release": release})
    job = launch.build(release or f"candidate for {slug}", plan, spec.threshold)
    return Draft(job, suite.tests, repeats=1)


def _answerer(
    caller: Caller,
    suite: LoadedSuite,
    terms: GateTerms,
    candidate: Candidate,
    source: TrainingSet | None,
) -> _Answerer:
    if candidate.weights is None and (terms.launcher or terms.served_as):
        raise InputError(
            "This candidate is already up. Leave out --launcher and --served-as.", field="launcher"
        )
    if candidate.release is not None:
        if terms.system is not None:
            raise InputError("A release is a whole system. Leave out --system.", field="system")
        release = find_usable_release(caller.workspace, candidate.release)
        return _Answerer(release.slug, release.setup, release=release.id)
    slug, setup = system_for(caller, suite, terms.system, source)
    if candidate.model is not None:
        model = model_named(caller, suite, candidate.model, "model")
        return _Answerer(slug, with_model(setup, candidate.model, model))
    launchers = caller.project.finetune.launchers
    name, launcher = entry_of(launchers, terms.launcher, "launchers", "launcher")
    check_launcher(name, launcher, caller.folder, has_adapter=candidate.is_adapter)
    if terms.served_as is not None:
        model = model_named(caller, suite, terms.served_as, "servedAs")
        return _Answerer(slug, with_model(setup, terms.served_as, model), name)
    if terms.activate or terms.graduate_to is not None:
        raise InputError(
            "A launched candidate is torn down after the gate, so its release needs a lasting "
            "address. Name the model alias that will serve it with --served-as.",
            field="servedAs",
        )
    return _Answerer(slug, with_model(setup, SERVED_NAME, model_at(launcher, port=1)), name)


def _tell_of(caller: Caller, suite: LoadedSuite, unseen: Unseen) -> None:
    if not len(unseen.tests):
        raise InputError(
            f"No test of {suite.source} is left for the gate: all {len(suite.tests):,} are on the "
            "training side. Keep some out with --hold-out, or add new tests in new groups.",
            field="holdOut",
        )
    if unseen.critical_ids:
        caller.listener.notice(
            "These critical tests are left out, since the candidate was trained on them or on "
            f"their group: {some_of(unseen.critical_ids)}."
        )


def _tell_of_tool_calls(caller: Caller, launcher: str | None, unseen: Unseen) -> None:
    is_builtin = launcher and caller.project.finetune.launchers[launcher].type == "builtin"
    if is_builtin and (ids := [case.id for case in unseen.tests if case.tool_calls]):
        caller.listener.notice(
            f"The launcher {launcher!r} makes no tool calls, and these tests expect some: "
            f"{some_of(ids)}. Name a --launcher that does."
        )


def _baseline(
    caller: Caller,
    suite: LoadedSuite,
    terms: GateTerms,
    slug: str,
    source: TrainingSet | None,
    tests: Spool[Case],
) -> StoredRun:
    workspace, name = caller.workspace, suite.spec.name
    reference = terms.baseline or (source.run_id if source and source.suite == name else None)
    if reference is None:
        active = {each.id for each in workspace.releases.all(slug) if each.is_active}
        runs = (each.run for each in workspace.runs.latest(_RUNS_LOOKED_AT, suite=name))
        fitting = (run.id for run in runs if run.release in active and run.status == "completed")
        reference = next(fitting, None)
    if reference is None:
        raise InputError(
            f"The gate needs a baseline, and no active release of {slug!r} has a completed run of "
            f"{suite.source}. Name a run with --baseline.",
            field="baseline",
        )
    baseline = choose_baseline(workspace, [find_run(workspace, reference)], slug, tests)
    asked = set(map(identity, workspace.runs.tests(baseline)))
    groups = [case.cluster for case in tests if identity(case) in asked]
    ties = [0.0] * len(groups)
    if (low := paired_difference(ties, ties, groups).low) < -terms.margin:
        caller.listener.notice(
            f"On {counted(len(groups), 'test')}, a candidate that only equals the baseline cannot "
            f"pass: a loss of up to {-low:.2f} would not be ruled out, and the margin is "
            f"{terms.margin:g}. More tests, or a wider --margin, change that."
        )
    return baseline
