"""Changing a few of a system's values in a suite file, and nothing else in it."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from calibrant.domain.system import SystemSpec
from calibrant.errors import InputError
from calibrant.files.formats.yaml_writer import one_line_of
from calibrant.files.suite_file import SuiteFormat, parse_suite, read_suite
from calibrant.files.writing import write_whole


class _Splice(NamedTuple):
    start: int
    end: int
    text: str


def write_settings(path: Path, name: str, settings: Mapping[str, Any], wanted: SystemSpec) -> None:
    """`settings` are keys of the system, or its parameters. `wanted` is what they make of it.

    The file is replaced only if it then reads as that, with all else as it was.
    """
    before = read_suite(path).spec
    format: SuiteFormat = "json" if path.suffix.lower() == ".json" else "yaml"
    text = path.read_bytes().decode()
    body = text.removeprefix("\ufeff")
    mark = text[: len(text) - len(body)]
    has_parameters = wanted.type in ("python", "http")
    try:
        edited = _edited(body, format, name, settings, has_parameters=has_parameters)
        after = parse_suite(edited, format, source=str(path), folder=path.parent).spec
    except (InputError, LookupError, yaml.YAMLError):
        after = None
    if after != before.model_copy(update={"systems": before.systems | {name: wanted}}):
        raise InputError(
            f"{path} is unchanged, since the settings of {name!r} cannot be changed there alone: "
            f"it may share them through a YAML alias. Set them by hand: {json.dumps(settings)}"
        )
    write_whole({path: [mark, edited]})


def _edited(
    text: str, format: SuiteFormat, name: str, settings: Mapping[str, Any], *, has_parameters: bool
) -> str:
    # JSON is YAML, but for the tabs that it may be indented with.
    root = yaml.compose(text.replace("\t", " ") if format == "json" else text, yaml.BaseLoader)
    system = _entries(_entries(root)["systems"])[name]
    spell = _as_json if format == "json" else one_line_of
    if has_parameters:
        declared = _entries(_entries(system)["parameters"])
        nodes = {key: _entries(node).get("value", node) for key, node in declared.items()}
        splices = [_over(text, nodes[key], spell(value)) for key, value in settings.items()]
    else:
        nodes = _entries(system)
        splices = [_over(text, nodes[k], spell(v)) for k, v in settings.items() if k in nodes]
        added = [f"{spell(k)}: {spell(v)}" for k, v in settings.items() if k not in nodes]
        splices += _additions(text, system, added)
    for start, end, replacement in sorted(splices, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _entries(node: yaml.Node | None) -> dict[str, Any]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {key.value: value for key, value in pairs}


def _over(text: str, node: yaml.Node, spelled: str) -> _Splice:
    start = node.start_mark.index
    written = text[start : node.end_mark.index].rstrip()  # A block of text ends in line breaks.
    return _Splice(start, start + len(written), spelled if written else f" {spelled}")


def _additions(text: str, mapping: yaml.MappingNode, entries: list[str]) -> Iterator[_Splice]:
    """After the last entry that stands on one line, and laid out like it."""
    key, value = [
        (key, value)
        for key, value in mapping.value
        if key.start_mark.line == value.end_mark.line and isinstance(value, yaml.ScalarNode)
    ][-1]
    at, newline = value.end_mark.index, "\r\n" if "\r\n" in text else "\n"
    margin = text[key.start_mark.index - key.start_mark.column : key.start_mark.index]
    lead = newline + margin if margin.isspace() else " "
    if mapping.flow_style:
        lead = f",{lead}"
    else:
        at += len(text[at:].partition("\n")[0].removesuffix("\r"))
    yield _Splice(at, at, "".join(lead + entry for entry in entries))
