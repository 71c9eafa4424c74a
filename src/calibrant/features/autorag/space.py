"""The settings that a search may try: a few values for each of some dimensions."""

import itertools
import math
import random
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from calibrant.domain.parameter import Parameter
from calibrant.domain.record import digest
from calibrant.domain.system import HttpSpec, PythonSpec, RagSpec
from calibrant.errors import InputError, choices_hint
from calibrant.features.autorag.records import Settings
from calibrant.features.tuning.changing import changed_spec

Item = TypeVar("Item")
Point = dict[str, int]
"""For each dimension, the position of a value."""

RAG_SETTINGS = ("k", "chunk_size", "chunk_overlap", "retrieval", "embedding", "rerank_threshold")

# These two stand for `k` and `chunk_overlap`, whose useful values depend on the chunk size.
_FILL, _OVERLAP = "share of the limit", "share that overlaps"
_FILLS = [0.25, 0.5, 1.0]
_OVERLAPS = [0.0, 0.2, 0.4]
_CHUNKS_IN_THE_LIMIT = (1, 2, 3, 4, 5, 6, 8, 10, 13)
_USUAL_CHUNKS = range(150, 4001)
_MOST_CONTEXTS = 100
_RERANK_THRESHOLDS = [0.0, 0.01, 0.05, 0.2, 0.5]
_VALUES_IN_A_RANGE = 21
_MOST_STEPS = 200
_MOST_LISTED = 5_000


