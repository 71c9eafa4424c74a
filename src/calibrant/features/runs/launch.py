"""The runs of one command. They share its workers, connections, cache and cap."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from calibrant.domain.case import Case
from calibrant.domain.record import new_id
from calibrant.domain.run import UNDER_WAY, Plan, Run
from calibrant.errors import CalibrantError, InputError
from calibrant.features.releases.versions import release_of
from calibrant.features.runs.batching.choice import require_batch_api
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.execution import execute
from calibrant.features.runs.job import Calls, InProcess, Job
from calibrant.features.runs.options import CallOptions
from calibrant.features.runs.preflight import check_calls
from calibrant.features.workspaces.caller import Caller
from calibrant.net.client import HttpClient
from calibrant.net.limiter import Limiter
from calibrant.store import queue
from calibrant.store.batches import has_open_batch
from calibrant.store.budget import Budget, micro_dollars
from calibrant.store.limiter import SqlLimiter
from calibrant.store.presence import is_any_worker_there
from calibrant.store.results import Placed
from calibrant.store.runs import NewRun, StoredRun
from calibrant.store.spool import Spool

QUEUED_FROM = 10
"""A remote caller waits for the results of fewer tests than this."""


def is_small(test_count: int, repeats: int) -> bool:
    return max(test_count, repeats) < QUEUED_FROM


def notice_if_no_worker(caller: Caller) -> None:
    if not is_any_worker_there(caller.workspace.database):
        caller.listener.notice(
            "No worker is running. The work waits for `calibrant worker` or `calibrant serve`."
        )


@dataclass(frozen=True)
class Draft:
    """A run that has been checked but not yet stored."""

    job: Job
    tests: Spool[Case]
    repeats: int
    results: Iterable[Placed] = ()
    order_seed: int | None = None
    stored_as: str | None = None
    """In place of the job's name, which messages and progress keep."""


