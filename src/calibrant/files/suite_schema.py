"""The JSON Schema by which editors complete and check a suite file."""

from typing import Any

from calibrant.domain.suite import SuiteSpec
from calibrant.files.columns import FIELDS

_TEXT = {"type": ["string", "number", "boolean"]}
_TEXTS = {"type": ["array", "string", "number", "boolean"], "items": _TEXT}

# Written out, since a file may say more loosely what `Case` holds strictly: a lone reference
# for a list, a number for text, and keys of its own.
_TEST_KEYS: dict[str, tuple[dict[str, Any], str]] = {
    "id": (_TEXT, "Unique in the suite. Left out, it is derived from the question."),
    "question": (
        {"type": ["string", "number", "array", "object"], "items": {"type": "object"}},
        "Text, a conversation of {role, content} messages, or a classifier's features.",
    ),
    "references": ({}, "The right answer, or a list of which any one will do."),
    "doc": (_TEXT, "The document that holds the answer."),
    "span": (
        {"type": "array", "items": {"type": "integer", "minimum": 0}, "minItems": 2, "maxItems": 2},
        "Where in that document: [start, end) in code points.",
    ),
    "contextIds": (_TEXTS, "Ids of the contexts that retrieval should find."),
    "passages": (_TEXTS, "Quoted source text that retrieval should find."),
    "toolCalls": (
        {
            "type": "array",
            "items": {
                "type": ["string", "object"],
                "properties": {"name": {"type": "string"}, "arguments": {"type": "object"}},
            },
        },
        "The calls that the system should make; an empty list expects none.",
    ),
    "expectRefusal": ({"type": "boolean"}, "The right answer is to refuse."),
    "group": (_TEXT, "Tests of one group count as one cluster in an interval."),
    "tags": (_TEXTS, "Scores are also reported by tag. A `critical` test must pass any gate."),
    "metadata": ({"type": "object"}, "Anything else. Unknown keys of a test go here too."),
}
TEST_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        key: shape | {"description": description}
        for key, (shape, description) in _TEST_KEYS.items()
    },
}


def suite_json_schema() -> dict[str, Any]:
    schema = SuiteSpec.model_json_schema()
    properties = schema["properties"]
    # A model and a scorer may each be given by name alone.
    for holder, key in (
        (properties["models"], "additionalProperties"),
        (properties["scorers"], "items"),
    ):
        holder[key] = {"anyOf": [{"type": "string"}, holder[key]]}
    parameter = schema["$defs"]["Parameter"]
    schema["$defs"]["Parameter"] = {"anyOf": [_TEXT, parameter]}
    properties["name"]["description"] = "By default, the file's name."
    properties["tests"] = {
        "description": "A file of tests, relative to this one, or the tests themselves.",
        "anyOf": [{"type": "string"}, {"type": "array", "items": {"$ref": "#/$defs/Test"}}],
    }
    properties["columns"] = {
        "description": "For a field, the column of the tests file that holds it.",
        "type": "object",
        "properties": {field: {"type": "string"} for field in FIELDS},
        "additionalProperties": {"type": "string"},
    }
    properties["$schema"] = {"type": "string"}
    schema["$defs"]["Test"] = TEST_SCHEMA
    del schema["required"], schema["$defs"]["ModelSpec"]["required"]
    schema["$defs"]["ModelSpec"]["anyOf"] = [{"required": ["model"]}, {"required": ["jury"]}]
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "Calibrant suite",
    }
