"""The runs of one command. They share its workers, connections, cache and cap."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from calibrant.domain.case import Case
from calibrant.domain.record import new_id
from calibrant.domain.run import Plan, Run
from calibrant.errors import InputError
from calibrant.features.releases.versions import release_of
from calibrant.features.runs.execution import execute
from calibrant.features.runs.job import InProcess, Job
from calibrant.features.runs.options import CallOptions
from calibrant.features.runs.preflight import check_calls
from calibrant.features.workspaces.caller import Caller
from calibrant.net.client import HttpClient
from calibrant.store.budget import Budget
from calibrant.store.results import Placed
from calibrant.store.runs import NewRun, StoredRun
from calibrant.store.spool import Spool


@dataclass(frozen=True)
class Draft:
    """A run that has been checked but not yet stored."""

    job: Job
    tests: Spool[Case]
    repeats: int
    results: Iterable[Placed] = ()


class Launch:
    def __init__(
        self, caller: Caller, options: CallOptions, serving: StoredRun | None = None
    ) -> None:
        """A launch that serves another run, by re-scoring its baseline, is under that run's cap."""
        self.caller = caller
        self.options = options
        self._serving = serving
        self._budget_id = serving.budget_id if serving else None
        self.http = HttpClient()
        self._cache = caller.workspace.open_cache()
        self._work: list[tuple[Job, StoredRun]] = []
        self._runs: list[StoredRun] = []

    def build(
        self, name: str, plan: Plan, threshold: float, in_process: InProcess | None = None
    ) -> Job:
        return Job(
            self.caller,
            name,
            plan,
            threshold,
            options=self.options,
            http=self.http,
            cache=self._cache if self.options.cache else None,
            in_process=in_process or InProcess(),
        )

    def check(self, jobs: Iterable[Job]) -> None:
        is_capped = self.options.max_cost_usd is not None or self._budget_id is not None
        for job in jobs:
            check_calls(job, self.caller.listener, is_capped=is_capped)

    def create(
        self,
        drafts: Sequence[Draft],
        *,
        suite: str,
        suite_id: str | None = None,
        suite_version: int | None = None,
        rescored_from: Run | None = None,
    ) -> None:
        """Store new runs, ready to be executed."""
        jobs = [draft.job for draft in drafts]
        self.check(jobs)
        new_runs = []
        for draft in drafts:
            run = Run(
                id=new_id("run"),
                suite=suite,
                suite_id=suite_id,
                suite_version=suite_version,
                system=draft.job.name,
                scorers=draft.job.scorers,
                threshold=draft.job.threshold,
                test_count=len(draft.tests),
                repeats=draft.repeats,
                **self._origin(draft.job, rescored_from),
                created_at=datetime.now(UTC),
            )
            is_incidental = self._serving is not None
            new_runs.append(NewRun(run, draft.job.plan, draft.tests, draft.results, is_incidental))
        self._runs = self.caller.workspace.runs.create(new_runs, new_id("launch"))
        self._work = list(zip(jobs, self._runs, strict=True))

    def take_up(self, runs: Sequence[StoredRun], work: Sequence[tuple[Job, StoredRun]]) -> None:
        """Adopt stored runs, of which those in `work` lack something. Their cap still holds."""
        if len({stored.budget_id for stored in runs}) > 1:
            raise InputError("These runs are not under the same cap. Take them up one at a time.")
        self._budget_id = runs[0].budget_id
        self.check(job for job, _ in work)
        self._runs, self._work = list(runs), list(work)

    async def execute(self) -> None:
        async with self.http:
            await execute(
                self.caller,
                self._work,
                concurrency=self.options.concurrency,
                cache=self._cache,
                open_budget=self._open_budget,
            )

    def runs(self) -> list[StoredRun]:
        """As they stand now."""
        current = (self.caller.workspace.runs.get(stored.run.id) for stored in self._runs)
        return [stored for stored in current if stored]

    def _origin(self, job: Job, rescored_from: Run | None) -> dict[str, Any]:
        """The fields of a run that say where its answers come from."""
        if source := rescored_from:
            return {
                "rescored_from": source.id,
                "release": source.release,
                "indexes": source.indexes,
            }
        setup, release_id = job.plan.system, job.plan.release
        if setup and not release_id:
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
        budget.cover(self._runs)
        self._budget_id = budget.id
        for job, _ in self._work:
            job.ledger.budget = budget
        return budget
