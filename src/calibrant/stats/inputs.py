"""Turns what a caller passed, NumPy arrays included, into plain lists, or says what is wrong."""

from collections.abc import Hashable, Iterable, Mapping, Sized
from math import isfinite, nan
from typing import SupportsFloat, TypeVar

from calibrant.errors import InputError

T = TypeVar("T")
Numbers = Iterable[SupportsFloat]
Labels = Iterable[Hashable]

ROUNDING = 1e-9
"""Scores closer than this differ only by floating-point rounding."""


class SampleError(InputError, ValueError):
    """Also a ValueError, which is what callers of numerical code expect to catch."""


def read_numbers(values: Numbers, name: str) -> list[float]:
    numbers = []
    for index, value in enumerate(_listed(values, name)):
        try:
            number = nan if isinstance(value, str | bytes) else float(value)
        except (TypeError, ValueError, OverflowError):
            number = nan
        if not isfinite(number):
            raise SampleError(
                f"{name}[{index}] is {value!r:.60}, not a finite number. Leave out missing scores.",
                field=name,
            )
        numbers.append(number)
    return numbers


def read_scores(values: Numbers, name: str) -> list[float]:
    scores = read_numbers(values, name)
    if not scores:
        raise SampleError(f"{name} is empty. Give at least one score.", field=name)
    if min(scores) < 0 or max(scores) > 1:
        for index, score in enumerate(scores):
            if not -ROUNDING <= score <= 1 + ROUNDING:
                raise SampleError(
                    f"{name}[{index}] is {score:g}, but scores run from 0 to 1. "
                    "Rescale them first: a rating from 1 to 5 becomes (rating - 1) / 4.",
                    field=name,
                )
            scores[index] = min(max(score, 0.0), 1.0)
    return scores


def read_labels(groups: Labels | None, name: str, scores: Sized, of: str) -> list[Hashable]:
    """One label for each of `scores`; None stands for a score that belongs to no group."""
    if groups is None:
        return [None] * len(scores)
    labels = _listed(groups, name)
    check_lengths(labels, name, scores, of)
    for index, label in enumerate(labels):
        if type(label).__hash__ is None or label != label:
            raise SampleError(
                f"{name}[{index}] is {label!r:.60}, which cannot name a group. "
                "Use a text or a number, or None for a score that stands alone.",
                field=name,
            )
    return labels


def check_lengths(values: Sized, name: str, others: Sized, other_name: str) -> None:
    if len(values) != len(others):
        raise SampleError(
            f"{name} has {len(values)} values but {other_name} has {len(others)}. "
            "Give one for each, in the same order.",
            field=name,
        )


def _listed(values: Iterable[T], name: str) -> list[T]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise SampleError(
            f"{name} must be a list or an array, not {type(values).__name__}.", field=name
        )
    return list(values)
