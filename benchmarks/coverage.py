"""How often the intervals cover the truth: see docs/benchmarks/statistics.md.

    python -m benchmarks.coverage [--trials N] [--data FOLDER] [SECTION ...]

Exits with 1 if a figure misses its target. FOLDER holds the sets nq301 and summeval.
"""

import sys
from itertools import product
from statistics import fmean

import numpy as np

from benchmarks.sections import Sections
from calibrant.stats import corrected_mean, mean_interval, paired_difference
from tests.support import simulation as sim

SIZES = (10, 30, 100)
RATES = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98)
FINE_RATES = np.linspace(0.5, 0.98, 481)
CORRELATIONS = (0.05, 0.3, 0.7, 1)
GROUPED = [layout for layout in sim.LAYOUTS if layout != "no groups"]


class Benchmark(Sections):
    def __init__(self, trials, data):
        super().__init__(trials, data)
        self.rng = np.random.default_rng(0)

    def share(self, event, *setting):
        return fmean(event(*setting) for _ in range(self.trials))

    def coverage(self, name, shares, least=0.93):
        shares = list(shares)
        figures = f"least {min(shares):.1%}, mean {fmean(shares):.1%}, {len(shares)} settings"
        self.show(name, figures, min(shares) >= least and fmean(shares) >= 0.95)

    def false_verdicts(self, name, shares):
        most = max(shares)
        self.show(name, f"false verdicts at most {most:.1%}", most <= 0.06)

    def mean(self):
        for n in SIZES:
            self.coverage(f"pass/fail, n = {n}, exact", sim.exact_mean_coverage(n, FINE_RATES))

        for n in SIZES:
            shares = sim.exact_mean_coverage(n, FINE_RATES, top=0.99)
            self.coverage(f"scores of 0 and 0.99, n = {n}, exact", shares)

        def graded(n, rate, concentration):
            return sim.covers(mean_interval(sim.graded(self.rng, n, rate, concentration)), rate)

        settings = product(SIZES, RATES, (0.1, 1, 5, 30))
        self.coverage("continuous", (self.share(graded, *each) for each in settings))
        for n in (100, 300, 1000):
            interval = mean_interval([0, 1] * (n // 2))
            excess = (interval.high - interval.low) / (1.96 / n**0.5) - 1
            self.show(f"width at 0.5, n = {n}", f"{excess:+.1%} on the textbook's", excess <= 0.1)

    def clusters(self):
        def covered(groups, rate, correlation):
            scores = sim.passes(self.rng, groups, rate, correlation)
            return sim.covers(mean_interval(scores.tolist(), groups.tolist()), rate)

        for layout in GROUPED:
            settings = product([sim.group_labels(layout, n) for n in SIZES], RATES, CORRELATIONS)
            self.coverage(layout, (self.share(covered, *each) for each in settings))

    def paired(self):
        steps = np.linspace(0, 0.5, 51)
        for n in SIZES:
            outcomes = sim.PairedOutcomes(n)
            self.coverage(
                f"paired pass/fail, n = {n}, exact",
                (outcomes.coverage(win, loss) for win, loss in product(steps, steps)),
            )
            self.false_verdicts("  equal systems", [1 - outcomes.coverage(p, p) for p in steps])

        def graded(n, rate_a, rate_b, concentration):
            a, b = (sim.graded(self.rng, n, rate, concentration) for rate in (rate_a, rate_b))
            return sim.covers(paired_difference(a, b), rate_a - rate_b)

        settings = product(SIZES, (0.5, 0.9, 0.98), (0.6, 0.95), (0.5, 5, 30))
        self.coverage("paired continuous", (self.share(graded, *each) for each in settings))
        equal = product(SIZES, (0.5, 0.9, 0.98), (0.5, 5, 30))
        self.false_verdicts(
            "  equal systems", [1 - self.share(graded, n, p, p, spread) for n, p, spread in equal]
        )

    def paired_clusters(self):
        def covered(groups, rate_a, rate_b, correlation):
            a, b = (sim.passes(self.rng, groups, rate, correlation) for rate in (rate_a, rate_b))
            estimate = paired_difference(a.tolist(), b.tolist(), groups.tolist())
            return sim.covers(estimate, rate_a - rate_b)

        suites = [sim.group_labels(layout, n) for layout in GROUPED for n in SIZES]
        settings = product(suites, (0.5, 0.8), (0.98,), (0.3, 1))
        self.coverage("paired, with groups", (self.share(covered, *each) for each in settings))
        equal = product(suites, (0.5, 0.9), (0.05, 0.3, 1))
        self.false_verdicts(
            "  equal systems", [1 - self.share(covered, g, p, p, rho) for g, p, rho in equal]
        )

    def shifts(self):
        """The price of deciding a consistent small gain: a rare collapse can go unseen."""

        def shifted(n, collapse_rate):
            b = self.rng.uniform(0.5, 0.8, n)
            a = (b + self.rng.normal(0.03, 0.03, n)).clip(0, 1)
            return paired_difference(a * (self.rng.random(n) >= collapse_rate), b)

        for n in SIZES:
            power = self.share(lambda n: sim.is_verdict(shifted(n, 0)), n)
            # Collapsing to 0 on this share of the tests cancels the gain exactly.
            fooled = self.share(lambda n: shifted(n, 0.03 / 0.68).low > 0, n)
            figures = f"decided {power:.0%}; if rare collapses cancel it, wrongly {fooled:.0%}"
            self.show(f"gain of 0.03 ± 0.03, n = {n}", figures, True)

    def corrected(self):
        if self.data is None:
            print("corrected mean: skipped, since --data was not given")
            return
        sets = {"nq301": sim.rated_rows(self.data / "nq301", "gpt-4")}
        for criterion in ("coherence", "consistency", "fluency", "relevance"):
            sets[f"summeval {criterion}"] = sim.rated_rows(
                self.data / "summeval", "gpt-4o", criterion
            )
        for name, (human, judge, groups) in sets.items():
            judges = {"its": judge, "random": self.rng.random(len(judge)), "constant": judge * 0}
            for kind, scores in judges.items():
                covered, worth = sim.correction_on_splits(self.rng, human, scores, self.trials)
                least = 1.8 if (name, kind) == ("nq301", "its") else 0
                figures = f"covers {covered:.1%}, a rating is worth {worth:.2f}"
                self.show(f"{name}, {kind} judge", figures, covered >= 0.94 and worth >= least)
            for event in (self._by_group, self._by_disagreement):
                covered = self.share(event, human, judge, groups)
                self.show(f"  {event.__doc__}", f"covers {covered:.1%}", covered >= 0.94)

    def _by_group(self, human, judge, groups):
        """whole groups rated"""
        names = np.unique(groups)
        count = round(100 * len(names) / len(groups))
        rated = np.isin(groups, self.rng.choice(names, count, replace=False))
        estimate = corrected_mean(
            human[rated],
            judge[rated],
            judge[~rated],
            groups[rated].tolist(),
            unrated_groups=groups[~rated].tolist(),
        )
        return sim.covers(estimate, human.mean())

    def _by_disagreement(self, human, judge, _):
        """rated mostly where the judge is wrong"""
        priority = abs(human - judge)
        chance = np.minimum(30 / len(human) + 70 * priority / priority.sum(), 1)
        rated = self.rng.random(len(human)) < chance
        estimate = corrected_mean(
            human[rated], judge[rated], judge[~rated], probabilities=chance[rated]
        )
        return sim.covers(estimate, human.mean())


def main():
    sections = ["mean", "clusters", "paired", "paired_clusters", "shifts", "corrected"]
    return Benchmark.main(__doc__, sections, trials=1000, needs_data=False)


if __name__ == "__main__":
    sys.exit(main())
