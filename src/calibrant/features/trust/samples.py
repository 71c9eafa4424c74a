"""A result as a line of lm-evaluation-harness's samples file, and the score of such lines."""

import hashlib
import json
from array import array
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from calibrant.domain.case import question_text
from calibrant.domain.result import Row
from calibrant.domain.trust import Headline, SignedScorer
from calibrant.stats import mean_interval

TOLERANCE = 1e-9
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


def sample_of(position: int, row: Row) -> dict[str, Any]:
    """What that layout has no place for stands under `calibrant`."""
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


class _Verdict(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    status: Literal["scored", "skipped", "failed"]
    score: float | None = Field(ge=0, le=1)


class _Details(BaseModel):
    status: Literal["scored", "unscored", "error"]
    refusal: bool
    cluster: str | None
    scores: dict[str, _Verdict]


class Sample(BaseModel):
    """The part of a line that the score rests on."""

    model_config = ConfigDict(allow_inf_nan=False)

    doc_id: int
    score: float | None
    calibrant: _Details


class Recount:
    """Works the headline out from each scorer's score, taking no total on trust."""

    def __init__(self, scorers: Sequence[SignedScorer]) -> None:
        self._weights = {scorer.key: scorer.weight for scorer in scorers}
        self._counts: Counter[str] = Counter()
        self.test_scores = array("d")
        self._clusters: list[str | None] = []
        self._last_scored: int | None = None
        self._repeats = 0

    def add(self, sample: Sample) -> bool:
        """False if its own score is not the one that its scorers give. Repeats come together."""
        details = sample.calibrant
        score = None if details.status == "error" else self._weighted(details)
        self._counts["refusal"] += details.refusal
        if score is None:
            self._counts["error" if details.status == "error" else "unscored"] += 1
            return sample.score is None
        self._counts["scored"] += 1
        if sample.doc_id != self._last_scored:
            self._last_scored, self._repeats = sample.doc_id, 0
            self.test_scores.append(0)
            self._clusters.append(details.cluster)
        self._repeats += 1
        self.test_scores[-1] += (score - self.test_scores[-1]) / self._repeats
        return sample.score is not None and abs(sample.score - score) <= TOLERANCE

    def headline(self) -> Headline:
        counts = self._counts
        mean = mean_interval(self.test_scores, self._clusters) if self.test_scores else None
        return Headline(
            score=mean.estimate if mean else None,
            interval=(mean.low, mean.high) if mean else None,
            result_count=counts["scored"] + counts["unscored"] + counts["error"],
            scored_count=counts["scored"],
            unscored_count=counts["unscored"],
            error_count=counts["error"],
            refusal_count=counts["refusal"],
        )

    def _weighted(self, details: _Details) -> float | None:
        if any(verdict.status == "failed" for verdict in details.scores.values()):
            return None
        weighed = [
            (self._weights.get(key, 0), verdict.score)
            for key, verdict in details.scores.items()
            if verdict.score is not None
        ]
        weights = sum(weight for weight, _ in weighed)
        total = sum(weight * score for weight, score in weighed)
        return min(total / weights, 1.0) if weights else None


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()
