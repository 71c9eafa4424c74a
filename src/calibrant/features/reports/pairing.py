"""Lines up two runs, test by test."""

from array import array
from collections import Counter, defaultdict
from itertools import compress
from math import isnan, nan
from operator import eq, sub
from typing import TYPE_CHECKING, TypeAlias

from calibrant.features.reports.score_sheet import ScoreSheet
from calibrant.stats.clusters import largest_cluster
from calibrant.stats.paired import Gaps

if TYPE_CHECKING:
    from calibrant.stats.sequential import SequentialGaps

AnyGaps: TypeAlias = "Gaps | SequentialGaps"


class Differences:
    """A minus B, for some of the paired tests."""

    def __init__(self, sample_cluster: int | None = None) -> None:
        """For a sample that stopped on what it showed, give the size of its largest cluster."""
        self._sample_cluster = sample_cluster
        self.values = array("d")
        self.groups: list[str | None] = []

    def add(self, difference: float, group: str | None) -> None:
        self.values.append(difference)
        self.groups.append(group)

    def gaps(self, noise: float = 0) -> "AnyGaps | None":
        if not self.values:
            return None
        if self._sample_cluster is None:
            return Gaps(self.values, self.groups, noise)
        from calibrant.stats.sequential import SequentialGaps

        return SequentialGaps(self.values, self.groups, self._sample_cluster)


class Pairing:
    """The tests with the same id and question in both runs, on the scorers that scored both."""

    def __init__(self, a: ScoreSheet, b: ScoreSheet) -> None:
        self.a, self.b = a, b
        self.ids: list[str] = []
        self.scores_a, self.scores_b = array("d"), array("d")
        sample = next((sheet for sheet in (a, b) if sheet.run.is_sample), None)
        self.is_sample = sample is not None
        largest = largest_cluster(sample.groups) if sample else None
        self.overall = Differences(largest)
        self.by_scorer = {info.key: Differences(largest) for info in a.run.scorers}
        self.by_tag: defaultdict[str, Differences] = defaultdict(lambda: Differences(largest))
        self.one_sided: Counter[str] = Counter()
        """For each scorer, on how many tests it scored one side only."""
        self.common_count = self.changed_questions = self.changed_references = 0
        for test_id in (sample or a).positions:
            in_a, in_b = a.positions.get(test_id), b.positions.get(test_id)
            if in_a is None or in_b is None:
                continue
            if a.questions[in_a] != b.questions[in_b]:
                self.changed_questions += 1
                continue
            self.common_count += 1
            if not (isnan(a.scores[in_a]) or isnan(b.scores[in_b])):
                self._pair(test_id, in_a, in_b)

    def _pair(self, test_id: str, in_a: int, in_b: int) -> None:
        a, b = self.a, self.b
        group = b.groups[in_b] if a.groups[in_a] is None else a.groups[in_a]
        for key, differences in self.by_scorer.items():
            score_a, score_b = a.by_scorer[key][in_a], b.by_scorer[key][in_b]
            if not (isnan(score_a) or isnan(score_b)):
                differences.add(score_a - score_b, group)
            elif isnan(score_a) != isnan(score_b) and in_a not in a.zeroed:
                self.one_sided[key] += 1
        score_a, score_b = _on_shared_scorers(a, b, in_a, in_b)
        if isnan(score_a):
            return
        self.ids.append(test_id)
        self.scores_a.append(score_a)
        self.scores_b.append(score_b)
        self.overall.add(score_a - score_b, group)
        for tag in a.tags[in_a]:
            self.by_tag[tag].add(score_a - score_b, group)
        self.changed_references += a.references[in_a] != b.references[in_b]


def overall_gaps(a: ScoreSheet, b: ScoreSheet) -> "AnyGaps | None":
    """As `Pairing(a, b).overall.gaps()`, and several times faster for sheets that share tests."""
    if a.positions is not b.positions or a.run.is_sample or b.run.is_sample:
        return Pairing(a, b).overall.gaps()
    differences = list(map(sub, a.scores, b.scores))
    for position in a.partly_scored | b.partly_scored:
        differences[position] = sub(*_on_shared_scorers(a, b, position, position))
    is_number = list(map(eq, differences, differences))
    paired = list(compress(differences, is_number))
    return Gaps(paired, list(compress(a.groups, is_number))) if paired else None


def _on_shared_scorers(a: ScoreSheet, b: ScoreSheet, in_a: int, in_b: int) -> tuple[float, float]:
    """One test's two weighted means over the scorers that scored both sides; NaN if none did."""
    total_a = total_b = weights = 0.0
    for info in a.run.scorers:
        score_a, score_b = a.by_scorer[info.key][in_a], b.by_scorer[info.key][in_b]
        if not (isnan(score_a) or isnan(score_b)):
            total_a += info.weight * score_a
            total_b += info.weight * score_b
            weights += info.weight
    return (total_a / weights, total_b / weights) if weights else (nan, nan)
