import csv
import io
import json
import os
import tracemalloc
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from calibrant.files import limits
from calibrant.files.remarks import Remarks
from calibrant.files.table import read_table
from tests.support.user_files import refusal, write, write_workbook

CLEAN = [
    {"question": "Where, exactly?", "reference": "0042"},
    {"question": "谁?", "reference": "no"},
]


def is_known(name):
    return name.strip().lower() in ("question", "reference", "prompt")


def rows(path, remarks=None):
    return read_table(path, remarks or Remarks(path.name), is_known)


def values(path):
    return [row.values for row in rows(path)]


def test_csv_spectrum(shared_data):
    tables = sorted((shared_data / "formats/csv-spectrum/csvs").glob("*.csv"))
    assert len(tables) == 11
    for table in tables:
        expected = (table.parents[1] / "json" / f"{table.stem}.json").read_bytes()
        assert values(table) == json.loads(expected), table.name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", 'question,reference\n"Where, exactly?",0042\n谁?,no\n'),
        ("T.CSV", '\ufeffquestion,reference\r\n"Where, exactly?",0042\r\n谁?,no'),
        ("t.csv", 'question,reference\r"Where, exactly?",0042\r谁?,no\r'),
        ("t.csv", "question;reference\nWhere, exactly?;0042\n谁?;no\n"),
        ("t.csv", "question\treference\nWhere, exactly?\t0042\n谁?\tno\n"),
        ("t.tsv", "question\treference\nWhere, exactly?\t0042\n谁?\tno\n"),
        ("t.csv", "sep=~\nquestion~reference\nWhere, exactly?~0042\n谁?~no\n"),
        ("t.csv", "Tests, May\n\nquestion;reference\nWhere, exactly?;0042\n谁?;no\n"),
        ("t.csv", 'Prompt,Be brief\n,\nquestion,reference\n"Where, exactly?",0042\n谁?,no\n'),
        ("t.csv", '\n\nquestion,reference\n\n"Where, exactly?",0042\n , \n谁?,no\n,\n\n'),
        ("t.csv", 'question,reference,,\n"Where, exactly?",0042,,\n谁?,no,,\n'),
        ("t.csv", 'question,reference\n"Where, exactly?",0042,\n谁?,no,\n'),
        ("t.csv", ' question ,reference \n"Where, exactly?",0042\n谁?,no\n'),
        ("t.csv", 'question, reference\n"Where, exactly?", "0042"\n谁?, no\n'),
        ("t.csv", 'question,reference\n"Where, exactly?",0042\nquestion,reference\n谁?,no\n'),
        ("t.json", json.dumps(CLEAN)),
        ("t.json", "\ufeff" + json.dumps({"version": 1, "rows": CLEAN})),
        ("t.json", json.dumps({"data": {"items": CLEAN}})),
        ("t.json", json.dumps({"authors": [{"name": "a"}], "rows": CLEAN})),
        ("t.JSONL", "\r\n\r\n".join(map(json.dumps, CLEAN))),
        (
            "t.yml",
            "- {question: 'Where, exactly?', reference: 0042}\n- question: 谁?\n  reference: no",
        ),
    ],
)
def test_a_file_as_saved_reads_like_the_clean_one(tmp_path, name, content):
    assert values(write(tmp_path / name, content)) == CLEAN


@given(
    table=st.lists(st.tuples(*[st.text('ab,;\t|"\n\r 谁')] * 2).filter(lambda r: r[0].strip())),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, table, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([CLEAN[0], *table])
    path = write(tmp_path_factory.getbasetemp() / "written.csv", text.getvalue())
    assert [tuple(row.values()) for row in values(path)] == table


def test_one_column_needs_no_quotes(tmp_path):
    path = write(tmp_path / "t.csv", "question\nWhere, exactly?\nWho?\n")
    assert values(path) == [{"question": "Where, exactly?"}, {"question": "Who?"}]


def test_a_value_that_names_a_column_is_no_header(tmp_path):
    path = write(tmp_path / "t.csv", "Satz,Art\nWo?,question\nHier.,statement\n")
    assert [row["Art"] for row in values(path)] == ["question", "statement"]


def test_places_are_the_lines_that_an_editor_shows(tmp_path):
    path = write(tmp_path / "t.csv", 'Title\n\nquestion,reference\n"a\nb",1\n\nc,2\n')
    remarks = Remarks("t.csv")
    assert [row.place for row in rows(path, remarks)] == ["line 4", "line 7"]
    assert remarks.notices[0].startswith("t.csv, line 3: This is the header")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('a,1\n"b,2\nc,3\n', "line 3: A quote opens a cell and is never closed"),
        ('"a,1\nb,2\n"c,3\n', "line 2: A quote opens a cell, but the next"),
        ('"a,1\nb,5"\nc,3\n', "line 2: The row lacks cells"),
        ("a, b,1\nc,2\nd, e,3\n", "line 2, line 4: The row has more cells"),
        ("a, b,\nc,2\n", "line 2: The row has more cells"),
    ],
)
def test_stray_quotes_and_separators_are_refused(tmp_path, body, expected):
    assert expected in refusal(rows(write(tmp_path / "t.csv", "question,reference\n" + body)))


