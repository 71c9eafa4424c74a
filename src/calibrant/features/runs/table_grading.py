"""Runs made from a table that already holds answers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from calibrant.domain.case import Case
from calibrant.domain.result import Result
from calibrant.domain.suite import SuiteSpec
from calibrant.errors import InputError
from calibrant.features.runs.launch import Draft, Launch
from calibrant.features.runs.options import TableChoices
from calibrant.features.runs.planning import effective_spec, plan_grading
from calibrant.features.runs.preflight import check_tests
from calibrant.features.runs.recorded import PlacedAnswer, unscored_results
from calibrant.files.answers import AnswerTable
from calibrant.files.columns import how_to_map
from calibrant.store.results import Placed
from calibrant.store.spool import Spool

MAX_SYSTEMS = 100


def draft_grading(
    launch: Launch,
    path: Path,
    suite: str,
    columns: Mapping[str, str],
    by: str | None,
    choices: TableChoices,
) -> list[Draft]:
    """A draft for each value of the column `by`, or one for the whole table."""
    caller = launch.caller
    spec = effective_spec(caller, SuiteSpec(name=suite), choices)
    plan = plan_grading(spec, str(caller.folder))
    tests: dict[str, Spool[Case]] = defaultdict(lambda: Spool(Case))
    answers: dict[str, Spool[PlacedAnswer]] = defaultdict(lambda: Spool(PlacedAnswer))
    chosen_ids: set[str] = set()  # Under a limit: the same tests for every system.
    positions: dict[str, dict[str, int]] = defaultdict(dict)
    answers_each: Counter[str] = Counter()  # The most that one of the system's tests has.
    table = AnswerTable(path, columns, by=by)
    for value, case, answer in table:
        name = suite if value is None else value
        own_tests, repeat = tests[name], answer.repeat if answer else 0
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
        if case.id not in positions[name]:
            positions[name][case.id] = len(own_tests)
            own_tests.add(case)
        answers_each[name] = max(answers_each[name], repeat + 1)
        if answer is not None:
            answers[name].add(PlacedAnswer(position=positions[name][case.id], answer=answer))
    caller.listener.notice_all(table.notices)
    if len(positions) > 1 and _share_no_test(positions.values()):
        caller.listener.notice(
            f"No question stands under two values of {by!r}, so they cannot be compared. "
            f"For a score by category, leave out --by and {how_to_map('tags', by or '')}."
        )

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
        if answers_each[name] == 1:
            repeats, results = choices.repeats, unscored_results(answers[name], choices.repeats)
        else:
            repeats, results = answers_each[name], _as_repeated(answers[name])
            _check_repeats(source, choices, repeats, len(answers[name]) / len(own_tests))
        drafts.append(Draft(job, own_tests, repeats, results))
    return drafts


def _share_no_test(ids_of_each: Collection[Collection[str]]) -> bool:
    return len(set().union(*ids_of_each)) == sum(map(len, ids_of_each))


def _check_repeats(source: str, choices: TableChoices, most: int, usual: float) -> None:
    if choices.repeats > 1:
        raise InputError(
            f"{source} holds repeats of its own, in the column `repeat`. Leave out --repeats.",
            field="repeats",
        )
    if most > 2 * usual:  # Most results would be errors, for want of an answer.
        raise InputError(
            f"{source}: one test has {most:,} repeats, but the average is {usual:.1f}. Give each "
            "test as many, or each row an id of its own."
        )


def _as_repeated(answers: Iterable[PlacedAnswer]) -> Iterator[Placed]:
    for placed in answers:
        yield placed.position, Result(repeat=placed.answer.repeat, answer=placed.answer)
