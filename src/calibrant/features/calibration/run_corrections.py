"""Stored runs' scores, and their differences, as people would give them."""

from collections.abc import Iterable, Mapping
from math import isnan
from statistics import fmean
from typing import NamedTuple

from calibrant.domain.calibration import Item
from calibrant.domain.rating import CorrectedComparison, Correction
from calibrant.features.calibration.answers import Answers, answers_of
from calibrant.features.calibration.correction import corrected_score
from calibrant.features.calibration.sampling import FEWEST_IN_A_SAMPLE, drawn_lots, random_share
from calibrant.features.calibration.stacks import Stack, rated_stacks
from calibrant.store.runs import StoredRun
from calibrant.store.workspaces import Workspace

_RAW, _PEOPLE = "raw", "people"


class _Point(NamedTuple):
    raw: float
    cluster: str | None


class _Sample(NamedTuple):
    """Raw scores of all answers, and people's of those drawn. Both are by lot."""

    points: Mapping[str, _Point]
    human: Mapping[str, float]
    drawn: set[str]
    scorer_keys: list[str]

    def correction(self) -> Correction | None:
        items = (
            Item(
                id=lot,
                lot=lot,
                group=cluster,
                judges={_RAW: raw},
                ratings={_PEOPLE: self.human[lot]} if lot in self.human else {},
                drawn=lot in self.drawn,
            )
            for lot, (raw, cluster) in self.points.items()
        )
        found = corrected_score(random_share(items), _RAW) if self.drawn else None
        if found is None:
            return None
        return Correction(
            estimate=found.estimate,
            interval=found.interval,
            scorer_keys=self.scorer_keys,
            rated_count=found.n,
            skipped_count=found.unanswered_count,
            more_ratings_to_halve=found.more_ratings_to_halve,
            halving_needs_more_tests=found.halving_needs_more_tests,
        )


class RunCorrections(NamedTuple):
    overall: Correction | None
    by_scorer: dict[str, Correction]


def corrections_of(workspace: Workspace, stored: StoredRun) -> RunCorrections:
    stacks = rated_stacks(workspace, stored)
    if not stacks:
        return RunCorrections(None, {})
    answers = answers_of(workspace, stored)

    def work_out() -> RunCorrections:
        samples = _samples(answers, stacks)
        by_scorer = {key: found for key, each in samples.items() if (found := each.correction())}
        if len(stored.run.scorers) == 1:
            return RunCorrections(next(iter(by_scorer.values()), None), by_scorer)
        overall = _overall(answers, stored, samples)
        return RunCorrections(overall and overall.correction(), by_scorer)

    grounds = [(stack.topic, stack.marks.ratings, stack.marks.seen_by) for stack in stacks]
    return answers.derived("corrections", grounds, work_out)


def corrected_comparison(
    workspace: Workspace, a: StoredRun, b: StoredRun
) -> CorrectedComparison | None:
    """None unless either run has a corrected score."""
    first, second = _sample_of(workspace, a), _sample_of(workspace, b)
    sides = CorrectedComparison(
        a=corrections_of(workspace, a).overall, b=corrections_of(workspace, b).overall
    )
    if not (sides.a or sides.b):
        return None
    # Corrected for different scorers, the two would differ by a judge's bias.
    if not (first and second and first.scorer_keys == second.scorer_keys):
        return sides
    gaps = _gaps(first, second).correction()
    if gaps is None:
        return sides
    low, high = (2 * bound - 1 for bound in gaps.interval)
    figures = {"difference": 2 * gaps.estimate - 1, "interval": (low, high)}
    return sides.model_copy(update=figures | {"rated_count": gaps.rated_count})


def _sample_of(workspace: Workspace, stored: StoredRun) -> _Sample | None:
    if not (stacks := rated_stacks(workspace, stored)):
        return None
    answers = answers_of(workspace, stored)
    return _overall(answers, stored, _samples(answers, stacks))


def _samples(answers: Answers, stacks: Iterable[Stack]) -> dict[str, _Sample]:
    """For each scorer that has a random sample."""
    samples = {}
    for stack in stacks:
        key, marks = stack.topic.scorer_key, stack.marks
        points = _points(answers.lots, answers.scores[key].values, answers.clusters)
        if drawn := drawn_lots(points, marks.seen_by, marks.ratings):
            human = {
                lot: fmean(marks.ratings[lot].values()) for lot in drawn & marks.ratings.keys()
            }
            samples[key] = _Sample(points, human, drawn, [key])
    return samples


def _overall(answers: Answers, stored: StoredRun, samples: Mapping[str, _Sample]) -> _Sample | None:
    """The weighted score, with people's ratings in the place of each rated scorer's."""
    weights = {info.key: info.weight for info in stored.run.scorers if info.weight}
    rated = {key: sample for key, sample in samples.items() if key in weights}
    if not rated:
        return None
    points = _points(answers.lots, answers.overall, answers.clusters)
    seen, human = set(), {}
    for index, lot in enumerate(answers.lots):
        applying = {key: sample for key, sample in rated.items() if lot in sample.points}
        if lot not in points or any(lot not in sample.drawn for sample in applying.values()):
            continue
        seen.add(lot)
        if all(lot in sample.human for sample in applying.values()):
            scores = {key: answers.scores[key].values[index] for key in weights}
            scores = {key: score for key, score in scores.items() if not isnan(score)}
            scores |= {key: sample.human[lot] for key, sample in applying.items()}
            human[lot] = min(fmean(scores.values(), [weights[key] for key in scores]), 1)
    drawn = drawn_lots(points, seen, human)
    return _Sample(points, {lot: human[lot] for lot in drawn & human.keys()}, drawn, list(rated))


def _gaps(a: _Sample, b: _Sample) -> _Sample:
    """A minus B test by test, moved to run from 0 to 1."""
    points = {
        lot: _Point((point.raw - b.points[lot].raw + 1) / 2, point.cluster)
        for lot, point in a.points.items()
        if lot in b.points
    }
    human = {lot: (a.human[lot] - b.human[lot] + 1) / 2 for lot in a.human.keys() & b.human.keys()}
    is_enough = len(human) >= min(FEWEST_IN_A_SAMPLE, len(points))
    return _Sample(points, human, a.drawn & b.drawn if is_enough else set(), a.scorer_keys)


def _points(
    lots: Iterable[str], scores: Iterable[float], clusters: Iterable[str | None]
) -> dict[str, _Point]:
    rows = zip(lots, scores, clusters, strict=True)
    return {lot: _Point(score, cluster) for lot, score, cluster in rows if not isnan(score)}
