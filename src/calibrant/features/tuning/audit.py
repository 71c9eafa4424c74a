"""An audit: flagging the chunks of a `rag` system as a task of its own, on all of a suite."""

from pydantic import Field

from calibrant.domain.record import Record
from calibrant.domain.task import Task
from calibrant.domain.tuning import FlaggedChunk
from calibrant.errors import InputError
from calibrant.features.runs.options import CallOptions
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import state_of
from calibrant.features.tuning.flagging import TRIALS_AT_MOST, flag_chunks
from calibrant.features.tuning.funding import Bounds, create_funded_task
from calibrant.features.tuning.subject import Subject, TuningOptions, cases_of, choose_subject
from calibrant.features.tuning.trials import Trials, estimate_trial
from calibrant.features.workspaces.caller import Caller
from calibrant.store.tasks import StoredTask

KIND = "audit"


class _Request(Record):
    subject: Subject
    calls: CallOptions


class _Findings(Record):
    flagged_chunks: list[FlaggedChunk] = Field(default_factory=list)


class Audit(Task):
    suite: str
    system: str
    flagged_chunks: list[FlaggedChunk]
    """Surest first. Empty until the audit has completed."""


def create_audit(caller: Caller, suite: LoadedSuite, options: TuningOptions) -> StoredTask:
    subject = choose_subject(caller, suite, options.system)
    if (kind := subject.baseline.spec.type) != "rag":
        raise InputError(
            f"{subject.system!r} is a {kind} system, which Calibrant cannot run without a chunk. "
            "Audit a `rag` system that has the same documents.",
            field="system",
        )
    one = estimate_trial(caller, subject, subject.baseline, list(suite.tests))
    bounds = Bounds(one.total_cost_usd, one.max_cost_usd and one.max_cost_usd * TRIALS_AT_MOST)
    request = _Request(subject=subject, calls=options.call_options)
    return create_funded_task(caller, KIND, request, subject, bounds, options.max_cost_usd)


def carry_out(task: ActiveTask) -> None:
    request = task.request(_Request)
    subject = request.subject
    task.tell("Running the suite")
    tests = cases_of(task.caller.workspace, subject)
    flagged = flag_chunks(Trials(task, subject, request.calls), subject.baseline, tests)
    task.save(_Findings(flagged_chunks=flagged))


def view_of(stored: StoredTask) -> Audit:
    subject = _Request.model_validate_json(stored.request).subject
    findings = state_of(stored, _Findings)
    return Audit(**dict(stored.task), **dict(findings), suite=subject.suite, system=subject.system)
