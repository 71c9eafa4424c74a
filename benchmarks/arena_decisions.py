"""Demotion and the prefilter, on simulated traffic, through the functions that the arena calls.

python -m benchmarks.arena_decisions
"""

import random
from datetime import UTC, datetime
from statistics import fmean, median

from calibrant.domain.arena import Preset, Vote
from calibrant.features.arena.demoting import due_for_demotion
from calibrant.features.arena.lineup import choose_left_out
from calibrant.features.arena.predicting import History
from calibrant.store.graduation.tallies import PickTally

QUALITIES = [0.4 + 0.45 * step / 7 for step in range(8)]
"""The eight variants' pass rates, 0.064 apart."""
TOPICS = ["refund", "invoice", "password", "delivery", "warranty", "address", "voucher", "repair"]


def preset_of(variants: list[str]) -> Preset:
    made = datetime.now(UTC)
    return Preset(id="p", name="p", variants=variants, incumbent=variants[0], created_at=made)


def picks_until_demotion(win_rate: float, picks: int, rng: random.Random) -> tuple[int, str] | None:
    """The challenger wins at that rate, and the arena is reviewed after every pick."""
    shown = ("incumbent", "challenger")
    preset, tally = preset_of(list(shown)), PickTally()
    for number in range(1, picks + 1):
        winner = shown[rng.random() < win_rate]
        tally.add([Vote(number, "", shown, winner)])
        if due := due_for_demotion(tally, preset):
            return number, due[0].variant
    return None


def prefiltered_history(questions: int, rng: random.Random) -> tuple[float, float, bool]:
    """The share of generations saved, the share of questions put to the best variant, and whether
    it is still recommended at the end. All start cold, and any may be the incumbent."""
    quality = {f"v{place}": each for place, each in enumerate(rng.sample(QUALITIES, 8))}
    best = max(quality, key=quality.__getitem__)
    preset, history = preset_of(list(quality)), History()
    saved = best_asked = 0
    for _ in range(questions):
        question = f"How about my {rng.choice(TOPICS)} for order {rng.randrange(10**6)}?"
        left_out = choose_left_out(history, preset, question, rng)
        asked = [variant for variant in quality if variant not in left_out]
        history.add(question, {each: float(rng.random() < quality[each]) for each in asked})
        saved += len(left_out)
        best_asked += best in asked
    kept = history.prefilter(preset.variants, None, preset.prefilter_keep).recommended_keep
    return saved / questions / len(quality), best_asked / questions, best in kept


def main() -> None:
    rng = random.Random(1)
    equal = [picks_until_demotion(0.5, 2000, rng) for _ in range(1000)]
    print(f"Identical variants, 2,000 picks: a demotion in {fmean(map(bool, equal)):.1%} of 1,000")
    weak = [picks_until_demotion(0.35, 400, rng) for _ in range(1000)]
    counts = [found[0] for found in weak if found and found[1] == "challenger"]
    print(
        f"Winning 35%: demoted within 400 picks in {len(counts) / len(weak):.1%} of 1,000, "
        f"after a median of {median(counts):.0f}"
    )
    saved, asked, kept = zip(*(prefiltered_history(500, rng) for _ in range(200)), strict=True)
    print(
        f"Prefilter, 200 histories of 500 questions: saves {fmean(saved):.1%} of generations "
        f"(least {min(saved):.1%}); the best variant is kept in {fmean(kept):.1%}, "
        f"and is asked {fmean(asked):.1%} of the questions"
    )


if __name__ == "__main__":
    main()
