"""A result as a line of lm-evaluation-harness's samples file."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from calibrant.domain.case import question_text
from calibrant.domain.result import Row

Data = dict[str, Any]

HEADLINE_METRIC = "score"
HASHES = ("doc_hash", "prompt_hash", "target_hash")

_OWN_KEYS = {
    *("doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics"),
    *(*HASHES, HEADLINE_METRIC, "calibrant"),
}
# Named one by one, so that nothing new is published unasked. A test's metadata stays at home.
_TEST_FIELDS = {
    *("id", "question", "references", "doc", "span", "context_ids", "passages", "tool_calls"),
    *("expect_refusal", "group", "tags"),
}
_ANSWER_FIELDS = {"contexts", "route", "tool_calls", "truncated"}
_VERDICT_FIELDS = {"status", "score", "reasoning", "claims", "judge", "rubric_version"}
_SCORE_FIELDS: dict[str, Any] = dict.fromkeys(_VERDICT_FIELDS, True) | {
    "members": {"__all__": _VERDICT_FIELDS}
}


def metric_name(scorer_key: str) -> str:
    return f"scorer:{scorer_key}" if scorer_key in _OWN_KEYS else scorer_key


def sample_of(position: int, row: Row, hide: Callable[[Data, Data], list[Data]]) -> Data:
    """What that layout has no place for stands under `calibrant`.

    `hide` is given the test and those details, and gives them back as outsiders may see them.
    """
    _, case, result = row
    test = case.model_dump(mode="json", include=_TEST_FIELDS, exclude_defaults=True)
    prompt, target = question_text(case.question), next(iter(case.references), "")
    answers = [result.answer.text] if result.answer else []
    values = {metric_name(key): score.score for key, score in result.scores.items()}
    values = {HEADLINE_METRIC: result.score, **values}
    details = result.model_dump(include={"repeat", "status", "passed", "refusal", "error"})
    if result.answer:
        details |= result.answer.model_dump(include=_ANSWER_FIELDS, exclude_defaults=True)
    details["cluster"] = case.cluster
    details["scores"] = {
        key: score.model_dump(include=_SCORE_FIELDS) for key, score in result.scores.items()
    }
    test, details = hide(test, details)
    hashed = (json.dumps(test, indent=2, ensure_ascii=False), prompt, target)
    return {
        "doc_id": position,
        "doc": test,
        "target": target,
        "arguments": {"gen_args_0": {"arg_0": prompt, "arg_1": {}}},
        "resps": [answers],
        "filtered_resps": answers,
        "filter": "none",
        "metrics": [name for name, value in values.items() if value is not None],
        **{name: _sha256(text) for name, text in zip(HASHES, hashed, strict=True)},
        **values,
        "calibrant": details,
    }


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