def test_a_short_row_is_filled_and_reported(tmp_path):
    remarks = Remarks("t.csv")
    [row] = rows(write(tmp_path / "t.csv", "question,reference\na\n"), remarks)
    assert row.values == {"question": "a", "reference": ""}
    assert "line 2: The row has fewer cells" in remarks.notices[0]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.csv", "question,question\na,b\n", "line 1: Two columns are called 'question'"),
        ("t.csv", b"question\n" + b"a\n" * 9000 + b"caf\xe9\n", "line 9002: The file is not UTF-8"),
        ("t.csv", "question\na\n".encode("utf-16"), "line 1: The file is not UTF-8"),
        ("t.json", b'[\n"caf\xe9"]', "line 2: The file is not UTF-8"),
        ("t.json", '[{"a": 1},\n]', "This is not valid JSON"),
        ("t.json", '{"a": 1}\n{"a": 2}', "name the file .jsonl"),
        ("t.json", '[{"a": 1, "a": 2}]', "The key 'a' stands twice"),
        ("t.json", '{"a": [{"x": 1}], "b": [{"x": 1}]}', "several lists of rows: 'a', 'b'"),
        ("t.json", "[" * 100_000, "nested more than 64"),
        ("t.jsonl", '{"a": 1}\n{"a": \n{"a": 2}\n{"a": ', "line 2, line 4: This is not valid JSON"),
        ("t.jsonl", '[\n{"a": 1}\n]', "Name it .json"),
        ("t.jsonl", "[1]\n", "line 1: Each row must be a mapping"),
        ("t.yaml", "- a: 1\n- text\n", "item 2: Each row must be a mapping"),
        ("t.xlsx", "question,reference\n", "not a readable .xlsx workbook"),
        ("t.pdf", "", "Use .csv, .tsv"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, expected):
    message = refusal(rows(write(tmp_path / name, content)))
    assert name in message
    assert expected in message


def test_a_missing_file_and_a_folder(tmp_path):
    assert "does not exist" in refusal(rows(tmp_path / "t.xlsx"))
    (tmp_path / "t.csv").mkdir()
    assert "is a folder" in refusal(rows(tmp_path / "t.csv"))


def test_reading_stops_once_there_are_plenty_of_problems(tmp_path):
    message = refusal(rows(write(tmp_path / "t.jsonl", "nonsense\n" * 10_000)))
    assert "line 10 and 40 more" in message
    assert "there may be more" in message


@pytest.mark.parametrize(
    ("name", "limit"), [("t.csv", limits.MAX_STREAMED_BYTES), ("t.json", limits.MAX_DOCUMENT_BYTES)]
)
def test_an_oversized_file_is_refused_unread(tmp_path, name, limit):
    os.truncate(write(tmp_path / name, ""), limit + 1)
    assert "over the limit" in refusal(rows(tmp_path / name))


def test_a_long_cell_is_read_and_an_endless_line_refused(tmp_path, monkeypatch):
    path = write(tmp_path / "t.csv", f"question,reference\n{'a' * 500_000},b\n")
    assert len(values(path)[0]["question"]) == 500_000
    monkeypatch.setattr(limits, "MAX_LINE_CHARS", 1000)
    assert "line 2: The line is over the limit" in refusal(rows(path))


