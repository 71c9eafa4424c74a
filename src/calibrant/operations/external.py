"""Operations on systems that someone else runs: consent, targets, runs and comparisons."""

from contextlib import suppress
from datetime import datetime

from pydantic import Field

from calibrant.domain.external import Consent, ImportedAnswer, Label, NewTarget, Target
from calibrant.domain.record import Record, Text
from calibrant.domain.suite import Suite
from calibrant.features.external import consent, targets
from calibrant.features.external.comparing import ExternalComparison, compare_external
from calibrant.features.external.reading import ExternalRun, read_external_run
from calibrant.features.external.starting import (
    MAX_ANSWERS,
    ExternalOptions,
    Started,
    start_import,
    start_live,
)
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.launch import Launch
from calibrant.features.suites.loading import find_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.operations.operation import operation
from calibrant.operations.paging import Page, PageRequest


class SuitePageRequest(PageRequest):
    suite: str


class SetExternalUse(Record):
    suite: str
    allowed: bool = Field(strict=True)
    note: Text | None = Field(None, max_length=1000)
    """Who agreed, and how. The caller's identity alone is only the key's owner."""


class ExternalUse(Page):
    """The decision in force. With none on record, the questions may not leave."""

    suite_id: str
    allowed: bool = False
    set_by: str | None = None
    set_at: datetime | None = None
    note: str | None = None
    suite_version: int | None = None
    uncovered_test_count: int = 0
    """End users' questions promoted since then. They are not sent until it is given again."""
    history: list[Consent]
    """Every decision, newest first."""


class TargetRequest(Record):
    target_id: str
    """Its id or name."""


class TargetList(Page):
    targets: list[Target]
    terms_version: str
    terms: str
    """What `acknowledgeTerms` states."""


class StartExternalRun(ExternalOptions):
    target: Label
    """What to call the system that gave these answers."""
    answers: list[ImportedAnswer] = Field(min_length=1, max_length=MAX_ANSWERS)
    source_note: Text | None = Field(None, max_length=10_000)
    """Where and when the answers were collected."""


class StartLiveExternalRun(ExternalOptions, TargetRequest):
    test_ids: list[str] | None = Field(None, min_length=1)
    """By default, every test of the suite."""


class ExternalRunRequest(Record):
    run: str


class ExternalRunList(Page):
    runs: list[ExternalRun]


class CompareExternalRun(ExternalRunRequest):
    against: str
    """`external:RUN`, or `release:RUN:RELEASE`."""
    replicate_sd: float | None = Field(None, ge=0, le=0.5)
    """How far one answer's score moves when it is judged again, if that has been measured."""
    limit: int = Field(50, ge=0, le=1000)
    """How many regressions and improvements to list."""


@operation("GET suites/{suite}/external-use", "read", tool="qa_external_use_get")
def get_external_use(caller: Caller, request: SuitePageRequest) -> ExternalUse:
    """Read whether a suite's questions may be sent to a third party, and who said so."""
    return _external_use(caller, find_suite(caller.workspace, request.suite), request)


@operation("PUT suites/{suite}/external-use", "critical", tool="qa_external_use_set")
def set_external_use(caller: Caller, request: SetExternalUse) -> ExternalUse:
    """Record or withdraw the owner's consent that a suite's questions go to a third party."""
    suite = find_suite(caller.workspace, request.suite)
    consent.record_consent(caller, suite.id, allowed=request.allowed, note=request.note)
    return _external_use(caller, suite, PageRequest())


# No tool: its arguments would put a third party's key in a model's context and its transcript.
@operation("POST external-targets", "write", tool=False)
def create_external_target(caller: Caller, request: NewTarget) -> Target:
    """Register a public endpoint for live runs. Its key is sealed, and never given back."""
    return targets.register_target(caller, request)


@operation("GET external-targets", "read", tool="qa_external_targets_list")
def list_external_targets(caller: Caller, request: PageRequest) -> TargetList:
    """List the registered targets, and the terms that registering one acknowledges."""
    page, next_start = request.cut(caller.workspace.external.targets())
    return TargetList(
        targets=page,
        terms_version=targets.TERMS_VERSION,
        terms=targets.TERMS,
        next_start=next_start,
    )


@operation("DELETE external-targets/{target_id}", "destroy", tool="qa_external_target_delete")
def delete_external_target(caller: Caller, request: TargetRequest) -> Target:
    """Delete a target and its key. Its runs stay, and one that is still asking it stops."""
    target = targets.find_target(caller.workspace, request.target_id)
    caller.workspace.external.delete_target(target)
    return target


@operation("POST suites/{suite}/external-runs", "spend", tool="qa_external_run_import")
def start_external_run(caller: Caller, request: StartExternalRun) -> Started:
    """Grade answers that another system gave. Nothing is sent to that system."""
    launch = Launch(caller, request)
    started = start_import(launch, request, request.target, request.answers, request.source_note)
    return _set_going(launch, started)


@operation(
    "POST suites/{suite}/external-runs/live",
    "critical",
    tool="qa_external_run_live",
    spends_money=True,
)
def start_live_external_run(caller: Caller, request: StartLiveExternalRun) -> Started:
    """Send a suite's questions to a third party's target, and grade its answers."""
    launch = Launch(caller, request)
    started = start_live(launch, request, request.target_id, request.test_ids)
    return _set_going(launch, started)


@operation("GET suites/{suite}/external-runs", "read", tool="qa_external_runs_list")
def list_external_runs(caller: Caller, request: SuitePageRequest) -> ExternalRunList:
    """List a suite's external runs, newest first."""
    workspace = caller.workspace
    suite = find_suite(workspace, request.suite)
    run_ids, next_start = request.take(
        workspace.external.run_ids(suite.id, request.limit + 1, request.start)
    )
    runs = [read_external_run(workspace, run_id) for run_id in run_ids]
    return ExternalRunList(runs=runs, next_start=next_start)


@operation("GET external-runs/{run}", "read", tool="qa_external_run_get")
def get_external_run(caller: Caller, request: ExternalRunRequest) -> ExternalRun:
    """Read an external run's status, score and provenance."""
    return read_external_run(caller.workspace, request.run)


@operation("GET external-runs/{run}/compare", "read", tool="qa_external_run_compare")
def compare_external_run(caller: Caller, request: CompareExternalRun) -> ExternalComparison:
    """Compare an external run with another, or with a release. Read the disclosure first."""
    return compare_external(
        caller.workspace, request.run, request.against, request.replicate_sd, request.limit
    )


def _external_use(caller: Caller, suite: Suite, page: PageRequest) -> ExternalUse:
    workspace = caller.workspace
    in_force = consent.consent_in_force(workspace, suite.id)
    history, next_start = page.take(
        workspace.external.consents(suite.id, page.limit + 1, page.start)
    )
    uncovered = []
    if in_force and in_force.allowed and in_force.suite_version < suite.version:
        coverage = consent.Coverage(workspace, suite.id, in_force)
        uncovered = coverage.uncovered(workspace.suites.tests(suite))
    return ExternalUse(
        **dict(in_force or ()),
        uncovered_test_count=len(uncovered),
        suite_id=suite.id,
        history=history,
        next_start=next_start,
    )


def _set_going(launch: Launch, started: Started) -> Started:
    """A server has workers. A command with no server may have none, and does the work itself."""
    if launch.caller.is_remote:
        launch.enqueue()
    else:
        with suppress(KeyboardInterrupt):  # The run then says that it was interrupted.
            wait_for(launch.execute())
    return started.model_copy(update={"notices": launch.caller.listener.notices})
