"""Answers that exist already go into a run as it is made, leaving only their scores missing."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, as_it_reads
from calibrant.domain.phrases import first_of
from calibrant.domain.progress import Listener
from calibrant.domain.record import Record, digest
from calibrant.domain.result import Result
from calibrant.errors import InputError
from calibrant.files.answers import read_recorded
from calibrant.store.results import Placed
from calibrant.store.spool import Spool


class PlacedAnswer(Record):
    position: int
    answer: Answer


def unscored_results(answers: Iterable[PlacedAnswer], repeats: int) -> Iterator[Placed]:
    """Each repeat grades the same answer again."""
    for placed in answers:
        for repeat in range(repeats):
            answer = placed.answer.model_copy(update={"repeat": repeat})
            yield placed.position, Result(repeat=repeat, answer=answer)


def place_answers(
    path: Path, tests: Iterable[Case], listener: Listener, *, is_whole_suite: bool
) -> Spool[PlacedAnswer]:
    """Match a file's answers to the tests: by id, or where a row has none, by question."""
    unanswered: dict[str, int] = {}
    ids_by_question: dict[str, list[str]] = {}
    for position, case in enumerate(tests):
        unanswered[case.id] = position
        ids_by_question.setdefault(digest(as_it_reads(case.question)), []).append(case.id)
    test_ids = set(unanswered)

    answers = Spool(PlacedAnswer)
    strays: list[str] = []
    for recorded in read_recorded(path):
        test_id = recorded.test_id
        if test_id is None:
            same_question = ids_by_question.get(digest(as_it_reads(recorded.question or "")), [])
            test_id = same_question.pop(0) if same_question else None
        if test_id in unanswered:
            answers.add(PlacedAnswer(position=unanswered.pop(test_id), answer=recorded.answer))
        elif test_id in test_ids:
            raise InputError(f"{path} has two answers for the test {test_id!r}. Keep one.")
        else:
            strays.append(repr(test_id or recorded.question)[:60])

    missing = [repr(test_id) for test_id in unanswered]
    if not len(answers):
        raise InputError(
            f"{path}: no answer belongs to a test of this run. The file has "
            f"{first_of(strays) or 'no answers'}; the tests' ids are {first_of(missing)}. "
            "Give each answer its test's `id`, or its exact `question`."
        )
    if missing:
        listener.notice(
            f"{path} has no answer for {len(missing):,} of {len(test_ids):,} tests, "
            f"which will count as errors: {first_of(missing)}."
        )
    if strays and is_whole_suite:
        listener.notice(f"{path}: answers that match no test are left out: {first_of(strays)}.")
    return answers