@pytest.mark.parametrize(("name", "line"), [("t.csv", "{}"), ("t.jsonl", '{{"question": "{}"}}')])
def test_rows_stream(tmp_path, name, line):
    head = "question\n" if name == "t.csv" else ""
    path = write(tmp_path / name, head + (line.format("a" * 4000) + "\n") * 2000)
    tracemalloc.start()
    try:
        assert sum(1 for _ in rows(path)) == 2000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


def test_a_workbook_is_read_from_the_sheet_that_has_the_table(tmp_path):
    path = write_workbook(
        tmp_path / "T.XLSX",
        Blank=[],
        Notes=[["Read me"], ["Prompt"], ["Be brief"]],
        Tests=[[], [None, "May"], [None, " question", "reference"], [], [None, "Who?", "0042"]],
    )
    remarks = Remarks("t")
    [row] = rows(path, remarks)
    assert (row.place, row.values) == ("row 5", {"question": "Who?", "reference": "0042"})
    assert "The sheet 'Tests' is read, and not 'Notes'" in remarks.notices[0]


def test_workbook_values_read_as_shown(tmp_path):
    shown = {
        42: "42",
        0.1 + 0.2: "0.3",
        12345678901234: "12345678901234",
        0.00001: "0.00001",
        True: "TRUE",
        date(2024, 1, 2): "2024-01-02",
        datetime(2024, 1, 2, 9, 30): "2024-01-02 09:30",
        time(9, 30, 5): "09:30:05",
        timedelta(hours=26): "26:00:00",
    }
    path = write_workbook(tmp_path / "t.xlsx", A=[["reference"], *([value] for value in shown)])
    assert [row["reference"] for row in values(path)] == list(shown.values())


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    table = [[None, "question", "reference"], [None, "a", "x"], [None, "b"], [None, "c"]]
    book = load_workbook(path := write_workbook(tmp_path / "t.xlsx", A=table))
    book["A"].merge_cells("C2:C3")
    book.save(path)
    assert [row["reference"] for row in values(path)] == ["x", "x", ""]


def test_a_workbook_that_would_fill_the_memory_is_refused(tmp_path, monkeypatch):
    book = load_workbook(path := write_workbook(tmp_path / "t.xlsx", A=[["question"], ["a"]]))
    book["A"]["XFD1048576"] = "stray"
    book.save(path)
    assert "column XFD and row 1048576" in refusal(rows(path))

    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", limits.MEGABYTE)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * limits.MEGABYTE)
    assert "Unpacked, the workbook is over the limit" in refusal(rows(path))


def test_a_number_keeps_the_zeros_and_percent_sign_of_its_format_and_is_never_rounded(tmp_path):
    shown = [
        (42, "0000", "0042"),
        (1.1, "0.00", "1.10"),
        (0.5, "0%", "50%"),
        (0.07, "0.00%", "7.00%"),
        (0.456, "0%", "45.6%"),
        (4.5, "0", "4.5"),
        (0, "0.0", "0.0"),
        (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "-1234.50"),
        (21391234, "00000\\-0000", "02139-1234"),
        (1500, "0.00E+00", "1500"),
        ("7", "0000", "7"),
    ]
    book = load_workbook(path := write_workbook(tmp_path / "t.xlsx", Notes=[], Tests=[]))
    book["Tests"]["B3"], book["Tests"]["C3"] = "question", "reference"
    for row, (value, number_format, _) in enumerate(shown, 4):
        book["Tests"].cell(row, 2, 1)
        book["Tests"].cell(row, 3, value).number_format = number_format
    book.save(path)
    rows = [row.values for row in read_table(path, Remarks("t"), is_known)]
    assert rows == [{"question": "1", "reference": text} for _, _, text in shown]


def test_code_fences_around_a_table_are_no_rows(tmp_path):
    path = write(tmp_path / "t.csv", "```csv\nquestion\nWhy?\n```\n")
    assert [row.values for row in read_table(path, Remarks("t"), is_known)] == [
        {"question": "Why?"}
    ]


@pytest.mark.parametrize("name", ["t.xls", "t.ODS", "t.numbers"])
def test_another_kind_of_spreadsheet_is_to_be_saved_again(tmp_path, name):
    assert "save it as .xlsx or CSV" in refusal(rows(write(tmp_path / name, "")))
