"""A suite file as a pytest collector, with an item for each test and system."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from calibrant.domain.case import Case, question_text
from calibrant.domain.result import Result
from calibrant.errors import CalibrantError
from calibrant.features.reports.formats.text import one_line, visible
from calibrant.features.runs.blocking import wait_for
from calibrant.features.runs.launch import Launch
from calibrant.features.runs.lookup import read_rows
from calibrant.features.runs.options import CallOptions, Choices
from calibrant.features.runs.starting import draft_runs, start_runs
from calibrant.features.suites.loading import load_file
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.store.spool import Spool


class SuiteCollector(pytest.File):
    """The first item to run has all the selected ones evaluated together, in stored runs."""

    def collect(self) -> Iterator["CaseItem"]:
        self._results: dict[tuple[str, str], list[Result]] = defaultdict(list)
        self._obstacles: dict[str, str] = {}
        try:
            with self._caller() as caller:
                self._suite = load_file(caller, self.path, {})
                drafts = draft_runs(Launch(caller, CallOptions()), self._suite, Choices())
        except CalibrantError as error:
            raise self.CollectError(error.message) from None
        for case in self._suite.tests:
            for system in (draft.job.name for draft in drafts):
                name = case.id if len(drafts) == 1 else f"{case.id}[{system}]"
                yield CaseItem.from_parent(self, name=visible(name), case=case, system=system)

    def results_of(self, item: "CaseItem") -> list[Result]:
        key = item.system, item.case.id
        if key not in self._results and item.system not in self._obstacles:
            try:
                self._evaluate(self._companions(item))
            except CalibrantError as error:
                self._obstacles[item.system] = error.message
        results = self._results.get(key, [])
        if not results or any(result.status == "pending" for result in results):
            pytest.fail(f"Not evaluated: {self._obstacles[item.system]}", pytrace=False)
        return results

    def _companions(self, item: "CaseItem") -> list["CaseItem"]:
        if not hasattr(self.config, "workerinput"):
            return [i for i in self.session.items if isinstance(i, CaseItem) and i.parent is self]
        # Every pytest-xdist worker sees all the items, and would pay for them all.
        if self.config.getoption("calibrant_max_cost") is not None:
            raise CalibrantError("A cap cannot be shared by pytest-xdist's workers. Drop -n.")
        return [item]

    def _evaluate(self, items: list["CaseItem"]) -> None:
        cases: dict[str, list[Case]] = defaultdict(list)
        for item in items:
            cases[item.system].append(item.case)
        with self._caller() as caller:
            cap = self.config.getoption("calibrant_max_cost")
            launch, drafts = Launch(caller, CallOptions(max_cost_usd=cap)), []
            for system, selected in cases.items():
                part = replace(self._suite, tests=Spool(Case, selected))
                drafts += draft_runs(launch, part, Choices(systems=[system]))
            start_runs(launch, self._suite, drafts)
            wait_for(launch.execute())
            for stored in launch.runs():
                run = stored.run
                if run.status != "completed":
                    self._obstacles[run.system] = run.stop_reason or f"the run was {run.status}."
                for row in read_rows(caller.workspace, stored):
                    self._results[run.system, row.case.id].append(row.result)

    @contextmanager
    def _caller(self) -> Iterator[Caller]:
        with open_workspace() as workspace:
            yield Caller(workspace, folder=self.config.invocation_params.dir)


class CaseItem(pytest.Item):
    parent: SuiteCollector

    def __init__(self, *, case: Case, system: str, **node: Any) -> None:
        super().__init__(**node)
        self.case = case
        self.system = system
        self.extra_keyword_matches.update([system, *case.tags])

    def runtest(self) -> None:
        for result in self.parent.results_of(self):
            self.user_properties.append(("score", result.score))
            if result.status == "unscored" and not result.has_failed_score:
                pytest.skip(self._explain(result))
            if not result.passed:
                pytest.fail(self._explain(result), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def _explain(self, result: Result) -> str:
        outcome = result.status if result.score is None else f"scored {result.score:.3f}"
        lines = [f"Did not pass ({outcome}): {one_line(question_text(self.case.question), 200)}"]
        lines += [f"expected: {reference}" for reference in self.case.references]
        lines.append(f"answer: {result.answer.text}" if result.answer else f"error: {result.error}")
        for key, score in result.scores.items():
            grade = score.status if score.score is None else f"{score.score:.3f}"
            lines.append(f"{key} {grade}: {score.reasoning}")
        return visible("\n".join(lines))
