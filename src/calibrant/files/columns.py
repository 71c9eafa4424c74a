"""Which column of a user's table holds which field."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from calibrant.errors import InputError, choices_hint
from calibrant.files import cells
from calibrant.files.cells import CellReader
from calibrant.files.remarks import excerpt


class Field(NamedTuple):
    read: CellReader
    names: str
    """The columns that hold it. Where a table has several, the first in this order is read."""


TEST_FIELDS = {
    "id": Field(cells.read_name, "test_id id case_id test_case_id sample_id"),
    "question": Field(
        cells.read_question,
        "question user_input input query prompt messages conversation questions question_text "
        "user_question user_query user_prompt user_message input_text input_data "
        "customer_question customer_query customer_message",
    ),
    "references": Field(
        cells.read_references,
        "references reference expected_response expected_output expected_answer expected_answers "
        "reference_answer reference_answers ground_truth ground_truths ground_truth_answer "
        "golden_answer golden_answers gold_answer gold_answers ideal ideal_answer best_answer "
        "correct_answer correct_answers expected_result expected_label expected target targets "
        "gold",
    ),
    "doc": Field(cells.read_name, "doc source_file source_doc source_document"),
    "span": Field(cells.read_span, "span answer_span"),
    "context_ids": Field(
        cells.read_labels, "context_ids reference_context_ids expected_context_ids"
    ),
    "passages": Field(cells.read_passages, "passages reference_contexts"),
    "tool_calls": Field(
        cells.read_tool_calls,
        "expected_tool_calls reference_tool_calls expected_tools tool_calls",
    ),
    "expect_refusal": Field(
        cells.read_boolean, "expect_refusal expected_refusal expects_refusal should_refuse"
    ),
    "group": Field(cells.read_name, "group group_id"),
    "tags": Field(cells.read_labels, "tags tag"),
    "metadata": Field(cells.read_metadata, "metadata additional_metadata"),
}
ANSWER_FIELDS = {
    "answer": Field(
        cells.read_text,
        "answer actual_output response provider_output actual_answer actual_response "
        "generated_answer model_answer model_output model_response output prediction completion "
        "bot_answer bot_response bot_reply chatbot_answer chatbot_response chatbot_reply "
        "assistant_answer assistant_response ai_answer ai_response llm_answer llm_response reply",
    ),
    "contexts": Field(
        cells.read_contexts,
        "contexts retrieved_contexts retrieval_context retrieved_context context",
    ),
    "retrieved_ids": Field(cells.read_labels, "retrieved_ids retrieved_context_ids"),
    "tools_called": Field(cells.read_tool_calls, "tools_called actual_tool_calls"),
}
FIELDS = TEST_FIELDS | ANSWER_FIELDS


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """A name without its case, spaces and punctuation, or the 's of `Bot's answer`."""
    return re.sub(r"['’]s\b|[\W_]", "", name.casefold()) or name.strip()


_NAMES = {
    column_key(name): (field, rank)
    for field, about in FIELDS.items()
    for rank, name in enumerate(about.names.split())
}
_DEEPEVAL_KEYS = frozenset(["expectedoutput", "actualoutput", "retrievalcontext"])
_SPECIAL_READERS: dict[tuple[str, str], CellReader] = {
    ("references", "correctanswers"): cells.read_joined_references,
    ("contexts", "retrievalcontext"): cells.read_piped_contexts,
    ("passages", "context"): cells.read_piped_passages,
}
_OFTEN_MISTYPED = {column_key(name): name for name in [*TEST_FIELDS, "reference", "expected"]}


class Column(NamedTuple):
    name: str
    field: str
    read: CellReader


class Layout(NamedTuple):
    """What each column of one header holds."""

    columns: list[Column]
    others: list[str]
    notices: list[str]

    def has(self, field: str) -> bool:
        return any(column.field == field for column in self.columns)


class ColumnNames:
    """The names that are understood unaided, overruled by the user's own mapping."""

    def __init__(self, mapping: Mapping[str, str], *, with_answers: bool) -> None:
        self.mapping = {field_to_map(name, column): column for name, column in mapping.items()}
        self._with_answers = with_answers
        self._mapped_keys = {column_key(column) for column in self.mapping.values()}

    def is_known(self, name: str) -> bool:
        key = column_key(name)
        return key in _NAMES or key in self._mapped_keys or _numbered_reference(key) is not None

    def layout(self, names: Sequence[str]) -> Layout:
        """Raises ValueError where two columns have an equal claim to a field."""
        columns = [
            _column(name, field)
            for field, wanted in self.mapping.items()
            if (name := find_column(wanted, names)) is not None
        ]
        notices = []
        for field, ranked in self._claims(names).items():
            ranked.sort(key=lambda claim: claim[0])
            chosen = [name for rank, name in ranked if rank == ranked[0][0]]
            if len(chosen) > 1 and field != "references":
                raise ValueError(
                    f"Both {excerpt(chosen[0])} and {excerpt(chosen[1])} name the {field}. "
                    "Remove or rename one."
                )
            chosen.sort(key=lambda name: column_key(name) == "correctanswers")
            columns += [_column(name, field) for name in chosen]
            notices += [
                f"The field {field} is read from {excerpt(chosen[0])}, and {excerpt(name)} is "
                f"kept as metadata. For the other way round, {how_to_map(field, name)}."
                for _, name in ranked[len(chosen) :]
            ]
        taken = {column.name for column in columns}
        return Layout(columns, [name for name in names if name not in taken], notices)

    def _claims(self, names: Sequence[str]) -> dict[str, list[tuple[float, str]]]:
        """For each field that the user did not map, the columns that could hold it, ranked."""
        keys = {name: column_key(name) for name in names}
        from_deepeval = not _DEEPEVAL_KEYS.isdisjoint(keys.values())
        claims: dict[str, list[tuple[float, str]]] = {}
        for name, key in keys.items():
            rank: float
            field, rank = _NAMES.get(key) or _numbered_reference(key) or ("", 0)
            if key == "context" and from_deepeval:
                field, rank = "passages", 99  # there, it is the ideal context
            elif key == "toolcalls" and self._with_answers:
                field, rank = "tools_called", 99
            elif key == "correctanswers":
                rank = _NAMES["bestanswer"][1]  # the two are read together
            elif field == "references" and key + "s" in _NAMES:
                rank = _NAMES[key + "s"][1]
            if name.startswith("_"):
                rank += 0.5  # a database's `_id` yields to `id`
            wanted = field in TEST_FIELDS or (self._with_answers and field in ANSWER_FIELDS)
            if wanted and field not in self.mapping and key not in self._mapped_keys:
                claims.setdefault(field, []).append((rank, name))
        return claims


def _column(name: str, field: str) -> Column:
    return Column(name, field, _SPECIAL_READERS.get((field, column_key(name)), FIELDS[field].read))


def _numbered_reference(key: str) -> tuple[str, int] | None:
    """`Reference 2` ranks as `Reference` does, so that both are read."""
    stem = key.rstrip("0123456789")
    claim = _NAMES.get(stem + "s") or _NAMES.get(stem)
    return claim if claim and claim[0] == "references" and 0 < len(key) - len(stem) <= 2 else None


def field_to_map(name: str, column: str) -> str:
    if field := _field_called(name):
        return field
    hint = choices_hint(name, FIELDS)
    if meant := _field_called(column):
        hint = f"The field comes first, as in {excerpt(f'{meant}={name}')}."
    raise InputError(
        f"A column cannot be mapped to {excerpt(name)}, which is no field. {hint}", field="columns"
    )


def _field_called(name: str) -> str | None:
    own_name = (field for field in FIELDS if column_key(field) == column_key(name))
    return next(own_name, None) or field_of(name)


def likely_column(field: str, names: Iterable[str]) -> str | None:
    """The one unknown column with a word in its name that would name `field`."""
    likely = [
        name
        for name in names
        if not field_of(name) and field in map(field_of, re.findall(r"[^\W_]+", name[:200]))
    ]
    return likely[0] if len(likely) == 1 else None


def find_column(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    return next((name for name in names if column_key(name) == column_key(wanted)), None)


def field_of(name: str) -> str | None:
    """The field that a column of this name usually holds."""
    claim = _NAMES.get(column_key(name))
    return claim[0] if claim else None


@lru_cache(maxsize=4096)
def mistyped_field(name: str) -> str | None:
    """The field that an unknown column's name is a slip away from."""
    key = column_key(name)
    if key in _NAMES:
        return None
    for near in get_close_matches(key, _OFTEN_MISTYPED, n=1, cutoff=0.75):
        close = get_close_matches(key, [near], cutoff=0.85) or sorted(key) == sorted(near)
        if close and abs(len(key) - len(near)) <= 1:
            return _OFTEN_MISTYPED[near]
    return None


def how_to_map(field: str, column: str = "NAME") -> str:
    option = f"{field}={column}"
    if not re.fullmatch(r"[\w=.-]+", option):
        option = excerpt(option)
    return f"use --column {option}, or `columns:` if you have a suite file"
