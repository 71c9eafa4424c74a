"""The system that is tuned, and the version of the suite that measures it."""

from pydantic import Field

from calibrant.domain.case import Case
from calibrant.domain.record import Record
from calibrant.domain.release import Setup, slug_of
from calibrant.domain.run import Plan
from calibrant.errors import InputError
from calibrant.features.releases.setups import system_names
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import (
    DEFAULT_CONCURRENCY,
    CallOptions,
    Choices,
    Concurrency,
    Dollars,
)
from calibrant.features.runs.starting import draft_runs
from calibrant.features.suites.loading import LoadedSuite, find_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.store.workspaces import Workspace


class TuningOptions(Record):
    system: str | None = None
    """Its name, or a release. It may be left out where the suite has one system."""
    max_cost_usd: Dollars | None = None
    concurrency: Concurrency = DEFAULT_CONCURRENCY
    rpm: float | None = Field(None, gt=0, allow_inf_nan=False)
    background: bool = False
    """Queue it for a worker, as a server always does."""

    @property
    def call_options(self) -> CallOptions:
        return CallOptions(concurrency=self.concurrency, rpm=self.rpm)


class Subject(Record):
    """Kept in a task's request, so that later edits to the suite or documents change nothing."""

    suite: str
    suite_id: str = ""
    """Empty in a draft, which is enough for an estimate."""
    suite_version: int = 0
    system: str
    """The slug of its releases."""
    baseline: Setup
    grading: Plan
    threshold: float


def choose_subject(caller: Caller, suite: LoadedSuite, system: str | None) -> Subject:
    return with_stored_suite(caller, draft_subject(caller, suite, system), suite)


def draft_subject(caller: Caller, suite: LoadedSuite, system: str | None) -> Subject:
    """Check all that is free to check, and store no suite. `system` may name a release."""
    if system is None:
        system, *others = names = system_names(caller, suite)
        if others:
            raise InputError(
                f"{suite.source} has several systems. Choose one with --system: "
                f"{', '.join(names)}.",
                field="system",
            )
    launch = Launch(caller, CallOptions())
    job = draft_runs(launch, suite, Choices(systems=[system]))[0].job
    setup = job.plan.system
    if setup is None or setup.spec.type == "recorded":
        raise InputError(
            f"{system!r} is a table of recorded answers, which cannot be asked again and so "
            "cannot be tuned.",
            field="system",
        )
    launch.check([job])
    return Subject(
        suite=suite.spec.name,
        system=slug_of(job.name) if job.plan.release else job.name,
        baseline=setup,
        grading=job.plan.model_copy(update={"system": None, "release": None}),
        threshold=job.threshold,
    )


def with_stored_suite(caller: Caller, draft: Subject, suite: LoadedSuite) -> Subject:
    stored = suite.stored or caller.workspace.suites.put(suite.spec, suite.tests, str(suite.folder))
    return draft.model_copy(
        update={"suite": stored.name, "suite_id": stored.id, "suite_version": stored.version}
    )


def cases_of(workspace: Workspace, subject: Subject) -> list[Case]:
    suite = find_suite(workspace, f"{subject.suite_id}@{subject.suite_version}")
    return list(workspace.suites.tests(suite))
