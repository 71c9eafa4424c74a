"""Checking the figures that a bundle states against those that its samples give."""

import json
from collections.abc import Iterable

from pydantic import ValidationError

from calibrant.domain.phrases import counted
from calibrant.domain.progress import Listener, Progress
from calibrant.domain.record import Record
from calibrant.domain.trust import Attestation
from calibrant.features.trust.bundles import (
    first_fault,
    lines_of,
    whole_document,
)
from calibrant.features.trust.recount import Recount, Sample, ScorerFigures
from calibrant.features.trust.samples import HEADLINE_METRIC, metric_name

_TOLERANCE = 1e-6


class Figures:
    """It must be given the samples before the results file."""

    def __init__(self, attestation: Attestation, listener: Listener) -> None:
        self._attestation, self._listener = attestation, listener
        self._by_scorer: list[ScorerFigures] | None = None

    def problems_in(self, name: str, chunks: Iterable[bytes]) -> list[str]:
        problems = []
        if name == self._attestation.samples_file:
            problems += self._sample_problems(chunks)
        if name == self._attestation.results_file:
            problems += self._result_problems(chunks)
        return problems

    def forget(self) -> None:
        """Samples that were changed say nothing about the results file."""
        self._by_scorer = None

    def _sample_problems(self, chunks: Iterable[bytes]) -> list[str]:
        attestation = self._attestation
        recount = Recount(attestation.scorers)
        progress = Progress("Checking samples", attestation.headline.result_count)
        with self._listener.watch([progress]):
            for number, line in enumerate(lines_of(chunks)):
                where = f"Line {number + 1:,} of the samples"
                try:
                    sample = Sample.model_validate_json(line)
                except ValidationError as error:
                    return [f"{where} is no sample: {first_fault(error)}."]
                if sample.doc_id != number // max(attestation.repeats, 1):
                    return [f"{where} is out of order: a test is missing, or is there twice."]
                if not recount.add(sample):
                    return [f"{where} has a score that is not the weighted mean of its scorers'."]
                progress.done += 1

        found, self._by_scorer = recount.headline(), recount.by_scorer()
        problems = _differences("The manifest gives the", attestation.headline, found)
        if found.result_count != attestation.test_count * attestation.repeats:
            problems.append(
                f"The manifest tells of {counted(attestation.test_count, 'test')}, "
                f"but there are {counted(found.result_count, 'sample')}."
            )
        return problems

    def _result_problems(self, chunks: Iterable[bytes]) -> list[str]:
        name = repr(self._attestation.results_file)
        try:
            document = json.loads(whole_document(chunks))
            [means] = document["results"].values()
            if not _agree(means[f"{HEADLINE_METRIC},none"], self._attestation.headline.score):
                return [f"{name} does not give the manifest's score."]
            if self._by_scorer is None:
                return []
            problems = []
            for found, given in zip(
                self._by_scorer, document["calibrant"]["byScorer"], strict=True
            ):
                opening = f"{name} gives, for {found.key!r}, the"
                claimed = ScorerFigures.model_validate(given)
                # The mean stands twice: there, and where lm-evaluation-harness's readers look.
                if _agree(claimed.score, found.score):
                    mean = means[f"{metric_name(found.key)},none"]
                    claimed = claimed.model_copy(update={"score": mean})
                problems += _differences(opening, claimed, found)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
            return [f"{name} does not give the manifest's score, and that of each scorer."]
        return problems


def _differences(opening: str, claimed: Record, found: Record) -> list[str]:
    return [
        f"{opening} {name.replace('_', ' ')} as {getattr(claimed, name)}, "
        f"but the samples give {value}."
        for name, value in found
        if not _agree(getattr(claimed, name), value)
    ]


def _agree(one: object, other: object) -> bool:
    if isinstance(one, tuple) and isinstance(other, tuple):
        return all(map(_agree, one, other))
    if isinstance(one, int | float) and isinstance(other, float):
        return abs(one - other) <= _TOLERANCE
    return one == other
