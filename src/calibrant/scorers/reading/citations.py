"""Telling a citation mark, which states nothing, from a value in brackets, which does."""

import re

_NAMED_SOURCE = re.compile(
    r"""[ ]? [\[(（【] \s? (?:sources?|doc(?:ument)?|context|passage|quelle|来源) (?=[\s:：\d])
        [^\[\]()（）【】]{0,80} [\])）】]""",
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERED = re.compile(r"[ ]?[\[【]\s?\^?(?P<first>\d\d?)(?P<more>(?:[,–-]\s?\d\d?)*+)\^?\s?[\]】]")
# A citation follows a phrase that is whole without it. These words leave one open.
_BEFORE_VALUE = re.compile(
    r"(?:\b(?:is|are|was|were|be|equals?|returns|gives|ist|sind)|[=是为]) ?\Z", re.IGNORECASE
)
_BEFORE_LIST = re.compile(
    r"""(?: \b(?: range|interval|list|array|vector|shape|bounds|values|bereich|intervall
               | in|of|to|from|within|between|and|or ) | [:∈] | 范围 | 区间 ) \ ?\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_REFERS = re.compile(
    r"""\b(?: (?:described|stated|shown|reported|noted|mentioned|given|explained|discussed)\ in
            | according\ to | refer\ to | sources?: | references?: ) \ ?\Z | \]\ and\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_REACH = 16


def without_citations(text: str) -> str:
    return without_numbered_citations(_NAMED_SOURCE.sub("", text))


def without_numbered_citations(text: str) -> str:
    """For a context, in which "(document fees are $5)" may be no citation at all."""
    if "[" not in text and "【" not in text:
        return text
    return _NUMBERED.sub(_unless_value, text)


def _unless_value(found: re.Match[str]) -> str:
    if _is_value(found):
        return found[0]
    return " " if found.string[found.end() : found.end() + 1].isalnum() else ""


def _is_value(found: re.Match[str]) -> bool:
    text, start = found.string, found.start()
    before = max(start - _REACH, 0), start
    if text.startswith("`", found.end()) or _BEFORE_VALUE.search(text, *before):
        return True
    if not found["more"] or _REFERS.search(text, *before):
        return False
    return found["first"] == "0" or _BEFORE_LIST.search(text, *before) is not None
