"""Grouping questions that are nearly the same."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import ceil

from calibrant.domain.text import words
from calibrant.features.generation.collection import telling_terms

LEAST_LIKENESS = 0.75
"""The share of two questions' telling words that both have."""

# Common as they are, one of these makes another question.
_DECISIVE = frozenset(["when", "where", "who", "why", "not", "no", "never", "without", "cannot"])


def fold(questions: Sequence[str]) -> list[list[int]]:
    """Groups of positions. Each question joins the first group whose leader it is like."""
    terms = list(map(_terms_of, questions))
    frequency = Counter(term for own in terms for term in own)
    groups: dict[int, list[int]] = {}
    leaders_with: defaultdict[str, list[int]] = defaultdict(list)
    for position, own in enumerate(terms):
        # Two sets that are alike enough must share one of the rarest few terms of each.
        count = len(own) - ceil(LEAST_LIKENESS * len(own)) + 1
        rarest = sorted(own, key=lambda term: (frequency[term], term))[:count]
        rivals = sorted({leader for term in rarest for leader in leaders_with[term]})
        leader = next((each for each in rivals if _are_alike(own, terms[each])), position)
        groups.setdefault(leader, []).append(position)
        if leader == position:
            for term in rarest:
                leaders_with[term].append(position)
    return list(groups.values())


def _terms_of(question: str) -> frozenset[str]:
    spelled = words(re.sub("n['’]t", " not", question))
    if terms := telling_terms(question):
        return terms | _DECISIVE.intersection(spelled)
    return frozenset([" ".join(spelled) or question])


def _are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Another number makes another question, as with two models or two years."""
    if len(one & other) < LEAST_LIKENESS * len(one | other):
        return False
    return not any(term in _DECISIVE or any(map(str.isdigit, term)) for term in one ^ other)
