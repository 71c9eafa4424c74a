"""A wrong page fails."""

import pytest

from tests.docs.pages import Block
from tests.docs.product import check_block, check_span
from tests.docs.reader import follow

GRADE = "Save this as `a.csv`:\n\n```csv\nquestion,answer,reference\nq,x,y\n```\n\n```sh\n{}\n```\n"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (GRADE.format("calibrant grade a.csv --fail-under 1"), "exit code"),
        (GRADE.format("calibrant grade a.csv  # exits 1"), "exit code"),
        (GRADE.format("calibrant grade a.csv --fail-under 2  # exits 1"), "exit code"),
        (GRADE.format("id=$(calibrant runs show nothing)"), "exit code"),
        (GRADE.format("echo a; echo b") + "```text\nb\na\n```", "The page shows 'a'"),
        ("```python\nprint(0.75)\n```\n```text\n0.7\n```", "The page shows '0.7'"),
        ("```yaml\nscorers: [numeric]\n```", "Save this block"),
        ("```sh\necho http://127.0.0.1:8400\n```", "not started a server"),
    ],
)
def test_an_example_that_does_not_do_as_shown(tmp_path, text, complaint):
    (tmp_path / "page.md").write_text(text, encoding="utf-8")
    with pytest.raises(AssertionError, match=complaint):
        follow(tmp_path / "page.md", tmp_path)


@pytest.mark.parametrize(
    "span",
    [
        "calibrant sprint",
        "calibrant runs shew last",
        "calibrant compare A B --fail-under 1",
        "ratings agreement --colour",
        "--colour",
        "PUT suites/{suite}",
        "qa_nothing",
        "llm-wit",
        "store/colours.py",
        "python -m benchmarks.wit",
        "CALIBRANT_COLOUR=1",
    ],
)
def test_a_name_that_the_product_lacks(span):
    with pytest.raises(AssertionError):
        check_span(span)


@pytest.mark.parametrize(
    ("language", "text", "complaint"),
    [
        ("sh", "docker compose exec server calibrant keys create \\\n --colour", "--colour"),
        ("yaml", "steps:\n- run: calibrant run suite.yaml --colour", "--colour"),
        ("yaml", "systems: {a: {type: rag, documents: d, colour: 1}}", "colour"),
        ("yaml", "scorers: [{type: numeric, colour: 1}]", "colour"),
        ("toml", "[finetune]\ncolour = 1", "colour"),
    ],
)
def test_an_example_that_is_not_run_is_still_checked(language, text, complaint):
    with pytest.raises(Exception, match=complaint):
        check_block(Block(1, language, text))
