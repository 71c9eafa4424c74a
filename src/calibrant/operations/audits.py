"""Operations that flag the chunks behind wrong answers."""

from pathlib import Path

from calibrant.domain.record import Record
from calibrant.features.suites.loading import LoadedSuite, load_file, load_stored
from calibrant.features.tasks.managing import find_task
from calibrant.features.tuning.audit import KIND, Audit, create_audit, view_of
from calibrant.features.tuning.subject import TuningOptions
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.task_kinds import set_going
from calibrant.operations.operation import operation


class StartAudit(TuningOptions):
    suite: str


class StartAuditFile(TuningOptions):
    path: Path


class AuditReference(Record):
    audit: str
    """An id, or `last`."""


@operation("POST suites/{suite}/audits", "spend")
def start_audit(caller: Caller, request: StartAudit) -> Audit:
    """Flag the chunks behind a `rag` system's wrong answers. Read the audit until it has ended."""
    return _start(caller, load_stored(caller, request.suite), request)


@operation(None, "spend")
def start_audit_file(caller: Caller, request: StartAuditFile) -> Audit:
    """Flag the chunks behind the wrong answers of a suite file's system."""
    return _start(caller, load_file(caller, request.path, {}), request)


@operation("GET audits/{audit}", "read")
def get_audit(caller: Caller, request: AuditReference) -> Audit:
    """Read the chunks that an audit flagged, each with its document, position and evidence."""
    return view_of(find_task(caller.workspace, request.audit, KIND))


def _start(caller: Caller, suite: LoadedSuite, request: TuningOptions) -> Audit:
    stored = create_audit(caller, suite, request)
    return view_of(set_going(caller, stored, background=request.background))
