import csv

import pytest

from calibrant.domain.case import Case
from calibrant.features.generation.formats import renderer_for
from calibrant.features.generation.records import Generation
from calibrant.files.cases import CaseFile

AWKWARD = [
    "=1+1",
    "-5 °C",
    "@home",
    "0042",
    "1.10",
    "no",
    '["a", "b"]',
    "a: b # c",
    "商店；\x1b[1m",
]


def written(path, tests):
    generation = Generation(
        method="model",
        requested_count=len(tests),
        test_count=len(tests),
        unanswerable_count=0,
        dropped={},
        document_count=1,
        covered_document_count=1,
        tests=tests,
    )
    path.write_text("".join(renderer_for(path)(generation)), encoding="utf-8", newline="")
    return path


def cells_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [cell for row in csv.reader(file) for cell in row]


@pytest.mark.parametrize("suffix", ["yaml", "json", "jsonl", "CSV"])
def test_every_format_reads_back_as_the_same_tests(tmp_path, suffix):
    tests = [
        Case(
            id=f"q-{number}",
            question=f'What is "{text}", {{{{ x }}}}?',
            references=[text],
            doc="a, b/页.md",
            span=(number, 100),
            passages=[f"{text}\r\n  and | more"],
            group="a, b/页.md",
            tags=["generated", "fill-in-the-blank"],
            metadata={"method": "model", "model": text},
        )
        for number, text in enumerate(AWKWARD)
    ]
    tests.append(Case(id="q-last", question="Who?", expect_refusal=True))
    file = CaseFile(written(tmp_path / f"tests.{suffix}", tests))
    assert list(file) == tests
    assert file.notices == []


def test_no_csv_cell_is_a_formula(tmp_path):
    fields = {"references": ["=2"], "passages": ["+2 is it"], "doc": "@a.md", "group": "@a.md"}
    path = written(tmp_path / "tests.csv", [Case(id="q", question="=1+1 gives?", **fields)])
    assert not [cell for cell in cells_of(path) if cell.lstrip().startswith(tuple("=+-@"))]
    [case] = CaseFile(path)
    assert (case.question, case.doc) == ("Q: =1+1 gives?", "./@a.md")
    assert (case.references, case.passages) == (["=2"], ["+2 is it"])
