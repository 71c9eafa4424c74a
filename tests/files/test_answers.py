from collections import defaultdict

import pytest

from calibrant.domain.answer import Answer, Context
from calibrant.domain.case import ToolCall
from calibrant.files.answers import NO_QUESTION, AnswerTable, Recorded, read_recorded
from tests.support.user_files import refusal, write, write_workbook


def ids_by_system(table):
    ids = defaultdict(list)
    for system, case, _ in table:
        ids[system].append(case.id)
    return ids


def test_an_absent_answer_differs_from_an_empty_one(tmp_path):
    rows = [{"question": "a"}, *({"question": "a", "answer": a} for a in (None, "", " x ", 0, [1]))]
    answers = [row.answer for row in AnswerTable(write(tmp_path / "t.jsonl", rows))]
    assert [answer and answer.text for answer in answers] == [None, None, "", " x ", "0", "[1]"]
    [row] = AnswerTable(write(tmp_path / "t.csv", "question,answer\na,\n"))
    assert row.answer == Answer(text="")


@pytest.mark.parametrize(
    ("cells", "contexts"),
    [
        ({"contexts": "['a', 'b']"}, [Context(text="a"), Context(text="b")]),
        ({"contexts": "| a | b |"}, [Context(text="| a | b |")]),
        ({"contexts": []}, []),
        ({"contexts": ""}, None),
        (
            {"retrieval_context": "a|deepeval_source=d.md,deepeval_context=b"},
            [Context(text="a"), Context(text="b", doc="d.md")],
        ),
        ({"retrieved_contexts": ["a"], "retrieved_context_ids": [7]}, [Context(text="a", id="7")]),
        ({"retrieved_context_ids": ["x"]}, [Context(text="", id="x")]),
        (
            {"contexts": [{"text": "a", "doc": "d", "span": [0, 1]}]},
            [Context(text="a", doc="d", span=(0, 1))],
        ),
    ],
)
def test_contexts(tmp_path, cells, contexts):
    [row] = AnswerTable(write(tmp_path / "t.jsonl", [{"question": "q", "answer": "a"} | cells]))
    assert row.answer.contexts == contexts


def test_what_was_expected_is_kept_apart_from_what_happened(tmp_path):
    content = (
        "input,actual_output,context,retrieval_context,expected_tools,tool_calls\nq,a,x|y,z,f,g"
    )
    [(_, case, answer)] = AnswerTable(write(tmp_path / "t.csv", content))
    assert (case.passages, case.tool_calls) == (["x", "y"], [ToolCall(name="f")])
    assert (answer.contexts, answer.tool_calls) == ([Context(text="z")], [ToolCall(name="g")])


def table(tmp_path, body):
    return AnswerTable(write(tmp_path / "t.csv", "id,Model,question,answer\n" + body), by="model")


def test_ids_that_name_questions_are_kept(tmp_path):
    ids = ids_by_system(table(tmp_path, "1,a,p,x\n2,a,q,x\n2,b,q,x\n1,b,p,x\n"))
    assert ids == {"a": ["1", "2"], "b": ["2", "1"]}


@pytest.mark.parametrize("given", ["1234", "1212", "1231", "    "])
def test_other_ids_give_way_to_the_question(tmp_path, given):
    ids = ids_by_system(table(tmp_path, "{},a,p,x\n{},a,q,x\n{},b,q,x\n{},b,p,x\n".format(*given)))
    assert ids["a"] == ids["b"][::-1]
    assert len(set(ids["a"])) == 2


def test_a_question_asked_twice_pairs_by_its_references(tmp_path):
    content = "system,question,reference,answer\na,q,1,x\na,q,2,x\nb,q,2,x\nb,q,1,x\nc,q,2,x\n"
    ids = ids_by_system(AnswerTable(write(tmp_path / "t.csv", content), by="system"))
    assert ids["a"] == ids["b"][::-1] == [ids["a"][0], *ids["c"]]
    assert len(set(ids["a"])) == 2


def test_questions_that_look_the_same_pair(tmp_path):
    content = "system,question,answer\na,Où\u00a0?,x\na,Qui ?,x\nb,Qui\u202f?,x\nb,Ou\u0300 ?,x\n"
    ids = ids_by_system(AnswerTable(write(tmp_path / "t.csv", content), by="system"))
    assert ids["a"] == ids["b"][::-1] != ids["b"]


def test_answers_without_a_question_pair_by_their_contexts(tmp_path):
    content = "system,contexts,answer\na,p,x\na,q,x\nb,q,x\nb,p,x\n"
    answers = AnswerTable(write(tmp_path / "t.csv", content), by="system")
    ids = ids_by_system(answers)
    assert ids["a"] == ids["b"][::-1] != ids["b"]
    assert {row.case.question for row in answers} == {NO_QUESTION}
    assert "--column question=NAME" in answers.notices[0]


