import json
import random
from math import exp

import choix
import pytest

from calibrant.domain.arena import Vote
from calibrant.domain.leaderboard import Matchup
from calibrant.features.arena.leaderboard import POINTS_PER_LOG_ODDS, matchups_of, rank


def games(a, b, votes, **fields):
    sides = {"a": "a", "b": "b", "t": "tie"}
    return [Matchup(system_a=a, system_b=b, votes=[sides[vote]], **fields) for vote in votes]


def simulate(strengths, count, rng, advantage=0.0):
    for _ in range(count):
        a, b = rng.sample(list(strengths), 2)
        chance = 1 / (1 + exp(strengths[b] - strengths[a] - advantage))
        yield from games(a, b, "a" if rng.random() < chance else "b")


def test_public_picks_are_rated_as_an_independent_library_rates_them(project, shared_data):
    path = shared_data / "pandalm" / "data.jsonl"
    ranking = project.json("arena", "rank", path)["ranking"]
    names, pairs = [each["system"] for each in ranking], []
    for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        a, b = names.index(row["system_a"]), names.index(row["system_b"])
        for vote in row["human"].values():  # Each counts twice, so that a tie can be one each way.
            pairs += {"a": [(a, b)] * 2, "b": [(b, a)] * 2, "tie": [(a, b), (b, a)]}[vote]
    expected = 1000 + POINTS_PER_LOG_ODDS * choix.ilsr_pairwise(len(names), pairs)
    assert [each["rating"] for each in ranking] == pytest.approx(list(expected), abs=0.5)
    assert list(expected) == sorted(expected, reverse=True)
    assert all(each["interval"][0] < each["rating"] < each["interval"][1] for each in ranking)


def test_intervals_cover_and_position_bias_is_seldom_found_where_there_is_none():
    rng, truth = random.Random(1), {"x": -0.8, "y": 0.1, "z": 0.7}
    boards = [rank(simulate(truth, 60, rng)) for _ in range(100)]
    covered = [
        each.interval[0] <= 1000 + POINTS_PER_LOG_ODDS * truth[each.system] <= each.interval[1]
        for board in boards
        for each in board.ranking
    ]
    assert sum(covered) / len(covered) >= 0.94
    assert sum(board.position_bias.is_detected for board in boards) <= 7


def test_position_bias_is_measured_apart_from_strength():
    board = rank(simulate({"x": -1, "y": 1}, 1000, random.Random(1), advantage=0.6))
    low, high = board.position_bias.interval
    assert 0.5 < low < 1 / (1 + exp(-0.6)) < high
    assert any(note.startswith("Position matters") for note in board.notes)
    assert rank(games("x", "y", "aaaaaaab" * 10)).position_bias is None


def test_an_unbeaten_variant_gets_a_finite_rating_and_a_note():
    board = rank(games("x", "y", "a" * 500) + games("y", "z", "abt"))
    first = board.ranking[0]
    assert (first.system, first.is_unbeaten, first.wins) == ("x", True, 500)
    assert 1400 < first.interval[0] < first.rating < first.interval[1] < 3000
    assert "Unbeaten" in board.notes[0]


def test_variants_that_were_never_connected_are_ranked_apart():
    board = rank(games("p", "q", "aaab") + games("x", "y", "abt") + games("y", "z", "aab"))
    assert [each.pool for each in board.ranking] == [1, 1, 1, 2, 2]
    assert sum(each.rating for each in board.ranking[3:]) == pytest.approx(2000)
    assert "never connected" in board.notes[0]


def test_copies_of_one_question_do_not_narrow_the_interval():
    votes = "aaabbaabab" * 3
    once = rank(games("x", "y", votes)).ranking[0]
    copies = [g for n, vote in enumerate(votes) for g in games("x", "y", vote * 20, group=str(n))]
    assert rank(copies).ranking[0].interval == pytest.approx(once.interval, abs=3)


def test_a_pick_among_three_says_nothing_of_the_two_losers():
    vote = Vote(1, "q", ("x", "y", "z"), "y")
    pairs = [(each.system_a, each.system_b, each.votes) for each in matchups_of([vote])]
    assert pairs == [("x", "y", ["b"]), ("y", "z", ["a"])]
    assert len(list(matchups_of([vote._replace(winner=None)]))) == 3