class Space:
    def __init__(
        self,
        spec: RagSpec | PythonSpec | HttpSpec,
        limit: int | None,
        vary: Mapping[str, Sequence[Any]],
    ) -> None:
        self._spec = spec
        self._limit = limit
        known = RAG_SETTINGS if isinstance(spec, RagSpec) else spec.parameters
        for name, values in vary.items():
            if name not in known or not values:
                problem = f"is no setting of this system. {choices_hint(name, known)}"
                raise InputError(
                    f"vary: {name!r} {'needs a value.' if name in known else problem}", field="vary"
                )
        given = {name: _in_order(values) for name, values in vary.items()}
        if isinstance(spec, RagSpec):
            self.dimensions = _rag_dimensions(spec, limit or spec.k * spec.chunk_size, given)
        else:
            declared = {name: values_of(each) for name, each in spec.parameters.items()}
            self.dimensions = {n: each for n, each in declared.items() if len(each) > 1} | given

    @property
    def own_settings(self) -> Settings:
        spec = self._spec
        if not isinstance(spec, RagSpec):
            return {name: spec.values[name] for name in self.dimensions}
        return self._spelled(spec)

    def is_within_limit(self, settings: Settings) -> bool:
        """As far as the settings tell: a user's own system need not have these two."""
        values = settings if isinstance(self._spec, RagSpec) else self._spec.values | settings
        k, size = values.get("k"), values.get("chunk_size")
        if self._limit and isinstance(k, int) and isinstance(size, int):
            return k * size <= self._limit
        return True

    def settings_at(self, point: Point) -> Settings | None:
        """None where the values do not go together, or pass the limit."""
        values = {name: self.dimensions[name][at] for name, at in point.items()}
        if isinstance(self._spec, RagSpec):
            try:
                values = self._rag_settings(values)
            except InputError:
                return None
        return values if self.is_within_limit(values) else None

    def points(self, seed: int, sizes: Mapping[str, int] | None = None) -> list[Point]:
        """One for each different setting, or a sample if they are very many.

        `sizes` thins each dimension to that many of its values.
        """
        axes = [
            spread(range(len(values)), sizes[name] if sizes else len(values))
            for name, values in self.dimensions.items()
        ]
        combinations: Any = itertools.product(*axes)
        if math.prod(map(len, axes)) > _MOST_LISTED:
            choose = random.Random(seed).choice
            combinations = (map(choose, axes) for _ in range(_MOST_LISTED))
        points = (dict(zip(self.dimensions, each, strict=True)) for each in combinations)
        different = {digest(self.settings_at(point)): point for point in points}
        unwanted = (digest(None), digest(self.own_settings))
        return [point for key, point in different.items() if key not in unwanted]

    def openings(self) -> list[Point]:
        """Where to look first: chunks of each size that fill the limit, then the cheaper end."""
        if _FILL not in self.dimensions:
            return []
        sizes = range(len(self.dimensions["chunk_size"]))
        middle_first = sorted(spread(sizes, 8), key=lambda at: (at % 2, abs(at - len(sizes) // 3)))
        own = self.own_settings
        usual = {
            name: values.index(own[name]) if own.get(name) in values else len(values) // 2
            for name, values in self.dimensions.items()
        }
        full = [usual | {"chunk_size": at, _FILL: len(_FILLS) - 1} for at in middle_first]
        partial = [
            usual | {"chunk_size": len(sizes) // 3, _FILL: at} for at in range(len(_FILLS) - 1)
        ]
        return full + partial

    def check_values(self) -> None:
        """A value that can never be tried is a mistake, and must not pass for one that lost."""
        if not isinstance(self._spec, RagSpec):
            for name, values in self.dimensions.items():
                for value in values:
                    changed_spec(self._spec, {name: value}, source="vary")
            return
        roomy = {"chunk_size": 1_000_000, "chunk_overlap": 0, "retrieval": "hybrid"}
        for name in set(RAG_SETTINGS).intersection(self.dimensions):
            for value in self.dimensions[name]:
                unused = {"embedding": None} if name == "retrieval" else {}
                changed_spec(self._spec, roomy | unused | {name: value}, source="vary")

    def _rag_settings(self, values: dict[str, Any]) -> Settings:
        size = values["chunk_size"]
        if _FILL in values:
            fitting = int(values.pop(_FILL) * (self._limit or 0)) // size
            values["k"] = min(max(fitting, 1), _MOST_CONTEXTS)
        if _OVERLAP in values:
            values["chunk_overlap"] = int(values.pop(_OVERLAP) * size)
        if values["retrieval"] == "bm25":
            values["embedding"] = None
        return self._spelled(changed_spec(self._spec, values))

    def _spelled(self, spec: Any) -> Settings:
        settings = {
            "k": spec.k,
            "chunk_size": spec.chunk_size,
            "chunk_overlap": spec.overlap,
            "retrieval": spec.retrieval,
        }
        if spec.embedding or getattr(self._spec, "embedding", None):
            settings["embedding"] = spec.embedding
        if spec.reranker:
            settings["rerank_threshold"] = spec.rerank_threshold or 0.0
        return settings


def values_of(parameter: Parameter) -> list[Any]:
    low, high, step = parameter.min, parameter.max, parameter.step
    if low is None or high is None:
        return _in_order([parameter.value, *parameter.choices])
    is_whole = all(isinstance(each, int) for each in (low, high, step or 1, parameter.value))
    count = _MOST_STEPS if step else _VALUES_IN_A_RANGE
    step = step or (1 if is_whole else (high - low) / (count - 1))
    steps = spread(range(min(int((high - low) / step + 1e-9), 2**62) + 1), count)
    values = (low + at * step for at in steps)
    return _in_order([parameter.value, *(v if is_whole else float(f"{v:.10g}") for v in values)])


def is_ordered(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` of them, evenly spaced, the last among them."""
    if len(items) <= count:
        return list(items)
    last = len(items) - 1
    return [items[last - at * last // max(count - 1, 1)] for at in reversed(range(count))]


def _in_order(values: Sequence[Any]) -> list[Any]:
    different = list(dict.fromkeys(values))
    return sorted(different) if is_ordered(different) else different


def _rag_dimensions(spec: RagSpec, limit: int, given: dict[str, list[Any]]) -> dict[str, list[Any]]:
    counts = given["k"] if "k" in given and is_ordered(given["k"]) else _CHUNKS_IN_THE_LIMIT
    fitting = [int(limit // max(count, 1)) for count in counts]
    sizes = [min(size, _USUAL_CHUNKS[-1]) for size in fitting if size >= _USUAL_CHUNKS[0]]
    if limit > 3 * _USUAL_CHUNKS[-1]:  # Small chunks deserve a try, however generous the limit.
        sizes += [500, 1000]
    embeds = spec.retrieval != "bm25" or "embedding" in given
    dimensions: dict[str, list[Any]] = {
        "chunk_size": _in_order(sizes or [max(fitting)]),
        "retrieval": ["bm25", "hybrid", "dense"] if embeds else ["bm25"],
    }
    if "chunk_overlap" not in given:
        dimensions[_OVERLAP] = _OVERLAPS
    if "k" not in given:
        dimensions[_FILL] = _FILLS
    if spec.reranker:
        dimensions["rerank_threshold"] = _in_order(
            [*_RERANK_THRESHOLDS, spec.rerank_threshold or 0]
        )
    return dimensions | given
