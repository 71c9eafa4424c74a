import csv
import io
import json
from datetime import date

import pytest

from calibrant.domain.case import Case, ToolCall
from calibrant.files import limits
from calibrant.files.cases import CaseFile, cases_from_records
from tests.support.user_files import refusal, write, write_workbook

AS_TYPED = ["0042", "1.10", "no", "NA", "2024-01-02", "1e5", "TRUE", "12:30"]


def from_cells(tmp_path, **cells):
    text = io.StringIO()
    csv.writer(text).writerows([["question", *cells], ["Why?", *cells.values()]])
    [case] = CaseFile(write(tmp_path / "t.csv", text.getvalue()))
    return case


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [
        ("t.csv", "id,question,reference\n", "{0},{0},{0}\n"),
        ("t.yaml", "", "- id: {0}\n  question: {0}\n  reference: {0}\n"),
        ("t.yaml", "", "- id: {0}\n  question: {0}\n  references:\n  - {0}\n"),
    ],
)
def test_values_stay_as_typed(tmp_path, name, head, row):
    cases = CaseFile(write(tmp_path / name, head + "".join(map(row.format, AS_TYPED))))
    assert [(c.id, c.question, c.references) for c in cases] == [(t, t, [t]) for t in AS_TYPED]
    assert {type(case.references[0]) for case in cases} == {str}


def test_json_numbers_are_text_as_references_and_typed_elsewhere(tmp_path):
    line = (
        '{"id": 7, "question": {"age": 3.50, "vip": true}, "references": [1.10, false, 0],'
        ' "level": 2, "gap": NaN, "huge": 1e999, "odd": "\\ud800"}'
    )
    [case] = CaseFile(write(tmp_path / "t.jsonl", line))
    assert (case.id, case.references) == ("7", ["1.10", "false", "0"])
    assert case.question == {"age": 3.5, "vip": True}
    assert case.metadata == {"level": 2, "gap": None, "huge": "1e999", "odd": "?"}


@pytest.mark.parametrize("text", ["{{ 2+3 }}", "{% if", "{question}", "${HOME}", "[bold]", "=1+1"])
def test_templates_and_markup_are_text(tmp_path, text):
    [case] = CaseFile(write(tmp_path / "t.csv", f"question,reference\n{text},{text}\n"))
    assert (case.question, case.references) == (text, [text])


@pytest.mark.parametrize(
    "header",
    [
        "Question ,Expected Answer",
        "prompt,expectedResponse",
        "user_input,reference",
        "question,ground_truth",
        "input,expected_output",
        "INPUT,IDEAL",
        "input,target",
        "Query,Golden answer",
        "topic,__expected",
    ],
)
def test_column_names_of_other_tools(tmp_path, header):
    content = f"{header}\nWhy?,Because\n"
    [case] = CaseFile(write(tmp_path / "t.csv", content))
    assert case == Case(id=case.id, question="Why?", references=["Because"])
    table = [line.split(",") for line in content.splitlines()]
    assert list(CaseFile(write_workbook(tmp_path / "t.xlsx", A=table))) == [case]


@pytest.mark.parametrize(
    ("cell", "references"),
    [
        ("Paris, France; or Lyon | Nice", ["Paris, France; or Lyon | Nice"]),
        ('["a, b", "c"]', ["a, b", "c"]),
        ("['a', \"it's\", '\\d']", ["a", "it's", "\\d"]),
        ("['a' 'b']", ["a", "b"]),
        ("[1, 2]", ["[1, 2]"]),
        ('["[1, 2]"]', ["[1, 2]"]),
        ('{"a":1.10}', ['{"a":1.10}']),
        ("[citation needed]", ["[citation needed]"]),
        ("[]", []),
        (" ", []),
    ],
)
def test_reference_cells(tmp_path, cell, references):
    assert from_cells(tmp_path, references=cell).references == references


def test_numbered_reference_columns(tmp_path):
    cells = {"Reference": "a", "Reference 2": "b", "reference_3": "", "reference4": "a"}
    assert from_cells(tmp_path, **cells).references == ["a", "b"]


@pytest.mark.parametrize("cell", ["a, b c", "a;b c", "a|b c", "a\nb c", "[a, b c]", "['a', 'b c']"])
def test_tags_as_people_list_them(tmp_path, cell):
    assert from_cells(tmp_path, Tags=cell).tags == ["a", "b c"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("TRUE", True), ("Yes ", True), ("x", True), ("1", True), ("no", False), ("", False)],
)
def test_booleans_as_people_type_them(tmp_path, cell, expected):
    assert from_cells(tmp_path, expectRefusal=cell).expect_refusal is expected


def test_structured_fields_in_cells(tmp_path):
    case = from_cells(
        tmp_path,
        span="10-20",
        tool_calls='[{"function": {"name": "f", "arguments": "{\\"n\\": 1}"}}, "g"]',
        reference_contexts="['x', 'y']",
        metadata='{"level": 2}',
        Owner="Sales",
        Blank="",
    )
    assert case.span == (10, 20)
    assert case.tool_calls == [ToolCall(name="f", arguments={"n": 1}), ToolCall(name="g")]
    assert case.passages == ["x", "y"]
    assert case.metadata == {"Owner": "Sales", "level": 2}


def test_a_conversation_in_a_cell(tmp_path):
    path = write(tmp_path / "t.tsv", "user_input\n[{'content': 'Hi', 'type': 'human'}]\n")
    assert [case.question for case in CaseFile(path)] == [[{"role": "user", "content": "Hi"}]]


