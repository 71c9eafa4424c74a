"""Tables that already hold answers: to grade, or to stand in for a system."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, CaseIds, Question
from calibrant.domain.record import digest
from calibrant.errors import InputError
from calibrant.files.columns import how_to_map
from calibrant.files.fields import FieldReader, Fields
from calibrant.files.remarks import Remarks, excerpt
from calibrant.files.row import Row

NO_QUESTION = "(no question was recorded)"
"""Stands in where a table has only answers, such as claims to check against their contexts."""


class AnsweredCase(NamedTuple):
    system: str | None
    """The row's value in the `by` column."""
    case: Case
    answer: Answer | None
    """None if the row has none. An empty cell is an empty answer."""


class Recorded(NamedTuple):
    test_id: str | None
    question: Question | None
    answer: Answer


class _Entry(NamedTuple):
    place: str
    system: str | None
    case: Case
    """With the file's own id, if it has one."""
    answer: Answer | None


class AnswerTable:
    """Tests and their answers, read afresh on each pass.

    With `by`, that column names the system, and a question has the same id under every system.
    A pass yields the good rows, and then raises one InputError for all the bad ones.
    """

    def __init__(
        self, path: Path, columns: Mapping[str, str] | None = None, by: str | None = None
    ) -> None:
        self.path = path
        self._columns = dict(columns or {})
        self._by = by
        self.notices: list[str] = []
        """Complete after one pass."""

    def __iter__(self) -> Iterator[AnsweredCase]:
        remarks = Remarks(str(self.path))
        keep_ids = self._by is None or self._ids_pair_up
        given: dict[str | None, CaseIds] = {}
        derived: dict[str | None, CaseIds] = {}
        for place, system, case, answer in self._entries(remarks):
            if system not in given:
                given[system], derived[system] = CaseIds(), CaseIds()
            if case.id or keep_ids:
                try:
                    identified = _identify(case, answer, given[system])
                except InputError as error:
                    fix = "" if self._by else " To grade several systems, name their column: --by."
                    remarks.problem(place, error.message + fix, field=error.field)
                    continue
            if not keep_ids:
                identified = _identify(_without_id(case), answer, derived[system])
            yield AnsweredCase(system, identified, answer)
        self.notices[:] = remarks.notices

    @cached_property
    def _ids_pair_up(self) -> bool:
        """Whether the file's ids name the questions, and not just its rows."""
        subjects: dict[str, str] = {}
        asked: dict[tuple[str | None, str], int] = {}
        most_asked: dict[str, int] = {}
        with suppress(InputError):  # the real pass reports it
            for _, system, case, _ in self._entries(Remarks(str(self.path))):
                subject = digest(case.question)
                if not case.id or subjects.setdefault(case.id, subject) != subject:
                    return False
                asked[system, subject] = count = asked.get((system, subject), 0) + 1
                most_asked[subject] = max(most_asked.get(subject, 0), count)
        return len(subjects) == sum(most_asked.values())

    def _entries(self, remarks: Remarks) -> Iterator[_Entry]:
        reader = FieldReader(remarks, self._columns, with_answers=True, by=self._by)
        empty = True
        for row, fields in reader.read_file(self.path):
            empty = False
            if row.flat and "answer" not in reader.fields_seen:
                break
            system = fields.pop("system", None)
            if self._by and system is None:
                remarks.problem(row.place, f"{excerpt(self._by)} is empty. Name the system.")
                continue
            answer = _take_answer(row, fields, remarks)
            if "question" not in reader.fields_seen:
                fields["question"] = NO_QUESTION
                remarks.notice(
                    "No column holds a question, so the answers are graded without one. "
                    f"If one does, {how_to_map('question')}."
                )
            if case := reader.to_case(row, fields):
                yield _Entry(row.place, system, case, answer)
        if empty:
            raise remarks.fatal("", _NO_ROWS)
        if "answer" not in reader.fields_seen:
            raise reader.lacks("answer")


_NO_ROWS = "There are no answers. Add a row for each, with at least an `answer`."


def _without_id(case: Case) -> Case:
    if not case.id:
        return case
    return case.model_copy(update={"id": "", "metadata": {"rowId": case.id} | case.metadata})


def _identify(case: Case, answer: Answer | None, ids: CaseIds) -> Case:
    if case.id or case.question != NO_QUESTION:
        return ids.assign(case)
    # With no question, what a row is about is its group, or else what it is checked against.
    contexts = [context.text for context in answer.contexts or []] if answer else []
    subject: dict[str, Any] = {"about": case.group or case.references or contexts}
    return case.model_copy(update={"id": ids.assign(Case(question=subject)).id})


def _take_answer(row: Row, fields: Fields, remarks: Remarks) -> Answer | None:
    """Removes the answer's fields, which leaves the test's."""
    text, calls = fields.pop("answer", None), fields.pop("tools_called", None)
    contexts, ids = fields.pop("contexts", None), fields.pop("retrieved_ids", None)
    if ids and contexts and len(ids) != len(contexts):
        remarks.problem(row.place, "The retrieved ids do not match the contexts. Give one each.")
    elif ids:
        texts = contexts or [{"text": ""}] * len(ids)
        contexts = [context | {"id": name} for context, name in zip(texts, ids, strict=True)]
    if text is None and not calls:
        return None
    return Answer(text=text or "", contexts=contexts, tool_calls=calls or [])


def read_recorded(path: Path) -> Iterator[Recorded]:
    """The answers of a `recorded` system. A row with no answer is left out."""
    remarks = Remarks(str(path))
    reader = FieldReader(remarks, {}, with_answers=True)
    places: dict[str, str] = {}
    for row, fields in reader.read_file(path):
        if row.flat and "answer" not in reader.fields_seen:
            break
        test_id, question = fields.get("id"), fields.get("question")
        if test_id is None and not question:
            remarks.problem(row.place, "Say which test this answers, by its `id` or `question`.")
        elif test_id is not None and places.setdefault(test_id, row.place) != row.place:
            remarks.problem(
                row.place, f"The id {excerpt(test_id)} is also at {places[test_id]}. Keep one."
            )
        elif answer := _take_answer(row, fields, remarks):
            yield Recorded(test_id, question, answer)
    if not reader.names_seen:
        raise remarks.fatal("", _NO_ROWS)
    if "answer" not in reader.fields_seen:
        found = ", ".join(map(excerpt, reader.names_seen))
        raise remarks.fatal("", f"No column is called `answer`. Rename one of {found}.")
