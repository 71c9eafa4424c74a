"""YAML with its scalars as typed, its lines remembered, and its aliases bounded.

The tree is built from libyaml's events, not by PyYAML's loaders: they read `no` as false and
`0042` as 34, let a duplicate key win silently, and are several times slower.
"""

from typing import Any

import yaml

from calibrant.domain.record import well_formed
from calibrant.errors import InputError
from calibrant.files import limits
from calibrant.files.formats.pasting import with_pasting_fix
from calibrant.files.remarks import excerpt
from calibrant.files.values import TOO_DEEP, Unquoted, spells_a_value

_NULLS = frozenset(["", "~", "null"])
_TEXT_TAGS = frozenset(["!", "tag:yaml.org,2002:str"])
_CORE_TAGS = _TEXT_TAGS | {
    f"tag:yaml.org,2002:{name}"
    for name in ("null", "bool", "int", "float", "timestamp", "seq", "map")
}
_QUOTE_IT = "Put text in quotes if it holds ': ' or starts with one of [ { * & ! % @ ` \" '."
# Room for the levels of a suite file above a value that is itself at the limit.
_MAX_DEPTH = limits.MAX_NESTING + 8


class LocatedMapping(dict[str, Any]):
    """A mapping that knows on which line it, and each of its keys, stands."""

    __slots__ = ("key_lines", "line")
    line: int
    key_lines: dict[str, int]


def parse_yaml(text: str, source: str) -> Any:
    """The document's value; None if it is empty."""
    builder = _TreeBuilder(well_formed(text), source)
    try:
        return builder.document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, source) from None
    except yaml.reader.ReaderError as error:
        line = text.encode("utf-8", "replace").count(b"\n", 0, error.position) + 1
        raise InputError(
            f"{source}, line {line}: YAML does not allow a control character here. Remove it, "
            'or write it as an escape in double quotes, such as "\\x1b".'
        ) from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str, source: str) -> InputError:
    # The library's own message may quote the line, and the line may hold a secret.
    mark, start = error.problem_mark, error.context_mark
    place = f", line {mark.line + 1}" if mark else ""
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may notice first
        return InputError(f"{source}{place}: {TOO_DEEP}")
    context = f" {error.context} from line {start.line + 1}" if start and error.context else ""
    fix = with_pasting_fix(text, f"Indent with spaces, not tabs. {_QUOTE_IT}")
    return InputError(f"{source}{place}: This is not valid YAML: {error.problem}{context}. {fix}")


def _line_of(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _TreeBuilder:
    def __init__(self, text: str, source: str) -> None:
        self._next_event: Any = yaml.CBaseLoader(text).get_event
        self._source = source
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0
        self._size_from_aliases = 0

    def document(self) -> Any:
        self._next_event()  # the start of the stream
        document = None
        while type(self._next_event()) is yaml.DocumentStartEvent:
            event = self._next_event()
            value = self._value(event, 0)
            if document is None:
                document = value
            elif value is not None:
                raise self._error(event, "A second document starts here. Remove the --- above it.")
            self._next_event()  # the end of the document
        return document

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._aliased(event)
        if event.tag is not None and event.tag not in _CORE_TAGS:
            raise self._error(event, f"The tag {excerpt(event.tag)} is not supported. {_QUOTE_IT}")
        size_before = self._size
        self._size += limits.ALIAS_CHARS_PER_VALUE
        value: Any
        if kind is yaml.ScalarEvent:
            value = event.value
            self._size += len(value)
            if not event.style and event.tag not in _TEXT_TAGS:
                if value in _NULLS:
                    value = None
                elif spells_a_value(value):
                    value = Unquoted(value)
        elif depth >= _MAX_DEPTH:
            raise self._error(event, TOO_DEEP)
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(event, depth + 1)
        else:
            value = []
            while type(item := self._next_event()) is not yaml.SequenceEndEvent:
                value.append(self._value(item, depth + 1))
        if event.anchor is not None:
            self._anchors[event.anchor] = (value, self._size - size_before)
        return value

    def _mapping(self, start: Any, depth: int) -> LocatedMapping:
        mapping = LocatedMapping()
        mapping.line = _line_of(start)
        lines: dict[str, int] = {}
        mapping.key_lines = lines
        while type(event := self._next_event()) is not yaml.MappingEndEvent:
            if type(event) is not yaml.ScalarEvent:
                raise self._error(event, f"A key must be plain text. {_QUOTE_IT}")
            key, line = event.value, _line_of(event)
            self._size += len(key)
            value = self._value(self._next_event(), depth)
            if key == "<<" and not event.style:
                self._merge(mapping, value, event)
                continue
            if key in lines:
                raise self._error(
                    event, f"The key {excerpt(key)} is also on line {lines[key]}. Remove one."
                )
            mapping[key] = value
            lines[key] = line
        return mapping

    def _merge(self, mapping: LocatedMapping, merged: Any, event: Any) -> None:
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self._error(event, "<< merges mappings. Give it an alias of one.")
            for key, value in other.items():
                mapping.setdefault(key, value)

    def _aliased(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise self._error(
                event, f"This alias names no anchor that is complete above it. {_QUOTE_IT}"
            )
        value, size = self._anchors[event.anchor]
        self._size += size
        self._size_from_aliases += size
        if self._size_from_aliases > limits.MAX_ALIAS_CHARS:
            raise self._error(
                event,
                f"Aliases expand past the limit of {limits.MAX_ALIAS_CHARS:,} characters. "
                "Use fewer aliases within aliases.",
            )
        return value

    def _error(self, event: Any, message: str) -> InputError:
        return InputError(f"{self._source}, line {_line_of(event)}: {message}")
