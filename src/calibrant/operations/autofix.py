"""Operations on Auto-Fix loops. Those in `tasks` resume and cancel them, too."""

from pydantic import Field

from calibrant.domain.autofix import AutoFixLoop, EscrowCalculation
from calibrant.domain.record import Record
from calibrant.domain.release import Release
from calibrant.domain.tuning import FlaggedChunk
from calibrant.errors import ConflictError, InputError
from calibrant.features.autofix.applying import apply_result
from calibrant.features.autofix.records import KIND, LoopOptions
from calibrant.features.autofix.reviewing import Decision, record_decision
from calibrant.features.autofix.starting import create_loop, plan_loop
from calibrant.features.autofix.view import view_of
from calibrant.features.suites.loading import LoadedSuite, load_file, load_stored
from calibrant.features.tasks import managing
from calibrant.features.workspaces.caller import Caller
from calibrant.jobs.task_kinds import set_going
from calibrant.operations.autorag import TuneStoredSuite
from calibrant.operations.evaluating import LocalFile
from calibrant.operations.operation import operation
from calibrant.operations.paging import Page, PageRequest
from calibrant.store.tasks import StoredTask


class LoopSettings(LoopOptions):
    confirm_cost: bool = False
    """Needed for an escrow of $10 or more."""


class StartLoop(TuneStoredSuite, LoopSettings):
    pass


class StartLoopFile(LocalFile, LoopSettings):
    pass


class LoopReference(Record):
    loop: str
    """An id, or `last`."""


class FlaggedChunksRequest(LoopReference, PageRequest):
    pass


class FlaggedChunkList(Page):
    flagged_chunks: list[FlaggedChunk]


class Resumption(LoopReference):
    add_funds_usd: float | None = Field(None, gt=0, le=1e6)
    """Added to its escrow."""
    background: bool = False


class HumanReview(Resumption, Decision):
    pass


class ResolveEscrowFailure(Resumption):
    end: bool = False
    """End the loop instead, keeping its patches and releasing what is left."""


@operation("POST auto-fix", "spend")
def start_auto_fix_loop(caller: Caller, request: StartLoop) -> AutoFixLoop:
    """Start a loop that patches a system's prompt and chunks. Read it by its id until it stops."""
    return _start(caller, load_stored(caller, request.suite), request.in_one_spelling())


@operation(None, "spend")
def start_auto_fix_loop_file(caller: Caller, request: StartLoopFile) -> AutoFixLoop:
    """Start a loop on a suite file."""
    return _start(caller, load_file(caller, request.path, request.columns), request)


@operation("POST auto-fix/calculate-escrow", "read")
def calculate_escrow(caller: Caller, request: StartLoop) -> EscrowCalculation:
    """Say what a loop would cost, usually and at worst, without making a call."""
    suite, request = load_stored(caller, request.suite), request.in_one_spelling()
    return plan_loop(caller, suite, request).calculation


@operation(None, "read")
def calculate_escrow_file(caller: Caller, request: StartLoopFile) -> EscrowCalculation:
    """Say what a loop on a suite file would cost."""
    suite = load_file(caller, request.path, request.columns)
    return plan_loop(caller, suite, request).calculation


@operation("GET auto-fix/{loop}", "read")
def get_auto_fix_loop(caller: Caller, request: LoopReference) -> AutoFixLoop:
    """Read a loop: its iterations, patches, flagged chunks, escrow and held-out result."""
    return view_of(caller.workspace, _find(caller, request))


@operation("GET auto-fix/{loop}/flagged-chunks", "read")
def get_flagged_chunks(caller: Caller, request: FlaggedChunksRequest) -> FlaggedChunkList:
    """List the chunks that a loop has found behind wrong answers."""
    page, next_start = request.cut(view_of(caller.workspace, _find(caller, request)).flagged_chunks)
    return FlaggedChunkList(flagged_chunks=page, next_start=next_start)


@operation("POST auto-fix/{loop}/human", "spend")
def review_auto_fix_loop(caller: Caller, request: HumanReview) -> AutoFixLoop:
    """Answer a loop that waits for review: give guidelines, accept or reject patches, resume."""
    stored = _find(caller, request)
    if request.add_funds_usd and stored.budget_id is None:
        raise InputError("This loop has no escrow to add to.", field="addFundsUSD")
    record_decision(caller, stored, request)
    return _resume(caller, stored, request)


@operation("POST auto-fix/{loop}/resolve-escrow-failure", "spend")
def resolve_escrow_failure(caller: Caller, request: ResolveEscrowFailure) -> AutoFixLoop:
    """Add funds to a loop whose escrow has run out, or end it."""
    stored = _find(caller, request)
    if request.end == bool(request.add_funds_usd):
        raise InputError("Give either `addFundsUSD` or `end: true`.", field="addFundsUSD")
    if stored.task.pause_cause != "escrow":
        raise ConflictError(f"{stored.task.id} is {stored.task.status}, and not for want of money.")
    if request.end:
        return view_of(caller.workspace, managing.cancel_task(caller.workspace, stored))
    return _resume(caller, stored, request)


@operation("POST auto-fix/{loop}/cancel", "write")
def cancel_auto_fix_loop(caller: Caller, request: LoopReference) -> AutoFixLoop:
    """End a loop. Its patches are kept, and what is left of its escrow is released."""
    return view_of(caller.workspace, managing.cancel_task(caller.workspace, _find(caller, request)))


@operation("POST auto-fix/{loop}/apply", "write")
def apply_auto_fix_loop(caller: Caller, request: LoopReference) -> Release:
    """Activate the release that a completed loop made. Rolling the release back undoes that."""
    return apply_result(caller.workspace, _find(caller, request))


def _start(caller: Caller, suite: LoadedSuite, settings: LoopSettings) -> AutoFixLoop:
    plan = plan_loop(caller, suite, settings)
    stored = create_loop(caller, plan, confirmed=settings.confirm_cost)
    return view_of(caller.workspace, set_going(caller, stored, background=settings.background))


def _find(caller: Caller, reference: LoopReference) -> StoredTask:
    return managing.find_task(caller.workspace, reference.loop, KIND)


def _resume(caller: Caller, stored: StoredTask, request: Resumption) -> AutoFixLoop:
    if request.add_funds_usd:
        managing.add_funds(caller.workspace, stored, request.add_funds_usd)
    return view_of(caller.workspace, set_going(caller, stored, background=request.background))
