import pytest

from calibrant.errors import InputError
from calibrant.files.matchups import MatchupFile


def read(tmp_path, name, content, judge=None):
    path = tmp_path / name
    path.write_text(content, encoding="utf-8")
    return [(each.system_a, each.system_b, each.votes) for each in MatchupFile(path, judge)]


@pytest.mark.parametrize(
    "content",
    [
        "system_a,system_b,winner\nold,new,b\nnew,old,tie\n",
        "Picks of March\n\nModel A;Model B;Winner\nold;new;model_b\n;;\nNEW. ;Ｏld;tie (bothbad)\n",
        "left,right,Pick\nold,new,New\nnew,old,Both bad\nold,old,a\nold,new,\n",
        'a,b,human\nold,new,"{""ada"": ""b""}"\nnew,old,"[""tie""]"\n',
        "system_a,system_b,human.ada,Rater 2\nold,new,B,\nnew,old,,Draw\n",
    ],
)
def test_tables_as_people_write_them(tmp_path, content):
    assert read(tmp_path, "picks.csv", content) == [("old", "new", ["b"]), ("new", "old", ["tie"])]


def test_winners_and_losers_have_no_order(tmp_path):
    path = tmp_path / "picks.csv"
    path.write_text("winner,loser\nnew,old\n")
    [matchup] = MatchupFile(path)
    assert (matchup.system_a, matchup.votes, matchup.is_ordered) == ("new", ["a"], False)


def test_nested_votes_are_peoples_unless_a_judge_is_named(tmp_path):
    row = (
        '{"system_a": "b", "system_b": "a", "human": {"x": "a", "y": "tie"}, "judges": {"J": "b"}}'
    )
    assert read(tmp_path, "picks.jsonl", row) == [("b", "a", ["a", "tie"])]
    row = row.replace('_a": "b"', '_a": "p"').replace('_b": "a"', '_b": "q"')
    assert read(tmp_path, "picks.jsonl", row, "j") == [("p", "q", ["b"])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("system_a,system_b,winner\nold,new,1\n", "line 2: The vote '1' is not a, b, tie"),
        ("system_a,system_b,winner\nB,A,A\n", "both a system's name and a side"),
        ("question,winner\nWhy?,a\n", "Two systems must be named"),
        ("system_a,system_b\nold,new\n", "No row has a vote"),
    ],
)
def test_what_cannot_be_read_says_where_and_why(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, "picks.csv", content)
