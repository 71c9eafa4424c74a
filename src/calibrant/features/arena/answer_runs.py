"""The runs that hold a promoted impression's answers, since people rate the results of runs.

They are incidental and unlisted: none is ever taken for a suite's last run, or for a baseline.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from calibrant.domain.arena import Impression, VariantAnswer
from calibrant.domain.case import Case
from calibrant.domain.end_users import live_case
from calibrant.domain.record import digest, new_id
from calibrant.domain.result import Result, result_id_of, run_id_of
from calibrant.domain.run import LIVE_SUFFIX, Run
from calibrant.domain.score import Score, ScorerInfo
from calibrant.domain.suite import Suite
from calibrant.errors import InputError, StoreError
from calibrant.features.calibration.answers import ResultFinder
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.job import Job
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.options import CallOptions, Choices
from calibrant.features.runs.planning import effective_spec, plan_grading
from calibrant.features.workspaces.caller import Caller
from calibrant.harness.engine import skip_reason
from calibrant.store.runs import NewRun, StoredRun
from calibrant.store.spool import Spool


class AnswerRuns:
    def __init__(self, caller: Caller, suite: Suite) -> None:
        self._caller = caller
        self._suite = suite
        self._launch = Launch(caller, CallOptions())
        self._spec = effective_spec(caller, suite.spec, Choices())
        self._plan = plan_grading(self._spec, suite.folder or str(caller.folder))
        self._grader = self._job(suite.name)

    def store(self, impressions: Sequence[Impression]) -> dict[tuple[str, str], str]:
        """A run for each variant, at no cost. Gives results' ids, by impression and variant."""
        by_variant: defaultdict[str, list[tuple[Impression, VariantAnswer]]] = defaultdict(list)
        for impression in sorted(impressions, key=lambda each: each.id):
            for given in impression.shown.values():
                by_variant[given.variant].append((impression, given))
        result_ids = {}
        for variant, answered in by_variant.items():
            run_id = self._store_run(variant, answered)
            for position, (impression, _) in enumerate(answered):
                result_ids[impression.id, variant] = result_id_of(run_id, position)
        return result_ids

    def score(self, tests: Iterable[tuple[Case, str]]) -> None:
        """Get the scores that stored answers lack. Each test comes with one of its results' ids.

        The new runs share those answers' ratings, so that judge and people can be compared.
        """
        finder = ResultFinder(self._caller.workspace)
        lacking: defaultdict[str, list[tuple[Case, Result]]] = defaultdict(list)
        sources = {}
        for case, result_id in tests:
            if finder.run(run_id_of(result_id)) is None:
                continue
            source, (_, _, result) = finder.row(result_id)
            scores = self._reusable(result, source.run.scorers)
            if any(key not in scores for key in self._keys_that_apply(case)):
                sources[source.run.id] = source
                lacking[source.run.id].append((case, Result(answer=result.answer, scores=scores)))
        if not lacking:
            return
        try:
            self._rescore([(sources[run_id], rows) for run_id, rows in lacking.items()])
        except InputError as error:
            self._caller.listener.notice(
                f"The answers can be rated, but the judge has not scored them. {error.message}"
            )

    def _store_run(self, variant: str, answered: Sequence[tuple[Impression, VariantAnswer]]) -> str:
        """Its id follows from its answers, so that whoever promotes them again finds it."""
        runs = self._caller.workspace.runs
        identity = digest([self._suite.id, variant, [each.id for each, _ in answered]])
        run_id = f"run_{identity[:12]}"
        if runs.get(run_id) is None:
            rows = wait_for(self._rows(answered))
            ended = {"status": "completed", "finished_at": datetime.now(UTC)}
            new_run = self._new_run(variant + LIVE_SUFFIX, rows, id=run_id, **ended)
            try:
                runs.create([new_run], new_id("launch"))
            except StoreError:
                if runs.get(run_id) is None:
                    raise
        return run_id

    async def _rows(
        self, answered: Sequence[tuple[Impression, VariantAnswer]]
    ) -> list[tuple[Case, Result]]:
        rows = []
        for impression, given in answered:
            case = live_case(impression)
            scores = self._reusable(given.result, impression.scorers)
            earlier = Result(answer=given.result.answer, scores=scores)
            result = await self._grader.harness.evaluate(case, earlier, answers_only=True)
            # A skipped score would keep the answer from raters, who need no reference.
            with_reference = case.model_copy(update={"references": ["Any"]})
            later = self._keys_that_apply(with_reference) - self._keys_that_apply(case)
            kept = {key: score for key, score in result.scores.items() if key not in later}
            status = "unscored" if result.status == "pending" else result.status
            rows.append((case, result.model_copy(update={"scores": kept, "status": status})))
        return rows

    def _rescore(self, work: Sequence[tuple[StoredRun, list[tuple[Case, Result]]]]) -> None:
        jobs = [self._job(source.run.system) for source, _ in work]
        self._launch.check(jobs)
        new_runs = [
            self._new_run(source.run.system, rows, id=new_id("run"), rescored_from=source.run.id)
            for source, rows in work
        ]
        stored = self._caller.workspace.runs.create(new_runs, new_id("launch"))
        self._launch.take_up(stored, list(zip(jobs, stored, strict=True)))
        if self._caller.is_remote:
            self._launch.begin()
        else:
            wait_for(self._launch.execute())
        if stopped_by := self._launch.stopped_by:
            self._caller.listener.notice(
                f"The judge has not scored every answer. {stopped_by.message} "
                f"Then: `calibrant retry {' '.join(each.run.id for each in stored)}`."
            )

    def _new_run(self, system: str, rows: Sequence[tuple[Case, Result]], **fields: Any) -> NewRun:
        run = Run(
            **fields,
            suite=self._suite.name,
            suite_id=self._suite.id,
            suite_version=self._suite.version,
            system=system,
            scorers=self._grader.scorers,
            threshold=self._spec.threshold,
            test_count=len(rows),
            created_at=datetime.now(UTC),
        )
        tests = Spool(Case, (case for case, _ in rows))
        results = list(enumerate(result for _, result in rows))
        return NewRun(run, self._plan, tests, results, is_incidental=True)

    def _job(self, name: str) -> Job:
        return self._launch.build(name, self._plan, self._spec.threshold)

    def _keys_that_apply(self, case: Case) -> set[str]:
        scorers = self._grader.harness.scorers
        return {each.info.key for each in scorers if not skip_reason(each.scorer, case)}

    def _reusable(self, result: Result, scored_by: Sequence[ScorerInfo]) -> dict[str, Score]:
        """The scores that the suite's own scorers would give again, and need not be paid for."""
        earlier = {info.key: info for info in scored_by}
        return {
            info.key: score
            for info in self._grader.scorers
            if (score := result.scores.get(info.key))
            and score.status == "scored"
            and info.key in earlier
            and info.grades_like(earlier[info.key])
        }
