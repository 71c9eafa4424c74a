"""One pass over a table of tests or answers, turning each row into named fields."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from calibrant.domain.case import Case
from calibrant.errors import InputError, choices_hint
from calibrant.files import cells, promptfoo
from calibrant.files.columns import (
    Column,
    ColumnNames,
    Layout,
    column_key,
    field_of,
    find_column,
    how_to_map,
    likely_column,
    mistyped_field,
)
from calibrant.files.remarks import Remarks, excerpt
from calibrant.files.row import Row
from calibrant.files.table import read_table
from calibrant.files.validation import describe
from calibrant.files.values import as_data, as_text, is_missing

Fields = dict[str, Any]

EMPTY_QUESTION = (
    "The question is empty. Fill it in or, if this is a note or a subtotal, remove the row."
)

_MAX_LAYOUTS = 1000
_MAX_NAMES_SEEN = 200
_INSPECT_NOTICES = {
    "choices": "`choices` is kept as metadata. To show them, put them in the question.",
    "setup": "`setup` is kept as metadata, and is never run.",
    "files": "`files` is kept as metadata, and the files are never read.",
}


class _Header(NamedTuple):
    layout: Layout
    is_promptfoo: bool


class FieldReader:
    """Reads rows into fields, keeping unknown columns as `metadata`.

    With `by`, that column's value is the field `system`. With `refuse_typos`, a key that is a
    slip away from a field is a problem, not a notice.
    """

    def __init__(
        self,
        remarks: Remarks,
        columns: Mapping[str, str],
        *,
        with_answers: bool = False,
        by: str | None = None,
        refuse_typos: bool = False,
    ) -> None:
        self.remarks = remarks
        self.fields_seen: set[str] = set()
        self.names_seen: dict[str, None] = {}
        self._names = ColumnNames(columns, with_answers=with_answers)
        self._by = by
        self._named = self._names.mapping | ({"system": by} if by else {})
        self._refuse_typos = refuse_typos
        self._headers: dict[tuple[Any, ...], _Header] = {}

    def read_file(self, path: Path) -> Iterator[tuple[Row, Fields]]:
        checked = False
        try:
            for row in read_table(path, self.remarks, self._is_known, self._is_test):
                if (fields := self.read(row)) is not None:
                    if row.flat and not checked:  # the header has shown every column
                        self.check_named_columns()
                        checked = True
                    yield row, fields
        except InputError:
            self.check_named_columns()  # the likelier cause of a file full of bad rows
            raise
        self.check_named_columns()

    def read(self, row: Row) -> Fields | None:
        """None if the row is bad; `remarks` then has the problem."""
        try:
            names = tuple(row.values)
            header = self._headers.get(names) or self._learn(names, row)
            if header.is_promptfoo:
                return self._read_promptfoo(row)
            return _read_fields(row.values, header.layout, row.flat)
        except ValueError as error:
            if row.flat and not self._headers:
                raise self.remarks.fatal("", str(error)) from None
            self.remarks.problem(row.place, str(error))
            return None

    def to_case(self, row: Row, fields: Fields) -> Case | None:
        """None if the fields make no test; `remarks` then has the problem."""
        if "question" not in fields:
            if "question" in self.fields_seen:
                self.remarks.problem(row.place, EMPTY_QUESTION, field="question")
            elif row.flat:
                raise self.lacks("question")
            else:
                self.remarks.problem(row.place, self._lack("question"), field="question")
            return None
        try:
            return Case.model_validate(fields)
        except ValidationError as error:
            for detail in error.errors():
                self.remarks.problem(row.place, f"{detail['loc'][0]}: {describe(detail)}")
            return None

    def lacks(self, field: str) -> InputError:
        return self.remarks.fatal("", self._lack(field))

    def _lack(self, field: str) -> str:
        if column := self._named.get(field):
            return (
                f"There is no column {excerpt(column)} to read as the {field}. "
                f"{choices_hint(column, self.names_seen)}"
            )
        if field == "answer" and {"tests", "systems"} <= set(self.names_seen):
            return "This is a suite, not a table of answers. Use `calibrant run`."
        found = ", ".join(map(excerpt, list(self.names_seen)[:20])) or "none"
        unclaimed = (name for name in self.names_seen if name not in self._named.values())
        likely = likely_column(field, unclaimed)
        return (
            f"No column holds the {field}; the columns are {found}. "
            f"Call one `{field}`, or {how_to_map(field, likely or 'NAME')}."
        )

    def _is_known(self, name: str) -> bool:
        return (
            self._names.is_known(name)
            or promptfoo.is_own_column(name)
            or name in ("vars", "assert")
            or (self._by is not None and column_key(name) == column_key(self._by))
        )

    def _is_test(self, row: Row) -> bool:
        """Totals stand under numbers, and leave the question, or what answers it, empty."""
        try:
            layout = self._names.layout(tuple(row.values))
        except ValueError:  # `read` says what is wrong with the header
            return True
        filled = {column.field for column in layout.columns if row.values[column.name].strip()}
        subject = "question" if layout.has("question") else "id"
        return subject in filled and not filled.isdisjoint(["references", "answer"])

    def check_named_columns(self) -> None:
        """Refuses a column that the user named and that no row so far has had."""
        for field in self._named:
            if self.names_seen and field not in self.fields_seen:
                raise InputError(
                    f"{self.remarks.source}: {self._lack(field)}",
                    field="by" if field == "system" else "columns",
                ) from None

    def _learn(self, names: tuple[Any, ...], row: Row) -> _Header:
        """Work out a header's meaning once, for all the rows that share it."""
        if not all(isinstance(name, str) for name in names):
            raise ValueError("The keys of a test must be text.")
        if promptfoo.is_promptfoo(names, flat=row.flat):
            header = _Header(Layout([], [], []), is_promptfoo=True)
        else:
            header = _Header(self._layout(names), is_promptfoo=False)
        self._remember(names, header)
        return header

    def _remember(self, key: tuple[Any, ...], header: _Header) -> None:
        if len(self._headers) >= _MAX_LAYOUTS:
            self._headers.clear()
        self._headers[key] = header

    def _layout(self, names: Sequence[str], variables: Sequence[str] = ()) -> Layout:
        if len(self.names_seen) < _MAX_NAMES_SEEN:
            self.names_seen |= dict.fromkeys(names)
        layout = self._names.layout(names)
        if self._by and (name := find_column(self._by, names)) is not None:
            _claim(layout, Column(name, "system", cells.read_name))
        plain = [name for name in variables if name in layout.others and not field_of(name)]
        if len(plain) == 1 and not layout.has("question") and "question" not in self._names.mapping:
            _claim(layout, Column(plain[0], "question", cells.read_question))
        self.fields_seen.update(column.field for column in layout.columns)
        for notice in layout.notices:
            self.remarks.notice(notice)
        for name in layout.others:
            self._remark_on_unknown(name, layout)
        return layout

    def _remark_on_unknown(self, name: str, layout: Layout) -> None:
        if name in _INSPECT_NOTICES:
            self.remarks.notice(_INSPECT_NOTICES[name])
        elif meant := mistyped_field(name):
            guess = f"{excerpt(name)} is no field of a test. Did you mean {meant!r}?"
            if self._refuse_typos:
                raise ValueError(f"{guess} If not, put it under `metadata`.")
            if not layout.has(field_of(meant) or meant):
                self.remarks.notice(f"{guess} It is kept as metadata.")

    def _read_promptfoo(self, row: Row) -> Fields:
        test = promptfoo.to_plain_test(row, self.remarks)
        key = (tuple(test.values), tuple(test.variables))
        if (header := self._headers.get(key)) is None:
            header = _Header(self._layout(*key), is_promptfoo=False)
            self._remember(key, header)
        fields = _read_fields(test.values, header.layout, row.flat)
        if test.references:
            self.fields_seen.add("references")
            fields["references"] = [*fields.get("references", []), *test.references]
        if test.metadata:
            fields["metadata"] = fields.get("metadata", {}) | test.metadata
        if test.expect_refusal:
            fields["expect_refusal"] = True
        return fields


def _claim(layout: Layout, column: Column) -> None:
    layout.columns.append(column)
    if column.name in layout.others:
        layout.others.remove(column.name)


def _read_fields(values: Mapping[str, Any], layout: Layout, flat: bool) -> Fields:
    fields: Fields = {}
    name = ""
    try:
        for name, field, read in layout.columns:
            value = values[name]
            if isinstance(value, str):
                # An empty answer is an answer; any other empty cell says nothing.
                if (not value or value.isspace()) and field != "answer":
                    continue
            elif is_missing(value):
                continue
            if field in fields:  # only references come from several columns
                fields[field] = list(dict.fromkeys(fields[field] + read(value, flat)))
            else:
                fields[field] = read(value, flat)
        others = {}
        for name in layout.others:
            if not flat:
                others[as_text(name)] = as_data(values[name])
            elif values[name]:
                others[name] = as_text(values[name])
    except ValueError as error:
        raise ValueError(f"{excerpt(name)}: {error}") from None
    if others:
        fields["metadata"] = others | fields["metadata"] if "metadata" in fields else others
    return fields
