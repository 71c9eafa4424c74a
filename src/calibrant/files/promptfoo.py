"""promptfoo's tests, turned into rows with plain columns.

An assertion that states the right answer becomes a reference. The others are kept as metadata
and reported. Code is never run, and `file://` never followed.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from calibrant.files.columns import column_key
from calibrant.files.remarks import Remarks, excerpt
from calibrant.files.row import Row
from calibrant.files.values import as_data, as_text, is_blank

_ONE_REFERENCE = frozenset(
    [
        "equals",
        "contains",
        "icontains",
        "starts-with",
        "similar",
        "similar:cosine",
        "similar:dot",
        "similar:euclidean",
        "factuality",
        "model-graded-factuality",
        "levenshtein",
        "rouge-l",
        "rouge-n",
        "rouge-s",
        "bleu",
        "gleu",
        "meteor",
    ]
)
_ANY_REFERENCE = frozenset(["contains-any", "icontains-any"])
_CODE = frozenset(["javascript", "fn", "eval", "python", "ruby", "file", "webhook"])
_SCORER_FOR = {
    **dict.fromkeys(["llm-rubric", "grade", "g-eval", "model-graded-closedqa"], "llm-rubric"),
    **dict.fromkeys(["contains-all", "icontains-all"], "keyword-inclusion"),
    **dict.fromkeys(["is-json", "contains-json"], "json-schema"),
    "regex": "regex",
    "answer-relevance": "llm-relevance",
    "context-faithfulness": "llm-faithfulness",
    "context-recall": "llm-context-recall",
}
_OTHER_TYPES = frozenset(
    [
        "agent-rubric",
        "assert-set",
        "classifier",
        "contains-html",
        "contains-sql",
        "contains-xml",
        "context-relevance",
        "conversation-relevance",
        "cost",
        "finish-reason",
        "guardrails",
        "is-html",
        "is-refusal",
        "is-sql",
        "is-valid-function-call",
        "is-valid-openai-function-call",
        "is-valid-openai-tools-call",
        "is-xml",
        "latency",
        "max-score",
        "moderation",
        "perplexity",
        "perplexity-score",
        "pi",
        "search-rubric",
        "select-best",
        "skill-used",
        "tool-call-f1",
        "trace-error-spans",
        "trace-span-count",
        "trace-span-duration",
        "trajectory",
        "word-count",
    ]
)
_TYPES = _ONE_REFERENCE | _ANY_REFERENCE | _CODE | _OTHER_TYPES | _SCORER_FOR.keys()
# Without a colon, these are more likely the expected word than an assertion.
_PLAIN_WORDS = frozenset(kind for kind in _TYPES if "-" not in kind)
_assertion = re.compile(
    r"(not-)?(similar:(?:cosine|dot|euclidean)(?=[(:])|[a-z0-9-]+)(?:\([0-9.]+\))?(?::(.*))?",
    re.DOTALL,
).fullmatch
_is_expected = re.compile(r"__expected[0-9]*", re.IGNORECASE).fullmatch
_OWN_COLUMNS = re.compile(
    r"__(expected[0-9]*|metadata:.+|description|provider_?output|metric|threshold|prefix|suffix"
    r"|config:.+)",
    re.IGNORECASE,
)


class PlainTest(NamedTuple):
    values: dict[str, Any]
    variables: list[str]
    """Which of the values the prompt was filled from."""
    references: list[str]
    metadata: dict[str, Any]
    expect_refusal: bool


def is_own_column(name: str) -> bool:
    return _OWN_COLUMNS.fullmatch(name.strip()) is not None


def is_promptfoo(names: Iterable[str], *, flat: bool) -> bool:
    return any(is_own_column(name) or (not flat and name in ("vars", "assert")) for name in names)


def to_plain_test(row: Row, remarks: Remarks) -> PlainTest:
    values: dict[str, Any] = {}
    metadata: dict[str, Any] = {}
    assertions: list[Any] = []
    for name, value in row.values.items():
        if name == "assert" and not row.flat:
            assertions += value if isinstance(value, list) else [value] if value else []
        elif not is_own_column(name) or column_key(name) == "provideroutput":
            values[name] = value
        elif is_blank(value):
            continue
        elif _is_expected(name):
            assertions.append(_parse_assertion(as_text(value).strip()))
        elif name.lower().startswith("__metadata:"):
            key = name.partition(":")[2]
            is_list = key.endswith("[]")
            metadata[key.removesuffix("[]")] = _split(as_text(value)) if is_list else as_data(value)
        else:
            metadata[name.removeprefix("__")] = as_data(value)
            if column_key(name) in ("prefix", "suffix", "threshold"):
                remarks.notice(f"{excerpt(name)} is kept as metadata, and has no effect.")
    variables = list(values)
    if not row.flat and "vars" in values:
        given = values.pop("vars") or {}
        if not isinstance(given, Mapping):
            raise ValueError("`vars` names a file, which is not followed. Write the values here.")
        variables = list(given)
        values |= given
    if any(isinstance(values[name], str) and values[name][:7] == "file://" for name in variables):
        remarks.notice("A file:// value is not followed; it is taken as text.", row.place)
    if "tags" in metadata:
        values.setdefault("tags", metadata["tags"])

    references: list[str] = []
    expect_refusal = False
    for assertion in assertions:
        if not isinstance(assertion, Mapping):
            assertion = _parse_assertion(as_text(assertion))
        if assertion.get("type") == "is-refusal":
            expect_refusal = True
        elif stated := _references_in(assertion):
            if references:
                remarks.notice(
                    "Several assertions became references, of which any one will do.", row.place
                )
            references += stated
        else:
            remarks.notice(_why_skipped(assertion), row.place)
            metadata.setdefault("skippedAssertions", []).append(as_data(assertion))
    return PlainTest(values, variables, references, metadata, expect_refusal)


def _parse_assertion(cell: str) -> dict[str, Any]:
    found = _assertion(cell)
    if not found or found[2] not in _TYPES or cell in _PLAIN_WORDS:
        return {"type": "equals", "value": cell}
    kind, value = (found[1] or "") + found[2], (found[3] or "").strip()
    if kind == "file":
        return {"type": kind, "value": cell}
    return {"type": kind, "value": _split(value) if kind in _ANY_REFERENCE else value}


def _split(cell: str) -> list[str]:
    """A list joined by commas, in which a comma of the text is written `\\,`."""
    return [
        item for part in re.split(r"(?<!\\),", cell) if (item := part.replace("\\,", ",").strip())
    ]


def _references_in(assertion: Mapping[str, Any]) -> list[str]:
    kind, value = as_text(assertion.get("type")), assertion.get("value")
    if kind not in _ONE_REFERENCE | _ANY_REFERENCE or "transform" in assertion:
        return []
    several = isinstance(value, list) and kind != "equals"
    texts = [
        as_text(item) for item in (value if several and value else [value]) if not is_blank(item)
    ]
    if any(text.startswith(("file://", "package:")) or "{{" in text for text in texts):
        return []
    return texts


def _why_skipped(assertion: Mapping[str, Any]) -> str:
    kind = as_text(assertion.get("type"))
    skipped = f"The assertion {excerpt(kind)} is skipped"
    if kind.removeprefix("not-") in _CODE or "file://" in as_text(assertion.get("value")):
        return f"{skipped}: code and files that a test names are never run or read."
    if kind in _SCORER_FOR:
        return f"{skipped}. To check the same, add the scorer {_SCORER_FOR[kind]} to the suite."
    return f"{skipped}, since it does not state the answer as plain text."
