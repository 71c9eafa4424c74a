import pytest

from calibrant.files.answers import AnswerTable
from calibrant.files.cases import CaseFile
from tests.support.user_files import refusal, write


@pytest.mark.parametrize(
    ("cell", "references"),
    [
        ("Paris", ["Paris"]),
        ("Note: 0042", ["Note: 0042"]),
        ("python", ["python"]),
        ("contains: Paris", ["Paris"]),
        ("similar(0.8):Paris", ["Paris"]),
        ("similar:cosine(0.8):Paris", ["Paris"]),
        ("similar:dot product", ["dot product"]),
        ("rouge-l:Paris", ["Paris"]),
        ("icontains-any: a, b\\, c", ["a", "b, c"]),
        ("not-contains: Lyon", []),
        ("is-json", []),
        ("grade: Is polite", []),
        ("javascript: output.length < 9", []),
        ("file://check.py", []),
        ("equals: file://answer.txt", []),
        ("equals: {{city}}", []),
    ],
)
def test_an_assertion_becomes_a_reference_or_a_notice(tmp_path, cell, references):
    cases = CaseFile(write(tmp_path / "t.tsv", f"city\t__expected\nFrance\t{cell}\n"))
    [case] = cases
    assert (case.question, case.references) == ("France", references)
    assert ("skippedAssertions" in case.metadata) == (not references)
    assert ["line 2: The assertion" in n for n in cases.notices] == ([] if references else [True])


def test_columns_of_its_own(tmp_path):
    content = (
        "topic,context,__providerOutput,__expected1,__description,__metadata:tags[]\n"
        'Tides,The moon pulls.,No.,is-refusal,First,"sea,moon\\,sun"\n'
    )
    [(_, case, answer)] = AnswerTable(write(tmp_path / "t.csv", content))
    assert (case.question, case.tags, case.expect_refusal) == ("Tides", ["sea", "moon,sun"], True)
    assert case.metadata["description"] == "First"
    assert (answer.text, answer.contexts[0].text) == ("No.", "The moon pulls.")


def test_a_config_file(tmp_path):
    content = """
providers: [{id: echo}]
defaultTest: {assert: [{type: is-json}]}
tests:
  - description: Price
    vars: {query: How much?, language: en}
    assert:
      - {type: equals, value: 1.10}
      - {type: python, value: "raise SystemExit"}
  - vars: {city: file://city.txt}
"""
    cases = CaseFile(write(tmp_path / "promptfooconfig.yaml", content))
    first, second = cases
    assert (first.question, first.references) == ("How much?", ["1.10"])
    assert first.metadata["language"] == "en"
    assert second.question == "file://city.txt"
    for said, part in zip(cases.notices, ["defaultTest", "never run", "not followed"], strict=True):
        assert part in said


def test_several_variables_need_a_mapping(tmp_path):
    path = write(tmp_path / "t.yaml", "- vars: {language: French, phrase: Hello}\n")
    assert "the columns are 'language', 'phrase'" in refusal(CaseFile(path))
    assert [case.question for case in CaseFile(path, {"question": "phrase"})] == ["Hello"]
