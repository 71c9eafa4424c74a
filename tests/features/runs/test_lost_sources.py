import pytest

TEXT = "Returns are open for 30 days. Shipping is free."


def notices(project, *sources, **settings):
    project.write("docs/returns.md", TEXT)
    project.write("docs/scan.pdf", "not a PDF")
    tests = [
        {"id": f"t{n}", "question": "Returns?", "references": ["30 days"], **source}
        for n, source in enumerate(sources)
    ]
    system = {"type": "rag", "documents": "docs", **settings}
    project.write("suite.yaml", {"tests": tests, "systems": {"docs": system}})
    return " ".join(project.cli("run", "suite.yaml", "--json").err.split())


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"doc": "docs/returns.md"}, "'docs/returns.md' is indexed. Did you mean 'returns.md'?"),
        ({"doc": "retruns.md", "span": [0, 5]}, "Did you mean 'returns.md'?"),
        ({"contextIds": ["retruns.md#0-47"]}, "Did you mean 'returns.md'?"),
        ({"doc": "scan.pdf"}, "scan.pdf was skipped, as it is corrupt"),
        ({"doc": "returns.md", "span": [40, 48]}, "has 47 characters"),
        ({"doc": "returns.md", "span": [5, 34], "passages": [TEXT[:29]]}, "other text at [5, 34)"),
        ({"doc": "returns.md", "passages": ["open for 14 days"]}, "does not hold"),
    ],
)
def test_a_source_that_is_not_indexed_is_named_with_its_cause(project, source, cause):
    told = notices(project, {"doc": "returns.md"}, source)
    assert "1 of 2 tests" in told
    assert "'t1' (test 2)" in told
    assert cause in told


def test_excluded_sources_are_all_counted_and_a_few_named(project):
    sources = [{"doc": "returns.md", "span": [30, 40]}] * 8
    told = notices(project, *sources, exclusions=[{"doc": "returns.md", "span": [30, 47]}])
    assert "8 of 8 tests" in told
    assert told.count("is under `exclusions`") == 5
    assert "and 3 more" in told


def test_whatever_the_scorers_would_match_gives_no_notice(project):
    told = notices(
        project,
        {},
        {"doc": "./returns.md", "span": [0, 47]},
        {"doc": "/srv/kb/returns.md"},
        {"doc": "returns.md", "span": [21, 28], "passages": ["returns are OPEN for 30 days"]},
        {"doc": "returns.md", "passages": ["shipping  is free"]},
        {"contextIds": ["returns.md#0-47", "returns.md"]},
    )
    assert "The source of" not in told
