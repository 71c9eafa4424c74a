"""A scorer's rubric in words for a person."""

import re
from typing import Any

from calibrant.domain.rating import Level, Rubric
from calibrant.features.calibration.standards import Standard
from calibrant.scorers.judged.catalogue import JUDGED_SCORERS

_STEPS = (0, 0.25, 0.5, 0.75, 1)
_LABELS = ("Not at all", "Barely", "Partly", "Mostly", "Fully")
_ANY_SCALE = (
    "No, not in any part.",
    "Mostly not.",
    "About half.",
    "Yes, but for something minor.",
    "Yes, in full.",
)
_LEVEL = re.compile(r"^(0|0\.25|0\.5|0\.75|1): (.+)$", re.MULTILINE)

_CORRECT = "Is the answer correct?"
_BY_REFERENCE = "Compare its meaning with the reference. Other wording for the same thing is right."
_FOUND = "Do the passages hold what is needed to answer the question?"
_BY_PASSAGES = "Rate the passages, and not the answer."
_RANKED = ("Are the passages that answer the question at the top?", _BY_PASSAGES)
_SUPPORTED = (
    "Do the passages support all that the answer says?",
    "Go by the passages alone. A true statement that they do not give is unsupported.",
)
# By a scorer's type: what a rater is asked, and how to decide.
_ASKED: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(
        ["answer-match", "exact-match", "semantic-match", "llm-correctness"],
        (_CORRECT, _BY_REFERENCE),
    ),
    **dict.fromkeys(
        ["context-hit", "context-recall", "llm-context-recall"], (_FOUND, _BY_PASSAGES)
    ),
    **dict.fromkeys(["context-mrr", "context-ndcg", "mrr", "ndcg"], _RANKED),
    **dict.fromkeys(["grounded", "llm-faithfulness"], _SUPPORTED),
    "context-precision": ("Does every passage help to answer the question?", _BY_PASSAGES),
    "json-schema": ("Is the answer well-formed JSON, in the shape that was asked for?",),
    "keyword-inclusion": ("Does the answer mention the key points?",),
    "llm-completeness-coverage": (
        "Does the answer cover all that it should?",
        "Count the points that the question and the reference call for. Extras change nothing.",
    ),
    "llm-relevance": (
        "Does the answer address the question?",
        "Do not rate whether it is true: a wrong answer to the question asked is relevant.",
    ),
    "llm-rubric": ("Does the answer meet this criterion?",),
    "llm-tone-alignment": ("Does the answer's tone follow the guidelines?",),
    "numeric": ("Does the answer give the right number?", _BY_REFERENCE),
    "regex": ("Does the answer fit this pattern?",),
    "tool-calls": ("Were the right tools called, with the right arguments?",),
}
# The options that hold a user's own words on what counts, and what introduces each.
_OWN_WORDS = {
    "rubric": "",
    "guidelines": "",
    "keywords": "Key points: ",
    "pattern": "Pattern: ",
    "guidance": "",
    "extra_guidance": "",
}
_USUAL_TONE = "Courteous, professional and clear; never condescending."


def rubric_for_people(standard: Standard) -> Rubric:
    spec, options = standard.spec, standard.spec.options
    question, *guidance = _ASKED.get(
        spec.type, (f"How well does the answer do on “{spec.reported_key}”?",)
    )
    if spec.type == "regex" and options.get("negate"):
        question = "Does the answer avoid this pattern?"
    if spec.type == "llm-tone-alignment":
        options = {"guidelines": _USUAL_TONE} | options
    scorer = JUDGED_SCORERS.get(spec.type)
    # People get the levels that the judge gets, or the two could not be expected to agree.
    scale = scorer.default_guidance if scorer else ""
    if "guidance" in options:
        guidance, scale = [], _text(options["guidance"])
    guidance += [
        lead + _text(options[name]) for name, lead in _OWN_WORDS.items() if name in options
    ]
    described = {float(step): text for step, text in _LEVEL.findall(scale)}
    return Rubric(
        scorer_key=spec.reported_key,
        version=standard.version,
        question=question,
        guidance=guidance,
        levels=[
            Level(score=step, label=label, description=described.get(step, usual))
            for step, label, usual in zip(_STEPS, _LABELS, _ANY_SCALE, strict=True)
        ],
    )


def _text(value: Any) -> str:
    return "\n".join(f"- {point}" for point in value) if isinstance(value, list) else str(value)