@pytest.mark.parametrize(
    ("content", "by", "expected"),
    [
        ("question,answer\n", None, "There are no answers"),
        ("question,blurb\na,b\n", None, "--column answer=NAME"),
        ("question,Final reply (v2),Answered\na,b,c\n", None, "--column 'answer=Final reply (v2)'"),
        ("question,Old reply,New reply\na,b,c\n", None, "--column answer=NAME"),
        ("question,answer\n,b\n", None, "line 2: The question is empty"),
        ("id,question,answer\n1,a,b\n1,a,c\n", None, "--by"),
        ("id,question,answer,system\n1,a,b,s\n1,a,c,s\n", "system", "line 3: The id '1'"),
        ("question,answer,system\na,b,\n", "system", "line 2: 'system' is empty"),
        ("question,answer,system\na,b,s\n", "systen", "Did you mean 'system'?"),
    ],
)
def test_bad_tables(tmp_path, content, by, expected):
    assert expected in refusal(AnswerTable(write(tmp_path / "t.csv", content), by=by))


def test_five_systems_share_their_questions(shared_data):
    ids = ids_by_system(AnswerTable(shared_data / "evouna/data.jsonl", by="system"))
    assert len(ids) == 5
    assert {frozenset(each) for each in ids.values()} == {frozenset(ids["fid"])}
    assert len(set(ids["fid"])) == 500


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("nq301/data.jsonl", 754),
        ("begin-wow/data.jsonl", 2231),
        ("wice/data.jsonl", 247),
        ("formats/ragas-dataset.jsonl", 3),
        ("formats/deepeval-goldens.json", 15),
    ],
)
def test_public_tables_load(shared_data, name, count):
    rows = list(AnswerTable(shared_data / name))
    assert len({row.case.id for row in rows}) == count
    assert all(row.answer and (row.case.references or row.answer.contexts) for row in rows)


def test_recorded_answers(tmp_path):
    path = write(tmp_path / "t.csv", "ID;Question;Answer\n0042;;Yes\n;Why?;\n")
    assert list(read_recorded(path)) == [
        Recorded("0042", None, Answer(text="Yes")),
        Recorded(None, "Why?", Answer(text="")),
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "There are no answers"),
        ("id,blurb\n1,a\n", "No column is called `answer`"),
        ("id,answer\n,a\n", "line 2: Say which test"),
        ("id,answer\n1,a\n1,b\n", "line 3: The id '1' is also at line 2"),
    ],
)
def test_bad_recorded_answers(tmp_path, content, expected):
    assert expected in refusal(read_recorded(write(tmp_path / "t.csv", content)))


@pytest.mark.parametrize("order", [1, -1])
def test_one_row_without_a_question_is_refused_wherever_it_stands(tmp_path, order):
    rows = [{"answer": "a"}, {"question": "q", "answer": "a"}][::order]
    assert "The question is empty" in refusal(AnswerTable(write(tmp_path / "t.jsonl", rows)))


@pytest.mark.parametrize(
    "footer",
    [
        [["Total", "", "", "", 3]],
        [["", "Total:", "", "", 3]],
        [["", "", "", "Average score", "50%"], ["COUNT", 2, "", "", "#DIV/0!"]],
    ],
)
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_totals_beneath_the_answers_are_skipped_with_a_notice(tmp_path, suffix, footer):
    rows = [["id", "question", "reference", "answer", "seconds"], ["a", "Mean", "", "", 1]]
    rows += [["b", "Why?", "x", "y", 2], *footer]
    path = tmp_path / f"t{suffix}"
    if suffix == ".csv":
        write(path, "\n".join(",".join(map(str, row)) for row in rows))
    else:
        write_workbook(path, Answers=rows)
    table = AnswerTable(path)
    assert [row.case.question for row in table] == ["Mean", "Why?"]
    [notice] = table.notices
    assert " 4" in notice
    assert "taken for a row of totals" in notice


@pytest.mark.parametrize("last", ["Total,42,41,1", "Total,,,", "Mean,,,hard"])
def test_a_test_that_only_looks_like_totals_is_kept(tmp_path, last):
    text = f"question,reference,answer,level\nSum,,,1\nVendor,ACME,ACME,1\n{last}\n"
    table = AnswerTable(write(tmp_path / "t.csv", text))
    assert [row.case.question for row in table] == ["Sum", "Vendor", last.partition(",")[0]]
    assert table.notices == []


def test_a_possessive_in_a_columns_name_changes_nothing(tmp_path):
    [row] = AnswerTable(write(tmp_path / "t.csv", "User’s question,Chatbot's answer\na,b\n"))
    assert (row.case.question, row.answer.text) == ("a", "b")


def test_a_mapping_that_is_the_wrong_way_round_is_shown_the_right_way(tmp_path):
    table = AnswerTable(write(tmp_path / "t.csv", "question,Said\na,b\n"), {"Said": "answer"})
    assert "The field comes first, as in 'answer=Said'." in refusal(table)


def test_where_ids_stand_for_questions_one_may_be_spelled_like_a_total(tmp_path):
    path = write(
        tmp_path / "t.csv", "id,answer,seconds\nproduct,6,1\nsum,5,1\nmean,2.5,1\nTotal,,3"
    )
    assert [each.test_id for each in read_recorded(path)] == ["product", "sum", "mean"]
    assert [row.case.id for row in AnswerTable(path)] == ["product", "sum", "mean"]
