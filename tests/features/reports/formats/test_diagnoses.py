import csv
import io
from typing import get_args
from xml.etree import ElementTree

import pytest

from calibrant.domain.result import DiagnosisKind
from calibrant.features.reports.formats import diagnoses
from calibrant.features.reports.summary import summarize
from tests.support.evidence import evidence
from tests.support.reports import diagnosed, diagnosed_run, index_without, rendered


def test_totals_add_up_to_the_failures_and_name_a_k_to_try():
    totals = diagnoses.totals(summarize(diagnosed_run()))
    counts = [(total.kind, total.number) for total in totals]
    assert counts == [("cut-by-k", 3), ("never-retrieved", 1), (None, 1)]
    assert "at 6 it keeps half" in totals[0].suggestion


@pytest.mark.parametrize("kind", get_args(DiagnosisKind))
def test_every_kind_has_its_words(kind):
    (total,) = diagnoses.totals(summarize(evidence([diagnosed(kind, 5)])))
    assert total.label
    assert total.suggestion.endswith(".")


@pytest.mark.parametrize("format", ["html", "markdown", "junit"])
def test_a_run_without_retrieval_says_nothing_of_it(format):
    assert "Not diagnosed" not in rendered(format, evidence([1, 0]))
    assert "Give these tests a source" in rendered(format, diagnosed_run())


def test_markdown():
    text = rendered("markdown", diagnosed_run())
    assert "| bot | Cut by k | 3 | Add a reranker" in text
    assert "| The source, a.md, got lost. match: scored 0.00 |" in text


def test_csv():
    passed, lost, *_ = csv.DictReader(io.StringIO(rendered("csv", diagnosed_run())))
    columns = ("diagnosis", "diagnosis_explanation", "release", "index_id")
    assert [passed[name] for name in columns] == [""] * 4
    expected = ["never-retrieved", "The source, a.md, got lost.", "docs@2", "idx_7"]
    assert [lost[name] for name in columns] == expected


def test_junit():
    root = ElementTree.fromstring(rendered("junit", diagnosed_run()).encode())
    assert root.find(".//property[@name='diagnosis.cut-by-k']").get("value") == "3"
    failure = root.find(".//failure")
    assert failure.get("message") == "Score 0.000 is below 0.7. The source, a.md, got lost."
    assert "Route: release docs@2, index idx_7" in failure.text


@pytest.mark.parametrize("format", ["html", "markdown"])
def test_releases_are_named_and_skipped_documents_told_once(format):
    indexes = [index_without("a.pdf", "b.pdf")]
    runs = [evidence([1], system=name, release=f"{name}@3", indexes=indexes) for name in "xy"]
    text = rendered(format, *runs).replace("\u2060", "")
    assert "x and y: 2 documents skipped" in text
    assert text.count("b.pdf: It is a scan.") == 1
    assert "y@3" in text
