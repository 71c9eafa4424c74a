"""New external runs: of answers that were handed over, or of a target's own."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import Field

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case
from calibrant.domain.external import ImportedAnswer, Provenance, Unsent, unsendable_because
from calibrant.domain.phrases import first_of
from calibrant.domain.record import Record
from calibrant.errors import InputError, UnconfirmedCostError
from calibrant.features.external.consent import Coverage, require_consent
from calibrant.features.external.live import LiveSystem
from calibrant.features.external.targets import find_target, key_of
from calibrant.features.runs.batching.choice import judged_scorers
from calibrant.features.runs.job import InProcess
from calibrant.features.runs.launch import Draft, Launch
from calibrant.features.runs.options import CallOptions, Choices
from calibrant.features.runs.planning import effective_spec, plan_grading, select_tests
from calibrant.features.runs.preflight import check_tests
from calibrant.features.runs.recorded import PlacedAnswer, unscored_results
from calibrant.features.runs.starting import start_runs
from calibrant.features.suites.loading import LoadedSuite, find_suite, load_stored
from calibrant.features.workspaces.boundary import check_alias
from calibrant.files.remarks import excerpt
from calibrant.store.results import Placed
from calibrant.store.spool import Spool

UNCONFIRMED_JUDGE_CALLS = 300
MAX_ANSWERS = 500
MAX_IMPORT_CHARACTERS = 2_000_000
_UNSENT_LISTED = 100


class ExternalOptions(CallOptions):
    """The limits on calls are the judge's. A target has its own."""

    suite: str
    judge_model: str | None = None
    """A model's alias, to judge in place of the suite's judge."""
    confirm_cost: bool = False
    """Needed above 300 judge calls."""
    allow_unscorable: bool = False
    """Go ahead though no scorer applies to some tests, and report those as unscored."""


class Started(Record):
    run_id: str
    judge_calls: int
    """At most: a scorer that will be skipped is counted too."""
    target_calls: int
    not_sent_count: int
    not_sent: list[Unsent] = Field(default_factory=list)
    """The first 100 tests that are no plain question, or too long to send."""
    skipped_scorers: list[str]
    notices: list[str] = Field(default_factory=list)


def start_import(
    launch: Launch,
    options: ExternalOptions,
    target: str,
    answers: Sequence[ImportedAnswer],
    source_note: str | None,
) -> Started:
    """The run holds the tests that were answered, and no others."""
    suite = load_stored(launch.caller, options.suite)
    if (total := sum(len(answer.text) for answer in answers)) > MAX_IMPORT_CHARACTERS:
        raise InputError(
            f"`answers` holds {total:,} characters, over an import's limit of "
            f"{MAX_IMPORT_CHARACTERS:,}. Import fewer at a time.",
            field="answers",
        )
    tests = _tests_named(suite, [answer.test_id for answer in answers], "answers[{}].testId")
    if len(tests) < len(suite.tests):
        launch.caller.listener.notice(
            f"The answers cover {len(tests):,} of the {len(suite.tests):,} tests of {suite.source}."
        )
    given = {each.test_id: Answer(text=each.text, latency_ms=each.latency_ms) for each in answers}
    placed = (PlacedAnswer(position=at, answer=given[case.id]) for at, case in enumerate(tests))
    draft = _draft(launch, options, suite, target, tests, Spool(PlacedAnswer, placed))
    return _start(launch, options, suite, draft, len(tests), mode="import", source_note=source_note)


def start_live(
    launch: Launch, options: ExternalOptions, target_id: str, test_ids: Sequence[str] | None
) -> Started:
    caller, workspace = launch.caller, launch.caller.workspace
    stored = find_suite(workspace, options.suite)
    consent = require_consent(workspace, stored.id, stored.name)
    target = find_target(workspace, target_id)
    key_of(workspace, target)  # So that the caller hears of a key that a worker could not read.
    suite = load_stored(caller, f"{stored.id}@{stored.version}")
    if test_ids is None:
        tests = select_tests(suite, Choices())
    else:
        tests = _tests_named(suite, test_ids, "testIds[{}]")
    Coverage(workspace, stored.id, consent).require(tests)
    unsent = _unsent(launch, tests, "suite" if test_ids is None else "testIds")
    if stored.version > consent.suite_version:
        caller.listener.notice(
            f"The consent was given for version {consent.suite_version} of {suite.source}, "
            f"which is now at version {stored.version}. It still holds."
        )
    system = LiveSystem(workspace, target.id, stored.id, stored.name)
    draft = _draft(launch, options, suite, target.name, tests, system)
    asked = len(tests) - len(unsent)
    return _start(
        launch,
        options,
        suite,
        draft,
        asked,
        mode="live",
        target=target,
        consent=consent,
        target_calls=asked,
        not_sent_count=len(unsent),
        not_sent=unsent[:_UNSENT_LISTED],
    )


