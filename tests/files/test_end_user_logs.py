import json

import pytest

from calibrant.errors import InputError
from calibrant.files.end_user_logs import read_conversations, read_picks
from calibrant.files.remarks import Remarks

PICKS = """Our picks
Prompt;Model A;Model B;Response A;Response B;Winner;User ID

Why?;Red;blue;Because;;model_b;u1
Why?;red ;blue;Because;;Red;u1
How?;red;blue;So;Thus;tie (bothbad);
When?;red;blue;Now;Then;;
"""


def read(reader, project, name, content):
    return list(reader(project.write(name, content), Remarks(name)))


def test_picks_are_read_as_people_save_them(project):
    picks = read(read_picks, project, "picks.csv", PICKS)
    assert [(each.winner, each.outcome, each.end_user) for each in picks] == [
        ("blue", None, "u1"),
        ("Red", None, "u1"),
        (None, "both-bad", None),
        (None, None, None),
    ]
    assert [(each.variant, each.text) for each in picks[1].answers] == [
        ("Red", "Because"),
        ("blue", ""),
    ]


def test_importing_again_adds_only_new_rows_and_a_bad_row_imports_nothing(project):
    row = {"question": "Why?", "system_a": "x", "system_b": "y", "answer_a": "1", "answer_b": "2"}
    rows = [
        row | {"human": {"ada": "a", "bo": "tie"}},
        row | {"winner": "b"},
        row | {"winner": "b"},
    ]
    project.write("picks.jsonl", [*rows, row | {"winner": "z"}])
    assert "line 4: The vote 'z'" in project.cli("arena", "import-picks", "picks.jsonl", code=2).err
    assert project.json("arena", "presets", "list")["presets"] == []

    project.write("picks.jsonl", rows)
    assert project.json("arena", "import-picks", "picks.jsonl")["addedCount"] == 4
    project.write("picks.jsonl", [row | {"winner": "a"}, *rows])
    assert "1 impression. 4 had been" in project.cli("arena", "import-picks", "picks.jsonl").out
    picks = [each["pick"] for each in project.json("arena", "impressions")["impressions"]]
    assert [(each["pickedBy"], each["winner"]) for each in picks[-2:]] == [
        ("bo", None),
        ("ada", "x"),
    ]


def test_conversations_come_as_columns_or_as_messages(project):
    turns = ["Hi", "Hello.", "Open?", "At nine.", "Thanks"]
    messages = [{"role": ["user", "assistant"][n % 2], "content": t} for n, t in enumerate(turns)]
    rows = [
        {"messages": messages, "feedback": "👎"},
        {"messages": messages[:2], "thumbs_down": False},
        {"input": "Why?", "output": "Because.", "Thumbs": "Thumbs Up"},
        {"input": "Why?", "output": "Because.", "rating": -1},
        {"input": "End of export", "output": ""},
    ]
    found = read(read_conversations, project, "log.json", json.dumps(rows))
    assert [(each.question, each.answer, each.feedback) for each in found] == [
        (messages[:3], "At nine.", "down"),
        ("Hi", "Hello.", None),
        ("Why?", "Because.", "up"),
        ("Why?", "Because.", "down"),
    ]
    assert project.json("arena", "import-conversations", "log.json")["addedCount"] == 4
    assert project.cli("arena", "conversations", "--thumbs-down").out.count("thumbs down") == 2
    with pytest.raises(InputError, match="could mean several things"):
        read(read_conversations, project, "log.csv", "question,answer,rating\nWhy?,So,0\n")


@pytest.mark.parametrize(
    ("question", "cause"),
    [("a" * 200_001, "has more than 200,000"), ([{"role": "user", "content": None}], "is empty")],
    ids=["long", "empty"],
)
def test_a_question_that_cannot_be_kept_is_found_before_any_row_is_sent(project, question, cause):
    rows = [{"question": "Why?", "answer": "So."}, {"question": question, "answer": "So."}]
    with pytest.raises(InputError, match=f"line 2: question: the question {cause}"):
        read(read_conversations, project, "log.jsonl", "\n".join(map(json.dumps, rows)))
