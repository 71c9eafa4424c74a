"""Whether corrected scores and rho can be trusted: see docs/benchmarks/statistics.md.

    python -m benchmarks.calibration --data FOLDER [--trials N] [SECTION ...]

Exits with 1 if a figure misses its target. FOLDER holds the sets nq301 and summeval.
"""

import json
import random
import sys
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks.sections import Sections
from calibrant.domain.calibration import TableOptions
from calibrant.features.calibration.agreement import agreement_report
from calibrant.features.calibration.correction import corrected_score
from calibrant.features.calibration.sampling import random_share
from calibrant.features.calibration.score_table import calibrate_table
from calibrant.files.score_table import ScoreTable
from calibrant.stats.agreement import quadratic_kappa, spearman
from tests.support import rating_simulation as sim

RATINGS = 100
CRITERIA = ("coherence", "consistency", "fluency", "relevance")


class Benchmark(Sections):
    def __init__(self, trials, data):
        super().__init__(trials, data)
        self.rng = random.Random(0)
        self.sets = {"nq301": (sim.public_items(data / "nq301"), "gpt-4")} | {
            f"summeval {name}": (sim.public_items(data / "summeval", name), "gpt-4o")
            for name in CRITERIA
        }

    def splits(self):
        for name, (items, judge) in self.sets.items():
            items = sim.with_useless_judges(self.rng, items)
            figures = self._on_splits(items, [judge, "random", "constant"], self.trials)
            for each, (covered, _) in figures.items():
                self.show(f"{name}, {each} judge", f"covers {covered:.1%}", covered >= 0.94)

    def worth(self):
        """A ratio of squares needs far more trials than a share does: 3,000 leave it ±0.1."""
        (items, judge), trials = self.sets["nq301"], 100 * self.trials
        _, errors = self._on_splits(items, [judge], trials)[judge]
        worth = sim.worth_of_a_rating(items, errors, RATINGS)
        self.show(f"nq301, {trials:,} splits", f"a rating is worth {worth:.2f}", worth >= 1.8)

    def _on_splits(self, items, judges, trials):
        samples = (sim.rated_at_random(self.rng, items, RATINGS) for _ in range(trials))
        return sim.correction_figures(items, samples, judges)

    def priority(self):
        for name, (items, judge) in self.sets.items():
            self._through_priority(f"{name}, one rater", items, judge)
            self._through_priority(
                f"{name}, three raters who skip bad answers",
                items,
                judge,
                raters=3,
                skips=lambda item: item.human < 0.5 and self.rng.random() < 0.3,
            )

    def _through_priority(self, name, items, judge, **habits):
        items, plain_errors = sim.with_useless_judges(self.rng, items), []
        truth = fmean(item.human for item in items)

        def samples():
            for _ in range(self.trials):
                sample = sim.rated_through_priority(self.rng, items, RATINGS, **habits)
                plain_errors.append(fmean(item.human for item in sample if item.ratings) - truth)
                yield sample

        figures = sim.correction_figures(items, samples(), [judge, "random"])
        (covered, errors), (useless, _) = figures.values()
        self.show(
            name,
            f"covers {covered:.1%}, useless judge {useless:.1%}; bias {fmean(errors):+.3f}, "
            f"of the plain mean {fmean(plain_errors):+.3f}",
            min(covered, useless) >= 0.94,
        )

    def halving(self):
        for name, (items, judge) in self.sets.items():

            def corrected(count, items=items, judge=judge):
                sample = sim.rated_at_random(self.rng, items, count)
                return corrected_score(random_share(sample), judge)

            ratios, trials = [], self.trials // 5
            for before in (corrected(30) for _ in range(trials)):
                if not before.halving_needs_more_tests:
                    after = corrected(30 + before.more_ratings_to_halve)
                    ratios.append(_width(after) / _width(before))
            self.show(
                f"{name}, 30 ratings and then as many as advised",
                f"width falls to {median(ratios):.2f} ({len(ratios)} of {trials} could halve)",
                0.4 <= median(ratios) <= 0.6,
            )

    def agreement(self):
        """Whole groups are drawn with replacement, so the set's own figure is the truth."""
        for name, (items, judge) in self.sets.items():
            groups = {}
            for item in items:
                if judge in item.judges:
                    groups.setdefault(item.group, []).append((item.judges[judge], item.human))
            whole = list(groups.values())
            rows = [[row] for group in whole for row in group]
            for what, units, count in (
                ("rows", rows, 30),
                ("rows", rows, 100),
                ("groups", whole, 20),
            ):
                truths, hits = _rho_and_kappa(whole), ([], [])
                for _ in range(self.trials):
                    found = _rho_and_kappa(self.rng.choices(units, k=count))
                    for truth, each, covered in zip(truths, found, hits, strict=True):
                        if each:
                            covered.append(each.low <= truth.estimate <= each.high)
                rho, kappa = map(fmean, hits)
                self.show(f"{name}, {count} {what}", f"rho covers {rho:.1%}, kappa {kappa:.1%}")

    def constant(self):
        for name, (items, _) in self.sets.items():
            items = sim.with_useless_judges(self.rng, items)
            samples = (sim.rated_at_random(self.rng, items, 50) for _ in range(self.trials // 50))
            count = sum(
                agreement_report(sample).recommended_default_judge == "constant"
                for sample in samples
            )
            self.show(name, f"a constant judge is nominated {count} times", count == 0)

    def speed(self):
        """100,000 rows, 3 raters and 6 judges, against parsing the same file as JSON."""
        lines = (self.data / "summeval" / "data.jsonl").read_text(encoding="utf-8").splitlines()
        with TemporaryDirectory() as folder:
            path = Path(folder, "scores.jsonl")
            for count in (10_000, 100_000):
                with path.open("w", encoding="utf-8") as file:
                    for number in range(count):
                        row = json.loads(lines[number % len(lines)])
                        row |= {"id": number, "group": number // 16}
                        print(json.dumps(row), file=file)
                started = process_time()
                list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))
                parsed = process_time()
                options = TableOptions(scale="1:5")
                table = ScoreTable(path.name, options)
                calibrate_table(table, table.read_file(path), options)
                seconds = process_time() - parsed
                ratio = seconds / (parsed - started)
                self.show(f"{count:,} rows", f"{seconds:.1f} CPU s, {ratio:.0f} times the parse")


def _width(score):
    return score.interval[1] - score.interval[0]


def _rho_and_kappa(groups):
    scores, human = zip(*(row for group in groups for row in group), strict=True)
    labels = [number for number, group in enumerate(groups) for _ in group]
    return spearman(scores, human, labels), quadratic_kappa(scores, human, 5, labels)


def main():
    sections = ["splits", "worth", "priority", "halving", "agreement", "constant", "speed"]
    return Benchmark.main(__doc__, sections, trials=300, needs_data=True)


if __name__ == "__main__":
    sys.exit(main())