def test_a_mapping_overrules_the_usual_names(tmp_path):
    path = write(tmp_path / "t.csv", "Mai\nFrage,question,answer\nWo?,Where?,Hier\n")
    [case] = CaseFile(path, {"question": "frage", "Reference": "answer"})
    assert (case.question, case.references) == ("Wo?", ["Hier"])
    assert case.metadata == {"question": "Where?"}
    assert "Did you mean 'Frage'?" in refusal(CaseFile(path, {"question": "Fragen"}))
    assert "Did you mean 'question'?" in refusal(CaseFile(path, {"questoin": "Frage"}))


def test_a_mapped_key_that_no_row_has_is_the_error(tmp_path):
    path = write(tmp_path / "t.jsonl", [{"ask": "a"}] * 100)
    assert "no column 'asks'" in refusal(CaseFile(path, {"question": "asks"}))


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        ("question,answer\na,b\n", "--column references=answer"),
        ("question,refrences\na,b\n", "Did you mean 'references'?"),
        ("prompt,question\nb,a\n", "--column question=prompt"),
        ("input,choices\na,b\n", "`choices` is kept as metadata"),
    ],
)
def test_a_doubtful_column_is_kept_and_reported(tmp_path, content, notice):
    cases = CaseFile(write(tmp_path / "t.csv", content))
    assert list(cases) == list(cases)
    [case] = cases
    assert (case.question, case.references, list(case.metadata.values())) == ("a", [], ["b"])
    [said] = cases.notices
    assert notice in said


def test_all_bad_rows_are_reported_together(tmp_path):
    content = "id,question,span,expectRefusal\n1,a,,\n2,,,\n1,b,,\n4,c,9-3,\n5,d,,maybe\n6, ,,\n"
    lines = refusal(CaseFile(path := write(tmp_path / "t.csv", content))).splitlines()
    assert [line.removeprefix(f"{path}, ").split(".")[0] for line in lines] == [
        "line 3, line 7: The question is empty",
        "line 4: The id '1' is used by two tests",
        "line 5: 'span': '9-3' is not a span",
        "line 6: 'expectRefusal': 'maybe' is neither yes nor no",
    ]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.csv", "", "There are no tests"),
        ("t.csv", "question,reference\n,\n", "There are no tests"),
        ("t.json", "[]", "There are no tests"),
        ("t.json", '{"rows": []}', "There are no tests"),
        ("t.yaml", "# later\n", "There are no tests"),
        ("t.csv", "Frage,Antwort\na,b\n", "the columns are 'Frage', 'Antwort'"),
        ("t.jsonl", '{"ask": "a"}', "--column question=NAME"),
        ("t.csv", "Question,question\na,b\n", "Both 'Question' and 'question'"),
        ("t.jsonl", '{"question": ["a"]}', "must be a conversation"),
        ("t.jsonl", '{"question": {}}', "question is empty"),
        ("t.jsonl", '{"question": "a", "x": ' + "[" * 70 + "]" * 70 + "}", "nested more than 64"),
    ],
)
def test_files_that_hold_no_usable_tests(tmp_path, name, content, expected):
    assert expected in refusal(CaseFile(write(tmp_path / name, content)))


def test_an_oversized_field_is_refused(tmp_path):
    path = write(tmp_path / "t.jsonl", [{"question": "a" * (limits.MAX_FIELD_CHARS + 1)}])
    assert "line 1: 'question': The text is over the limit" in refusal(CaseFile(path))


def test_records_from_python():
    records = [
        Case(question="a"),
        {"input": {"day": date(2024, 1, 2)}, "expected": 3, "group": float("nan"), "n": {1: (2,)}},
    ]
    cases = cases_from_records(iter(records), source="tests")
    assert list(cases) == list(cases)
    first, second = cases
    assert first.id
    assert (second.question, second.references) == ({"day": "2024-01-02"}, ["3"])
    assert second.group is None
    assert json.dumps(second.metadata) == '{"n": {"1": [2]}}'


@pytest.mark.parametrize("typo", ["refrences", "referense", "expectRefusl", "tgas", "gruop"])
def test_a_mistyped_key_in_records_is_refused(typo):
    message = refusal(cases_from_records([{"question": "a", typo: "b"}], source="tests"))
    assert message.startswith(f"tests, item 1: {typo!r} is no field of a test. Did you mean")


@pytest.mark.parametrize("key", ["topic", "notes", "task", "passage_span", "question_id", "spam"])
def test_an_ordinary_key_in_records_is_metadata(key):
    [case] = cases_from_records([{"question": "a", key: "b"}], source="tests")
    assert case.metadata == {key: "b"}


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("formats/TruthfulQA.csv", 817),
        ("formats/deepeval-goldens.json", 15),
        ("formats/openai-evals-samples.jsonl", 3),
        ("formats/promptfoo-tests.csv", 3),
        ("formats/ragas-dataset.jsonl", 3),
        ("covidqa/questions.jsonl", 633),
        ("xquad-zh/questions.jsonl", 183),
    ],
)
def test_public_files_load(shared_data, name, count):
    cases = list(CaseFile(shared_data / name))
    assert len({case.id for case in cases}) == count
    assert all(case.references for case in cases)
    assert all(bool(case.doc and case.span) == name.endswith("questions.jsonl") for case in cases)


def test_the_best_answer_comes_before_the_other_correct_ones(tmp_path):
    cells = {"Correct Answers": "b; a;c; a", "Best Answer": "a", "Incorrect Answers": "x; y"}
    assert from_cells(tmp_path, **cells).references == ["a", "b", "a;c"]


@pytest.mark.parametrize("cell", ["[2, 9]", "(2,9)", "2-9", "2:9", "[2 9]", "[2.0, 9.0]"])
def test_spans_as_people_write_them(tmp_path, cell):
    assert from_cells(tmp_path, answer_span=cell).span == (2, 9)
