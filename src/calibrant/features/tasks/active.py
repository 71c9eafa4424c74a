"""A task that this process holds.

A kind of task is a function that takes an `ActiveTask` and does what is missing: it is called
again after a pause, a crash or a hand-over, and goes on from the state that it saved last.
Returning completes the task. `Pause` pauses it, as does a spent escrow, a refused key or a
service that is away.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from calibrant.domain.disk import no_room
from calibrant.domain.model import ModelSpec
from calibrant.domain.record import Record
from calibrant.domain.task import PauseCause, TaskStatus
from calibrant.errors import (
    BudgetError,
    CalibrantError,
    ConflictError,
    LeaseLostError,
    RunStoppedError,
    SecretStorageError,
    StorageError,
    StoreError,
    UnreachableError,
)
from calibrant.features.runs.active import with_grace
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.execution import FOREGROUND_PATIENCE_SECONDS
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions
from calibrant.features.tasks.managing import find_task, news_of, state_of
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.pool import ModelPool
from calibrant.store.budget import Budget
from calibrant.store.lease import RETRY_SECONDS
from calibrant.store.ledger import RunLedger
from calibrant.store.liveness import HEARTBEAT_SECONDS, LEASE_LIFETIME, beating
from calibrant.store.runs import StoredRun
from calibrant.store.tasks import StoredTask

logger = logging.getLogger(__name__)

Value = TypeVar("Value")
State = TypeVar("State", bound=Record)
Ending = tuple[TaskStatus, str | None, PauseCause | None]

_LOOK_SECONDS = 0.1
_NOT_FOR_A_TASK = {"max_cost_usd", "batch"}
_MENDABLE = (RunStoppedError, StorageError, SecretStorageError, UnreachableError)
"""The fault lies outside the task, which can go on once that is put right."""


class Pause(Exception):  # noqa: N818 (It is no error.)
    def __init__(self, cause: PauseCause, reason: str) -> None:
        super().__init__(reason)
        self.cause: PauseCause = cause


class Halt(BaseException):
    """The task is cancelled or handed on. Like Ctrl-C, it passes through `except Exception`."""


class ActiveTask:
    def __init__(
        self,
        caller: Caller,
        stored: StoredTask,
        holder: str,
        closing: threading.Event | None = None,
    ) -> None:
        """`closing` is set when the worker that holds it is stopping."""
        self.caller = caller
        self.id = stored.task.id
        self.budget_id = stored.budget_id
        self._stored = stored
        self._holder = holder
        self._tasks = caller.workspace.tasks
        self._closing = closing or threading.Event()
        self._unwanted = threading.Event()

    @property
    def is_halting(self) -> bool:
        return self._unwanted.is_set() or self._closing.is_set()

    def request(self, kind: type[State]) -> State:
        return kind.model_validate_json(self._stored.request)

    def state(self, kind: type[State]) -> State:
        return state_of(find_task(self.caller.workspace, self.id), kind)

    def save(self, state: Record) -> None:
        self._beat(state=state.model_dump_json())

    def tell(self, activity: str) -> None:
        """Say what is being done now, to whoever is watching. It raises `Halt` if it is time to."""
        self._beat(activity=activity)
        self.sleep(0)
        self.caller.listener.step(activity)

    def sleep(self, seconds: float) -> None:
        """How a task waits. It raises `Halt` as soon as it is to stop."""
        while not self.is_halting:
            if seconds <= 0:
                return
            self._unwanted.wait(min(seconds, _LOOK_SECONDS))
            seconds -= _LOOK_SECONDS
        raise Halt

    def wait_for(self, work: Coroutine[Any, Any, Value]) -> Value:
        """How a task awaits. If it is to stop, the work is cancelled, and `Halt` raised."""

        async def until_halted() -> Value:
            future = asyncio.ensure_future(work)
            try:
                while not (future.done() or self.is_halting):
                    await asyncio.wait([future], timeout=_LOOK_SECONDS)
            finally:
                if future.cancel():
                    await asyncio.wait([future])
            return future.result()

        try:
            return wait_for(until_halted())
        except asyncio.CancelledError:
            raise Halt from None

    def launch(self, options: CallOptions, *, for_trials: bool) -> Launch:
        """Under the task's escrow. Trials make no release, and are in no list of runs."""
        given = set(CallOptions.model_fields) - _NOT_FOR_A_TASK
        return Launch(
            self.caller,
            CallOptions(**options.model_dump(include=given), batch=False),
            budget_id=self.budget_id,
            trial_of=self.id if for_trials else None,
        )

    def execute(self, launch: Launch) -> list[StoredRun]:
        """The runs, completed. If they stop early, so does the task."""
        self._execute_once_free(launch)
        runs = launch.runs()
        if isinstance(launch.stopped_by, RunStoppedError):
            raise launch.stopped_by
        for run in (stored.run for stored in runs if stored.run.status != "completed"):
            raise Pause("stopped", run.stop_reason or f"Its run {run.id} was {run.status}.")
        return runs

    def call_models(
        self,
        specs: Mapping[str, ModelSpec],
        work: Callable[[ModelPool], Coroutine[Any, Any, Value]],
    ) -> Value:
        """For calls outside a run, under the escrow.

        `work` saves what they give: if the task is to stop, a call in flight may still land,
        but nothing is returned.
        """
        ledger, launch = RunLedger(), Launch(self.caller, CallOptions())
        database = self.caller.workspace.database
        ledger.budget = Budget(database, self.budget_id) if self.budget_id else None

        async def with_pool() -> Value:
            async with launch.http:
                shelf = self.caller.workspace.shelf
                return await work(ModelPool(specs, launch.http, ledger, shelf=shelf))

        try:
            return self.wait_for(with_grace(with_pool(), ledger))
        finally:
            if ledger.budget:
                ledger.budget.give_back()

    def carry_out(self, work: Callable[["ActiveTask"], None]) -> None:
        """Do the work, and record how it stopped. One that a worker hands on stays `running`."""
        with beating(self._keep_alive, HEARTBEAT_SECONDS):
            ending = self._ending_of(work)
        if ending is None:
            with suppress(LeaseLostError, StoreError):
                self._tasks.hand_on(self.id, self._holder)
            return
        news = partial(news_of, self.caller.workspace)
        with suppress(LeaseLostError):
            self._patiently(lambda: self._tasks.stop(self.id, self._holder, *ending, news=news))

    def _execute_once_free(self, launch: Launch) -> None:
        """A holder that was taken for dead needs a few seconds to leave its runs."""
        deadline = time.monotonic() + LEASE_LIFETIME.total_seconds()
        while True:
            try:
                return self.wait_for(launch.execute())
            except ConflictError as error:
                if time.monotonic() > deadline:
                    raise Pause("stopped", error.message) from None
            self.sleep(RETRY_SECONDS)

    def _beat(self, **changes: Any) -> None:
        if self._patiently(lambda: self._tasks.beat(self.id, self._holder, **changes)):
            self._unwanted.set()

    def _patiently(self, action: Callable[[], Value]) -> Value:
        """What was paid for is not dropped because the store is away for a moment."""
        deadline = time.monotonic() + FOREGROUND_PATIENCE_SECONDS
        while True:
            try:
                return action()
            except StoreError as error:
                is_late = time.monotonic() > deadline or self._closing.is_set()
                if is_late or not error.is_passing:
                    raise
            time.sleep(RETRY_SECONDS)

    def _ending_of(self, work: Callable[["ActiveTask"], None]) -> Ending | None:
        try:
            self._beat()  # Its last holder may have died before it saw a cancellation.
            work(self)
        except Halt:
            return ("cancelled", None, None) if self._unwanted.is_set() else None
        except KeyboardInterrupt:
            return "interrupted", None, None
        except Pause as pause:
            return "paused", str(pause), pause.cause
        except BudgetError:
            advice = f"`calibrant tasks resume {self.id} --add-funds USD` goes on with more."
            return "paused", f"The next call does not fit in its escrow. {advice}", "escrow"
        except StoreError as error:
            if error.is_passing:
                raise
            return "paused", error.message, "stopped"
        except _MENDABLE as error:
            return "paused", error.message, "stopped"
        except CalibrantError as error:
            return "failed", error.message, None
        except Exception as error:
            if full := no_room(error):
                return "paused", full.message, "stopped"
            # It can be resumed, so that a mended Calibrant need not pay for its work again.
            logger.exception("%s met an unforeseen failure.", self.id)
            reason = f"It met an unforeseen {type(error).__name__}; its log has more."
            return "paused", reason, "stopped"
        return "completed", None, None

    def _keep_alive(self) -> None:
        try:
            if self._tasks.beat(self.id, self._holder):
                self._unwanted.set()
        except LeaseLostError:
            self._unwanted.set()
        except StoreError:
            pass  # The work itself finds out whether the store stays away.