class Launch:
    def __init__(
        self,
        caller: Caller,
        options: CallOptions,
        serving: StoredRun | None = None,
        limiter: Limiter | None = None,
        *,
        budget_id: str | None = None,
        trial_of: str | None = None,
    ) -> None:
        """A launch that serves another run, by re-scoring its baseline, is under that run's cap.

        `budget_id` is that of a task, and the runs are its trials if `trial_of` names it.
        """
        self.caller = caller
        self.options = options
        self._serving = serving
        self._budget_id = serving.budget_id if serving and serving.is_capped else budget_id
        self._trial_of = trial_of
        database = caller.workspace.database
        if limiter is None and (caller.is_remote or database.is_postgresql):
            limiter = SqlLimiter(database)  # Others are likely to be calling the same endpoints.
        self.http = HttpClient(limiter)
        self.cache = caller.workspace.open_cache()
        self._work: list[tuple[Job, StoredRun]] = []
        self._runs: list[StoredRun] = []
        self.is_queued = False

    def build(
        self, name: str, plan: Plan, threshold: float, in_process: InProcess | None = None
    ) -> Job:
        cache = self.cache if self.options.cache else None
        calls = Calls(self.caller, self.options, self.http, cache)
        return Job(name, plan, threshold, calls, in_process or InProcess())

    def check(self, jobs: Iterable[Job]) -> None:
        is_capped = self.options.max_cost_usd is not None or self._budget_id is not None
        for job in jobs:
            if self.options.batch:
                require_batch_api(job)
            check_calls(job, self.caller.listener, is_capped=is_capped)

    def create(
        self,
        drafts: Sequence[Draft],
        *,
        suite: str,
        suite_id: str | None = None,
        suite_version: int | None = None,
        rescored_from: Run | None = None,
        is_incidental: bool = False,
    ) -> None:
        """Store new runs, ready to be executed."""
        jobs = [draft.job for draft in drafts]
        self.check(jobs)
        is_incidental = is_incidental or self._serving is not None
        new_runs = []
        for draft in drafts:
            run = Run(
                id=new_id("run"),
                suite=suite,
                suite_id=suite_id,
                suite_version=suite_version,
                system=draft.stored_as or draft.job.name,
                scorers=draft.job.scorers,
                threshold=draft.job.threshold,
                test_count=len(draft.tests),
                repeats=draft.repeats,
                order_seed=draft.order_seed,
                **self._origin(draft.job, rescored_from),
                created_at=datetime.now(UTC),
            )
            new_runs.append(
                NewRun(
                    run, draft.job.plan, draft.tests, draft.results, is_incidental, self._trial_of
                )
            )
        self._runs = self.caller.workspace.runs.create(new_runs, new_id("launch"))
        self._work = list(zip(jobs, self._runs, strict=True))

    def take_up(self, runs: Sequence[StoredRun], work: Sequence[tuple[Job, StoredRun]]) -> None:
        """Adopt stored runs, of which those in `work` lack something. Their cap still holds."""
        # A task's run that was stored but never begun is not yet bound to the task's escrow.
        caps = {stored.budget_id if stored.is_capped else self._budget_id for stored in runs}
        if len(caps) > 1:
            raise InputError("These runs are not under the same cap. Take them up one at a time.")
        self._budget_id = caps.pop()
        self.check(job for job, _ in work)
        self._runs, self._work = list(runs), list(work)

    async def execute(self) -> None:
        batches = None
        # A remote caller's request cannot wait for a batch: `begin` queues such runs.
        if self._has_open_batch() or (self.options.batch and not self.caller.is_remote):
            from calibrant.features.runs.batching.foreground import BatchPhase

            batches = BatchPhase(self.caller, self.options.batch, self.cache)
        async with self.http:
            await execute(
                self.caller,
                self._work,
                concurrency=self.options.concurrency,
                cache=self.cache,
                open_budget=self._open_budget,
                before_judging=batches.carry_out if batches else None,
            )
        if batches:
            await batches.settle_cancelled()

    def enqueue(self) -> None:
        """Freeze the escrow, and leave the runs to whatever worker is there."""
        from calibrant.features.runs.worst_case import worst_case_usd  # It builds on `Draft`.

        if not self._work:
            return
        workspace, listener = self.caller.workspace, self.caller.listener
        for _, stored in self._work:
            if stored.run.status in UNDER_WAY:  # Before its cap is changed.
                raise queue.still_going(stored)
        worst_case, budget = worst_case_usd(workspace.runs, self._work), self._open_budget()
        if worst_case is None:
            listener.notice("No escrow is frozen, since a price is unknown.")
        elif budget is None:
            budget = Budget.create(workspace.database, workspace.id, 0)
        given = self.options.model_dump_json(
            include=set(CallOptions.model_fields), exclude_unset=True
        )
        queue.enqueue(
            workspace.database,
            [(stored, job.plan) for job, stored in self._work],
            options=given,
            user=self.caller.user,
            budget_id=budget.id if budget else None,
            worst_case=micro_dollars(worst_case or 0),
        )
        self.is_queued = True
        notice_if_no_worker(self.caller)

    def begin(self) -> None:
        """Small runs are done before this returns; others are queued."""
        if self.may_take_long():
            self.enqueue()
        else:
            wait_for(self.execute())

    def may_take_long(self, drafts: Sequence[Draft] = ()) -> bool:
        """With its own runs and these, too long for a remote caller to wait for."""
        sizes = [(stored.run.test_count, stored.run.repeats) for _, stored in self._work]
        sizes += [(len(draft.tests), draft.repeats) for draft in drafts]
        is_large = not all(is_small(*size) for size in sizes)
        return is_large or bool(self.options.batch) or self._has_open_batch()

    async def close(self) -> None:
        await self.http.close()

    def runs(self) -> list[StoredRun]:
        """As they stand now."""
        current = (self.caller.workspace.runs.get(stored.run.id) for stored in self._runs)
        return [stored for stored in current if stored]

    @property
    def jobs(self) -> list[Job]:
        return [job for job, _ in self._work]

    @property
    def stopped_by(self) -> CalibrantError | None:
        """What stopped a run of this process early, such as a spent cap."""
        return next((job.stopped_by for job, _ in self._work if job.stopped_by), None)

    def _has_open_batch(self) -> bool:
        database = self.caller.workspace.database
        return any(has_open_batch(database, stored.number) for _, stored in self._work)

    def _origin(self, job: Job, rescored_from: Run | None) -> dict[str, Any]:
        """The fields of a run that say where its answers come from."""
        if source := rescored_from:
            return {
                "rescored_from": source.id,
                "release": source.release,
                "indexes": source.indexes,
            }
        setup, release_id = job.plan.system, job.plan.release
        if setup and not (release_id or self._trial_of):
            release = release_of(self.caller.workspace, job.name, setup)
            release_id = release.id if release else None
        return {"release": release_id, "indexes": setup.indexes if setup else []}

    def _open_budget(self) -> Budget | None:
        workspace, cap = self.caller.workspace, self.options.max_cost_usd
        if self._budget_id:
            budget = Budget(workspace.database, self._budget_id)
        elif cap is not None:
            spent = sum(stored.run.cost_usd or 0 for stored in self._runs)
            budget = Budget.create(workspace.database, workspace.id, spent)
        else:
            return None
        if cap is not None:
            budget.set_cap(cap)
        budget.cover([stored.number for stored in self._runs])
        self._budget_id = budget.id
        for job, _ in self._work:
            job.ledger.budget = budget
        return budget