def _tests_named(suite: LoadedSuite, test_ids: Sequence[str], field: str) -> Spool[Case]:
    """In the suite's order. `field` says where an id stands in the request, given its index."""
    wanted: dict[str, str] = {}
    for index, test_id in enumerate(test_ids):
        place = field.format(index)
        if wanted.setdefault(test_id, place) != place:
            raise InputError(
                f"{place}: The testId {excerpt(test_id)} is also at {wanted[test_id]}. Keep one.",
                field=place,
            )
    tests = Spool(Case, (case for case in suite.tests if wanted.pop(case.id, None)))
    if wanted:
        place = next(iter(wanted.values()))
        raise InputError(
            f"{place}: No test of {suite.source} has the testId "
            f"{first_of([excerpt(test_id) for test_id in wanted])}. "
            "`calibrant suites export SUITE` shows its tests and their ids.",
            field=place,
        )
    return tests


def _unsent(launch: Launch, tests: Spool[Case], field: str) -> list[Unsent]:
    unsent = [
        Unsent(test_id=case.id, reason=reason)
        for case in tests
        if (reason := unsendable_because(case))
    ]
    named = first_of([excerpt(each.test_id) for each in unsent])
    if len(unsent) == len(tests):
        raise InputError(
            f"None of these tests can be sent: {named}. For the first, {unsent[0].reason}. "
            "Collect their answers yourself, and import them.",
            field=field,
        )
    if unsent:
        launch.caller.listener.notice(
            f"{len(unsent):,} of {len(tests):,} tests will not be sent, and will count as errors: "
            f"{named}. For the first, {unsent[0].reason}."
        )
    return unsent


def _draft(
    launch: Launch,
    options: ExternalOptions,
    suite: LoadedSuite,
    name: str,
    tests: Spool[Case],
    answers: Spool[PlacedAnswer] | LiveSystem,
) -> Draft:
    check_alias(launch.caller, options.judge_model, "judgeModel", suite.spec.models)
    spec = effective_spec(launch.caller, suite.spec, Choices(judge=options.judge_model))
    plan = plan_grading(spec, str(suite.folder))
    results: Iterable[Placed] = ()
    if isinstance(answers, LiveSystem):
        plan = plan.model_copy(update={"external_target": answers.target_id})
        job = launch.build(name, plan, spec.threshold, InProcess(system=answers))
    else:
        plan = plan.model_copy(update={"answers_digest": answers.digest})
        job = launch.build(name, plan, spec.threshold)
        results = unscored_results(answers, repeats=1)
    if all(each.scorer.needs_contexts for each in job.harness.scorers if each.info.weight):
        raise InputError(
            f"Every scorer of {suite.source} reads retrieved contexts, and an external answer has "
            "none. Add a scorer of the answer, such as answer-match or llm-correctness.",
            field="scorers",
        )
    listener = launch.caller.listener
    check_tests(job, tests, suite.source, listener, allow_unscorable=options.allow_unscorable)
    return Draft(job, tests, 1, results)


def _start(
    launch: Launch,
    options: ExternalOptions,
    suite: LoadedSuite,
    draft: Draft,
    answer_count: int,
    **origin: Any,
) -> Started:
    caller, scorers = launch.caller, draft.job.harness.scorers
    judged_count = len(judged_scorers(draft.job))
    judge_calls = answer_count * judged_count
    if judge_calls > UNCONFIRMED_JUDGE_CALLS and not options.confirm_cost:
        raise UnconfirmedCostError(
            f"This run makes up to {judge_calls} judge calls ({judged_count} for each of "
            f"{answer_count} answers), which is more than {UNCONFIRMED_JUDGE_CALLS}. "
            "To go ahead, pass --confirm-cost, or `confirmCost: true`.",
            field="confirmCost",
        )
    provenance = Provenance(
        **origin,
        started_by=caller.user,
        judge_model=options.judge_model,
        judge_calls=judge_calls,
        suite_test_count=len(suite.tests),
        skipped_scorers=[each.info.key for each in scorers if each.scorer.needs_contexts],
    )
    for key in provenance.skipped_scorers:
        caller.listener.notice(f"{key} will be skipped: an external answer has no contexts.")
    start_runs(launch, suite, [draft])
    [stored] = launch.runs()
    caller.workspace.external.add_run(stored, provenance)
    shared = {name: value for name, value in provenance if name in Started.model_fields}
    return Started(run_id=stored.run.id, **shared)
