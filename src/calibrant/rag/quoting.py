"""Answering with no model: the sentences of the contexts that best fit the question."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from calibrant.rag.bm25 import Bm25
from calibrant.rag.prose import is_heading, prose_spans
from calibrant.rag.query import Query
from calibrant.rag.terms import Analyser

_MOST_SENTENCES = 2
_MOST_CHARS = 600
_RANK_DISCOUNT = 0.75
"""What a sentence keeps of its score for each context that retrieval put before its own."""
_RUNNER_UP_SHARE = 0.6
"""How near the best sentence's score a second must come."""
_QUESTION_MARKS = ("?", "？")


class _Sentence(NamedTuple):
    context: int
    start: int
    end: int
    text: str
    lead_in: str
    """The heading or question just before it, which it may answer without repeating."""


def quote(query: Query, contexts: Sequence[str], analyser: Analyser) -> str:
    """One or two sentences, verbatim. `contexts` are best first, and there is at least one."""
    sentences = _sentences(contexts)
    if not sentences:
        return contexts[0][:_MOST_CHARS]
    bm25 = Bm25([analyser.chunks([f"{s.lead_in}\n{s.text}" for s in sentences])], analyser)
    scores = next((each for each in map(bm25.scores, query.parts) if each.any()), None)
    if scores is None:
        return sentences[0].text
    scores = scores * _RANK_DISCOUNT ** np.array([each.context for each in sentences])
    first, *others = np.argsort(-scores, kind="stable")[:_MOST_SENTENCES].tolist()
    chosen = [sentences[first]]
    for at in others:
        fits = len(sentences[at].text) + sum(len(each.text) for each in chosen) <= _MOST_CHARS
        if fits and scores[at] >= _RUNNER_UP_SHARE * scores[first]:
            chosen.append(sentences[at])
    return _joined(sorted(chosen), contexts)


def _sentences(contexts: Sequence[str]) -> list[_Sentence]:
    """Each once, though chunks overlap. A heading or a question is no answer."""
    sentences: dict[str, _Sentence] = {}
    for number, context in enumerate(contexts):
        lead_in = ""
        for start, end in prose_spans(context):
            text = context[start:end]
            if is_heading(text) or text.rstrip("*_").endswith(_QUESTION_MARKS):
                lead_in = text
            elif any(map(str.isalnum, text)):
                sentences.setdefault(text, _Sentence(number, start, end, text, lead_in))
                lead_in = ""
    return list(sentences.values())


def _joined(sentences: list[_Sentence], contexts: Sequence[str]) -> str:
    """Neighbours keep the space between them; others get a line each."""
    first, last = sentences[0], sentences[-1]
    context = contexts[first.context]
    if first.context == last.context and not context[first.end : last.start].strip():
        return context[first.start : last.end]
    return "\n".join(each.text for each in sentences)
