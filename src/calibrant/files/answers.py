"""Tables that already hold answers: to grade, or to stand in for a system."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from calibrant.domain.answer import Answer
from calibrant.domain.case import Case, CaseIds, Question, as_it_reads
from calibrant.domain.record import digest, text_digest
from calibrant.errors import InputError
from calibrant.files.columns import column_key, how_to_map
from calibrant.files.fields import EMPTY_QUESTION, FieldReader, Fields
from calibrant.files.remarks import Remarks, excerpt
from calibrant.files.row import Row

NO_QUESTION = "(no question was recorded)"
"""Stands in where a table has only answers, such as claims to check against their contexts."""

_NO_ROWS = "There are no answers. Add a row for each, with at least an `answer`."


class AnsweredCase(NamedTuple):
    system: str | None
    """The row's value in the `by` column."""
    case: Case
    answer: Answer | None
    """None if the row has none. An empty cell is an empty answer.

    One whose `repeat` is above 0 is a further answer to a test that has come already.
    """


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
    repeat: int


class _Pairing(NamedTuple):
    keeps_ids: bool
    """The file's ids name its questions, and not just its rows."""
    repeated: set[str]
    """The fingerprints of the questions that one system answers more than once."""


class _Repeats:
    """Rows with one id and question, that a `repeat` column tells apart, answer one test."""

    def __init__(self) -> None:
        self._labels: defaultdict[tuple[str | None, str, str], set[str]] = defaultdict(set)

    def number(self, system: str | None, case: Case) -> int:
        """From 0, in the order of the rows."""
        label = next((v for k, v in case.metadata.items() if column_key(k) == "repeat"), None)
        if label is None or not case.id:
            return 0
        seen = self._labels[system, case.id, _fingerprint(case.question)]
        if str(label) in seen:
            return 0  # It is then refused, as an id that is used twice.
        seen.add(str(label))
        return len(seen) - 1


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
        pairing = self._pairing
        given: defaultdict[str | None, CaseIds] = defaultdict(CaseIds)
        derived: defaultdict[str | None, CaseIds] = defaultdict(CaseIds)
        renamed: dict[tuple[str | None, str], str] = {}
        for place, system, case, answer, repeat in self._entries(remarks):
            if repeat:
                if answer:
                    case = case.model_copy(update={"id": renamed.get((system, case.id), case.id)})
                    yield AnsweredCase(system, case, answer.model_copy(update={"repeat": repeat}))
                continue
            try:
                if case.id:
                    given[system].assign(case)
            except InputError as error:
                fix = "" if self._by else " To grade several systems, name their column with --by."
                remarks.problem(place, error.message + fix, field=error.field)
                continue
            if not (case.id and pairing.keeps_ids):
                ids = given if pairing.keeps_ids else derived
                own_id, case = case.id, _with_derived_id(case, answer, ids[system], pairing)
                renamed[system, own_id] = case.id
            yield AnsweredCase(system, case, answer)
        self.notices[:] = remarks.notices

    @cached_property
    def _pairing(self) -> _Pairing:
        """With `by`, this takes a pass of its own: the last row may change the answer."""
        if self._by is None:
            return _Pairing(keeps_ids=True, repeated=set())
        questions_by_id: dict[str, str] = {}
        asked: Counter[tuple[str | None, str]] = Counter()
        ids_fit = True
        with suppress(InputError):  # the real pass reports it
            for _, system, case, _, repeat in self._entries(Remarks(str(self.path))):
                if repeat:
                    continue
                question = _fingerprint(case.question)
                asked[system, question] += 1
                if ids_fit:
                    ids_fit = bool(case.id) and (
                        questions_by_id.setdefault(case.id, question) == question
                    )
        most_asked: Counter[str] = Counter()
        for (_, question), count in asked.items():
            most_asked[question] = max(most_asked[question], count)
        return _Pairing(
            keeps_ids=ids_fit and len(questions_by_id) == most_asked.total(),
            repeated={question for question, count in most_asked.items() if count > 1},
        )

    def _entries(self, remarks: Remarks) -> Iterator[_Entry]:
        reader = FieldReader(remarks, self._columns, with_answers=True, by=self._by)
        repeats, empty = _Repeats(), True
        first_without_question = ""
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
                first_without_question = first_without_question or row.place
                remarks.notice(
                    "No column holds a question, so the answers are graded without one. "
                    f"If one does, {how_to_map('question')}."
                )
            elif first_without_question:
                remarks.problem(first_without_question, EMPTY_QUESTION, field="question")
                first_without_question = ""
            if case := reader.to_case(row, fields):
                yield _Entry(row.place, system, case, answer, repeats.number(system, case))
        if empty:
            raise remarks.fatal("", _NO_ROWS)
        if "answer" not in reader.fields_seen:
            raise reader.lacks("answer")


def _fingerprint(question: Question) -> str:
    question = as_it_reads(question)
    return text_digest(question) if isinstance(question, str) else digest(question)


def _with_derived_id(case: Case, answer: Answer | None, ids: CaseIds, pairing: _Pairing) -> Case:
    """The id comes from what the row is about, so that it is the same under every system."""
    subject = as_it_reads(case.question)
    if subject == NO_QUESTION:
        contexts = [context.text for context in answer.contexts or []] if answer else []
        subject = {"about": case.group or case.references or contexts}
    elif pairing.repeated and _fingerprint(subject) in pairing.repeated:
        subject = {"question": subject, "group": case.group, "references": case.references}
    update: dict[str, Any] = {"id": ids.derive(subject)}
    if case.id:
        update["metadata"] = {"rowId": case.id} | case.metadata
    return case.model_copy(update=update)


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
