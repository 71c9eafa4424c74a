import csv
import io

import pytest

from tests.support.evidence import ERROR, FAILED, evidence, trial
from tests.support.reports import rendered, runs_saying


def table(*runs):
    saved = io.BytesIO(rendered("csv", *runs).encode())
    return list(csv.DictReader(io.TextIOWrapper(saved, encoding="utf-8-sig", newline="")))


def test_one_row_for_each_result_under_the_scorers_of_all_runs():
    first = evidence([trial({"a": 1}, {"a": 0.5}), trial(ERROR, {"a": FAILED})], system="x")
    rows = table(first, evidence([{"b": 0}], system="y"))
    assert [(r["system"], r["repeat"], r["status"], r["a.score"], r["b.score"]) for r in rows] == [
        ("x", "0", "scored", "1.0", ""),
        ("x", "1", "scored", "0.5", ""),
        ("x", "0", "error", "", ""),
        ("x", "1", "unscored", "", ""),
        ("y", "0", "scored", "", "0.0"),
    ]
    assert rows[3]["a.reasoning"] == FAILED.reasoning


def test_a_tables_other_columns_come_back():
    own = [{"Region": "=EU", "score": 3}, {"=x": ["é"]}]
    rows = table(evidence([trial(1, metadata=each) for each in own]))
    assert [list(row.items())[-3:] for row in rows] == [
        [("metadata.Region", "'=EU"), ("metadata.score", "3"), ("metadata.=x", "")],
        [("metadata.Region", ""), ("metadata.score", ""), ("metadata.=x", '["é"]')],
    ]


def test_excel_is_told_the_encoding_and_numbers_are_not_quoted():
    text = rendered("csv", evidence([0.25]))
    assert text.startswith("\ufeff")
    assert ',"scored",0.25,' in text


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "＝1", "\t=1", "\n=1", " =1"])
def test_no_cell_is_a_formula(text):
    rows = table(*runs_saying(text))
    assert rows[0]["answer"] == f"'{text}"
    cells = [cell for row in rows for pair in row.items() for cell in pair]
    assert not [cell for cell in cells if cell.startswith(text)]


def test_other_text_is_unchanged():
    text = '商店, "九点"; a=b\n- second line'
    assert table(evidence([trial(1, answer=text)]))[0]["answer"] == text


def test_a_cell_is_kept_within_what_excel_holds():
    answer = table(evidence([trial(1, answer="a" + "😀" * 20_000)]))[0]["answer"]
    assert len(answer.encode("utf-16-le")) // 2 <= 32_767
    assert answer.endswith("😀 [shortened]")
