"""Runs made from a table that already holds answers."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from calibrant.domain.case import Case
from calibrant.domain.suite import SuiteSpec
from calibrant.errors import InputError
from calibrant.features.runs.launch import Draft, Launch
from calibrant.features.runs.options import Choices
from calibrant.features.runs.planning import effective_spec, plan_grading
from calibrant.features.runs.preflight import check_tests
from calibrant.features.runs.recorded import PlacedAnswer, unscored_results
from calibrant.files.answers import AnswerTable
from calibrant.store.spool import Spool

MAX_SYSTEMS = 100


def draft_grading(
    launch: Launch,
    path: Path,
    suite: str,
    columns: Mapping[str, str],
    by: str | None,
    choices: Choices,
) -> list[Draft]:
    """A draft for each value of the column `by`, or one for the whole table."""
    caller = launch.caller
    spec = effective_spec(caller, SuiteSpec(name=suite), choices)
    plan = plan_grading(spec, str(caller.folder))
    tests: dict[str, Spool[Case]] = defaultdict(lambda: Spool(Case))
    answers: dict[str, Spool[PlacedAnswer]] = defaultdict(lambda: Spool(PlacedAnswer))
    chosen_ids: set[str] = set()  # Under a limit: the same tests for every system.
    table = AnswerTable(path, columns, by=by)
    for value, case, answer in table:
        name = suite if value is None else value
        position = len(tests[name])
        if len(tests) > MAX_SYSTEMS:
            raise InputError(
                f"{path}: the column {by!r} has more than {MAX_SYSTEMS} values, and each would be "
                "a run. Name the column that says which system answered.",
                field="by",
            )
        if choices.limit and len(chosen_ids) < choices.limit:
            chosen_ids.add(case.id)
        if choices.limit and case.id not in chosen_ids:
            continue
        tests[name].add(case)
        if answer is not None:
            answers[name].add(PlacedAnswer(position=position, answer=answer))
    for notice in table.notices:
        caller.listener.notice(notice)

    drafts = []
    for name, own_tests in tests.items():
        if not len(own_tests):
            continue
        job = launch.build(
            name, plan.model_copy(update={"answers_digest": answers[name].digest}), spec.threshold
        )
        source = str(path) if by is None else f"{path}, {by} {name!r}"
        check_tests(
            job, own_tests, source, caller.listener, allow_unscorable=choices.allow_unscorable
        )
        results = unscored_results(answers[name], choices.repeats)
        drafts.append(Draft(job, own_tests, choices.repeats, results))
    return drafts
