"""Scoring impressions, within a daily budget that all processes share."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from calibrant.domain.arena import Impression, Preset
from calibrant.domain.case import Case
from calibrant.domain.end_users import live_case, verdict_prefix
from calibrant.domain.progress import Progress
from calibrant.domain.record import Record
from calibrant.domain.result import Result
from calibrant.domain.suite import ScorerSpec, SuiteSpec
from calibrant.errors import BudgetError, CalibrantError, InputError, LeaseLostError, StoreError
from calibrant.features.runs.active import with_grace
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.job import Job
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions, Choices
from calibrant.features.runs.planning import effective_spec, plan_grading
from calibrant.features.runs.preflight import check_calls
from calibrant.features.suites.loading import find_suite
from calibrant.features.workspaces.caller import Caller
from calibrant.harness.engine import skip_reason
from calibrant.store.arena import judging
from calibrant.store.arena.budgets import close_budget, open_todays_budget
from calibrant.store.arena.claims import Claim
from calibrant.store.liveness import HEARTBEAT_SECONDS

LANES = 8
TRY_AGAIN_AFTER = timedelta(minutes=1)
FALLBACK_SCORER = ScorerSpec(type="llm-relevance")


class JudgingReport(Record):
    judged_count: int
    """The impressions that were finished just now."""
    cost_usd: float | None
    waiting_count: int
    failed_count: int
    spent_today_usd: float
    stop_reason: str | None


def judge_impressions(
    caller: Caller,
    preset: Preset,
    limit: int,
    *,
    retry_failed: bool = False,
    should_stop: Callable[[], bool] = lambda: False,
) -> JudgingReport:
    """What stops it is noted on the preset, where those who rely on workers can read it."""
    database = caller.workspace.database
    if not preset.is_judged:
        raise InputError(
            f"The preset {preset.name!r} does not say how to score. Give it a suite, scorers or a "
            "judge with `calibrant arena presets edit`.",
            field="preset",
        )
    try:
        sitting = _Sitting(caller, preset, should_stop)
    except InputError as error:
        judging.note_stop(database, preset, error.message, datetime.now(UTC) + TRY_AGAIN_AFTER)
        raise
    if retry_failed:
        judging.requeue_failures(database, preset)
    progress = wait_for(with_grace(sitting.judge(limit), sitting.ledger))
    reason = sitting.stop_reason
    resumes_at = datetime.now(UTC) + TRY_AGAIN_AFTER if reason else None
    judging.note_stop(database, preset, reason, resumes_at)
    backlog = judging.backlog_of(database, preset)._asdict()
    return JudgingReport(judged_count=progress.done, cost_usd=progress.cost_usd, **backlog)


class _Sitting:
    def __init__(self, caller: Caller, preset: Preset, should_stop: Callable[[], bool]) -> None:
        self.stop_reason: str | None = None
        self._caller = caller
        self._workspace = workspace = caller.workspace
        self._preset = preset
        self._should_stop = should_stop
        self._claim = Claim(workspace.database, workspace.id)
        self._launch = Launch(caller, CallOptions())
        self._job = _job_for(self._launch, preset)
        self.ledger = self._job.ledger
        check_calls(self._job, caller.listener, is_capped=True)

    async def judge(self, limit: int) -> Progress:
        database = self._workspace.database
        waiting = judging.backlog_of(database, self._preset).waiting_count
        progress = Progress("Scoring impressions", min(limit, waiting))
        budget = open_todays_budget(database, self._workspace.id, self._preset, "judge")
        self.ledger.budget = budget
        claimed = self._claimed(limit)
        try:
            with self._caller.listener.watch([progress]):
                async with self._launch.http, asyncio.TaskGroup() as group:
                    lanes = [group.create_task(self._lane(claimed, progress)) for _ in range(LANES)]
                    while (await asyncio.wait(lanes, timeout=HEARTBEAT_SECONDS))[1]:
                        with suppress(StoreError):  # The lanes will meet it too.
                            self._claim.renew()
        finally:
            close_budget(database, budget)
            self._claim.release()
        return progress

    def _claimed(self, limit: int) -> Iterator[Impression]:
        """A few at a time, so that other workers get their share."""
        while limit > 0 and (ids := self._claim.take_unjudged(self._preset.id, min(limit, LANES))):
            limit -= len(ids)
            yield from filter(None, map(self._workspace.impressions.get, ids))

    async def _lane(self, claimed: Iterator[Impression], progress: Progress) -> None:
        ledger = self.ledger
        while not (self.stop_reason or self._should_stop()):
            try:
                if ledger.budget:
                    await ledger.budget.wait_for_room()
                if (impression := next(claimed, None)) is None:
                    return
                await self._score(impression)
                progress.done += 1
            except LeaseLostError:
                continue
            except BudgetError:
                self.stop_reason = (
                    f"Too little is left of today's ${self._preset.daily_judge_budget_usd:g} for "
                    "another call. Scoring goes on after midnight UTC, or with a higher "
                    "--daily-judge-budget."
                )
            except CalibrantError as error:
                self.stop_reason = error.message
            finally:
                progress.cost_usd = ledger.spent_usd

    async def _score(self, impression: Impression) -> None:
        case = live_case(impression)
        answers = list(impression.answers)
        for position, given in enumerate(answers):
            if given.result.answer:
                save = partial(self._save, case, position)
                result = await self._job.harness.evaluate(case, given.result, save)
                await save(result)
                answers[position] = given.model_copy(update={"result": result})
        scored = impression.model_copy(update={"answers": answers, "scorers": self._job.scorers})
        self._claim.finish(scored, needs_judging=False)

    async def _save(self, case: Case, position: int, result: Result) -> None:
        try:
            self._claim.save(case.id, position, result, self._launch.cache)
        except LeaseLostError:
            self._launch.cache.drop_unwritten(verdict_prefix(case))
            raise


def _job_for(launch: Launch, preset: Preset) -> Job:
    """A live question has no reference. If every scorer needs one, relevance is judged."""
    caller = launch.caller
    suite = find_suite(caller.workspace, preset.suite) if preset.suite else None
    folder = (suite and suite.folder) or str(caller.folder)
    probe = Case(question="Any question")
    for scorers in (preset.scorers, [FALLBACK_SCORER]):
        spec = effective_spec(
            caller,
            suite.spec if suite else SuiteSpec(name=preset.name),
            Choices(scorers=scorers, judge=preset.judge),
        )
        job = launch.build(preset.name, plan_grading(spec, folder), spec.threshold)
        if any(
            each.info.weight and not skip_reason(each.scorer, probe) for each in job.harness.scorers
        ):
            return job
        if spec.judge is None:
            break
    raise InputError(
        f"The scorers of the preset {preset.name!r} all need a reference, and a live question has "
        "none. Give the preset a judge, or a scorer such as `grounded`.",
        field="scorers",
    )
