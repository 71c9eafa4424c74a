"""Suite files, read and written. What is written reads back exactly."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePath
from typing import Any, Literal, NamedTuple

from calibrant.domain.case import Case, with_ids
from calibrant.domain.suite import SuiteSpec
from calibrant.errors import InputError
from calibrant.files import limits
from calibrant.files.cases import CaseFile, Cases, cases_from_records
from calibrant.files.columns import field_to_map
from calibrant.files.formats.json_reader import parse_json
from calibrant.files.text import read_text, reading
from calibrant.files.validation import validate_document
from calibrant.files.values import Unquoted, as_data, as_text

SuiteFormat = Literal["yaml", "json"]

_FORMATS: dict[str, SuiteFormat] = {".yaml": "yaml", ".yml": "yaml", ".json": "json"}
_OPENS_A_LIST = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|#.*|---)*+(?:\[|-\s)")
_FILE_KEYS = ("tests", "columns", "$schema")
_SUITE_ORDER = (
    *("name", "description", "models", "judge", "fallback_judge"),
    *("systems", "scorers", "threshold"),
)
_ENTRY_ORDER = ("type", "model", "url", "target")


class SuiteFile(NamedTuple):
    spec: SuiteSpec
    cases: Cases
    folder: Path | None
    """What the paths in `spec` are relative to."""


def is_suite_file(path: Path) -> bool:
    """As against a table of tests, which in YAML or JSON is a list."""
    if path.suffix.lower() not in _FORMATS:
        return False
    with reading(path, limits.MAX_DOCUMENT_BYTES), path.open("rb") as file:
        return not _OPENS_A_LIST.match(file.read(limits.MEGABYTE))


def read_suite(path: Path, *, columns: Mapping[str, str] | None = None) -> SuiteFile:
    """`columns` overrules the file's own. The tests are checked when they are iterated."""
    format = _FORMATS.get(path.suffix.lower())
    if format is None:
        raise InputError(
            f"{path} is not a suite file, whose name ends in .yaml, .yml or .json. "
            "To use a table of tests, name it under `tests:` in a suite file."
        )
    folder = path.absolute().parent
    return parse_suite(read_text(path), format, source=str(path), folder=folder, columns=columns)


def parse_suite(
    content: str,
    format: SuiteFormat,
    *,
    source: str,
    folder: Path | None,
    columns: Mapping[str, str] | None = None,
) -> SuiteFile:
    """With no `folder`, the content may not name a file of tests."""
    document = _parse(content.removeprefix("\ufeff"), format, source)
    if not isinstance(document, dict):
        what = "is empty" if document is None else "is not a mapping"
        raise InputError(
            f"{source}: The suite {what}. It needs keys such as `name`, `tests` and `systems`; "
            "a list of tests goes under `tests:`."
        )
    if document.get("name") is None:
        document["name"] = PurePath(source).stem
    _keep_searched_text(document.get("scorers"))
    spec = validate_document(SuiteSpec, document, source, _FILE_KEYS)
    mapping = _columns(document.get("columns"), source) | _columns(columns, "--column")
    return SuiteFile(spec, _cases(document.get("tests"), mapping, source, folder), folder)


def _parse(content: str, format: SuiteFormat, source: str) -> Any:
    if len(content) > limits.MAX_DOCUMENT_BYTES:
        raise InputError(
            f"{source}: The suite is over the limit of "
            f"{limits.MAX_DOCUMENT_BYTES // limits.MEGABYTE} MB. Keep its tests in CSV or JSONL."
        )
    if format == "json":
        return parse_json(content, source)
    from calibrant.files.formats.yaml_reader import parse_yaml

    return parse_yaml(content, source)


def _keep_searched_text(scorers: Any) -> None:
    """A scorer's options are typed, but `keywords: [1.10]` must not look for 1.1."""
    for scorer in scorers if isinstance(scorers, list) else ():
        for option in ("keywords", "pattern"):
            if isinstance(scorer, dict) and option in scorer:
                value = scorer[option]
                scorer[option] = (
                    [*map(_as_spelled, value)] if isinstance(value, list) else _as_spelled(value)
                )


def _as_spelled(value: Any) -> Any:
    return str(value) if isinstance(value, Unquoted) and value.loses_spelling() else value


def _columns(given: Any, source: str) -> dict[str, str]:
    given = given or {}
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given.values()):
        raise InputError(
            f"{source}: columns: Map each field to one column's name, such as {{question: Ask}}.",
            field="columns",
        )
    try:
        columns = {field: as_text(name) for field, name in given.items()}
        return {field_to_map(field, name): name for field, name in columns.items()}
    except (InputError, ValueError) as error:
        raise InputError(f"{source}: {error}", field="columns") from None


def _cases(tests: Any, columns: dict[str, str], source: str, folder: Path | None) -> Cases:
    if tests is None or isinstance(tests, list):
        return cases_from_records(tests or [], source=source, columns=columns)
    if not isinstance(tests, str) or not tests.strip() or "\0" in tests:
        raise InputError(
            f"{source}: tests: This must be a file's path, or a list with `- ` before each test.",
            field="tests",
        )
    if folder is None:
        raise InputError(
            f"{source}: tests: A path is not allowed here. Give the tests as a list.", field="tests"
        )
    return CaseFile(folder / tests, columns)


def dump_suite(spec: SuiteSpec, cases: Iterable[Case], format: SuiteFormat) -> Iterator[str]:
    """The suite with its tests inline, in pieces. Whatever has its default is left out."""
    head = _spec_data(spec)
    # From depth -1, each field may nest as deeply as it may when it is read.
    tests = (as_data(case.model_dump(exclude_defaults=True), -1) for case in with_ids(cases))
    return _dump_json(head, tests) if format == "json" else _dump_yaml(head, tests)


def _spec_data(spec: SuiteSpec) -> dict[str, Any]:
    data = as_data(spec.model_dump(exclude_defaults=True))
    for section in ("models", "systems"):
        for name, entry in data.get(section, {}).items():
            data[section][name] = _ordered(entry, _ENTRY_ORDER)
    if "scorers" in data:
        data["scorers"] = [each["type"] if len(each) == 1 else each for each in data["scorers"]]
    return _ordered(data, _SUITE_ORDER)


def _ordered(mapping: dict[str, Any], first: Iterable[str]) -> dict[str, Any]:
    return {key: mapping[key] for key in first if key in mapping} | mapping


def _dump_yaml(head: dict[str, Any], tests: Iterator[Any]) -> Iterator[str]:
    from calibrant.files.formats.yaml_writer import yaml_lines

    yield "".join(yaml_lines(head))
    opening = "tests:\n"
    for test in tests:
        yield opening + "".join(yaml_lines([test], "  "))
        opening = ""


def _dump_json(head: dict[str, Any], tests: Iterator[Any]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, indent=2).encode
    yield encode(head).removesuffix("\n}")
    opening, closing = ',\n  "tests": [', "\n}\n"
    for test in tests:
        yield opening + f"\n{encode(test)}".replace("\n", "\n    ")
        opening, closing = ",", "\n  ]\n}\n"
    yield closing
