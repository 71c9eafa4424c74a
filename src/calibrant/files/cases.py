"""Tests, from a file or from records in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from calibrant.domain.case import Case, CaseIds
from calibrant.errors import InputError
from calibrant.files.columns import field_of, how_to_map
from calibrant.files.fields import FieldReader
from calibrant.files.remarks import Remarks, excerpt
from calibrant.files.row import NOT_A_ROW, Row, item_place


class Cases(ABC):
    """Tests with their ids assigned, read afresh on each pass.

    A pass yields the good tests, and then raises one InputError for all the bad ones.
    """

    def __init__(self, source: str, columns: Mapping[str, str] | None) -> None:
        self._columns = dict(columns or {})
        self._source = source
        self.notices: list[str] = []
        """Complete after one pass."""

    def __iter__(self) -> Iterator[Case]:
        reader = self._new_reader(Remarks(self._source))
        ids = CaseIds()
        for place, case in self._read(reader):
            try:
                case = ids.assign(case)
            except InputError as error:
                reader.remarks.problem(place, error.message, field=error.field)
            else:
                yield case
        reader.remarks.raise_problems()
        _note_answers_without_references(reader)
        self.notices[:] = reader.remarks.notices

    @abstractmethod
    def _new_reader(self, remarks: Remarks) -> FieldReader: ...

    @abstractmethod
    def _read(self, reader: FieldReader) -> Iterator[tuple[str, Case]]: ...


class CaseFile(Cases):
    """The tests in a file. `columns` maps a field to the column that holds it."""

    def __init__(self, path: Path, columns: Mapping[str, str] | None = None) -> None:
        super().__init__(str(path), columns)
        self.path = path

    def _new_reader(self, remarks: Remarks) -> FieldReader:
        return FieldReader(remarks, self._columns)

    def _read(self, reader: FieldReader) -> Iterator[tuple[str, Case]]:
        empty = True
        for row, fields in reader.read_file(self.path):
            empty = False
            if case := reader.to_case(row, fields):
                yield row.place, case
        if empty:
            raise reader.remarks.fatal(
                "", "There are no tests. Add a row for each, with at least a `question`."
            )


class _CaseRecords(Cases):
    def __init__(
        self, records: Iterable[Any], source: str, columns: Mapping[str, str] | None
    ) -> None:
        super().__init__(source, columns)
        self._records = list(records) if isinstance(records, Iterator) else records

    def _new_reader(self, remarks: Remarks) -> FieldReader:
        return FieldReader(remarks, self._columns, refuse_typos=True)

    def _read(self, reader: FieldReader) -> Iterator[tuple[str, Case]]:
        for number, record in enumerate(self._records, 1):
            if isinstance(record, Case):
                yield f"item {number}", record
            elif isinstance(record, Mapping):
                row = Row(item_place(record, number), record)
                fields = reader.read(row)
                if fields is not None and (case := reader.to_case(row, fields)):
                    yield row.place, case
            else:
                reader.remarks.problem(f"item {number}", NOT_A_ROW)
        reader.check_named_columns()


def cases_from_records(
    records: Iterable[Mapping[str, Any] | Case],
    *,
    source: str,
    columns: Mapping[str, str] | None = None,
) -> Cases:
    """The tests of a suite's inline list, or a Python caller's. Messages call them `source`."""
    return _CaseRecords(records, source, columns)


def _note_answers_without_references(reader: FieldReader) -> None:
    if "references" in reader.fields_seen:
        return
    for name in reader.names_seen:
        if field_of(name.removesuffix("s")) == "answer" or name.lower() == "label":
            reader.remarks.notice(
                f"The tests have no references: {excerpt(name)} is not taken for the right answer, "
                f"and is kept as metadata. If it is, {how_to_map('references', name)}."
            )
            return
