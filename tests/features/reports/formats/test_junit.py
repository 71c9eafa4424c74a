from xml.etree import ElementTree

from hypothesis import example, given
from hypothesis import strategies as st

from calibrant.features.reports.formats import junit
from tests.support.evidence import ERROR, FAILED, PENDING, SKIPPED, evidence, scorer, trial
from tests.support.fuzzing import examples
from tests.support.reports import rendered, runs_saying


def parsed(*runs, **gate):
    return ElementTree.fromstring(rendered("junit", *runs, **gate).encode())


def test_each_kind_of_result_has_its_element_and_is_counted():
    (suite,) = parsed(evidence([1, 0.2, ERROR, FAILED, SKIPPED, PENDING]))
    cases = suite.findall("testcase")
    kinds = [[child.tag for child in case] for case in cases]
    assert kinds == [[], ["failure"], ["error"], ["error"], ["skipped"], ["skipped"]]
    assert [suite.get(n) for n in ("tests", "failures", "errors", "skipped")] == list("6122")
    assert "Score 0.200 is below 0.7." in cases[1][0].text
    assert "Worth 0.2." in cases[1][0].text
    assert ERROR.error in cases[2][0].text
    assert FAILED.reasoning in cases[3][0].text


def test_a_failure_names_the_scorer_whose_own_threshold_was_missed():
    run = evidence([{"a": 1, "b": 0.8}], scorers=[scorer("a"), scorer("b", threshold=0.9)])
    assert parsed(run).find(".//failure").get("message") == "b 0.800 is below 0.9."


def test_names_are_unique_across_repeats_and_runs_of_one_system():
    tests = [trial(1, 0, question="Same?"), trial(1, 0, question="Same?")]
    root = parsed(evidence(tests, id="r1"), evidence(tests, id="r2"))
    assert len({(c.get("classname"), c.get("name")) for c in root.iter("testcase")}) == 8


def test_a_gate_is_a_case():
    failed = parsed(evidence([1, 0]), fail_under=0.9).find("testsuite[@name='gates']/testcase")
    passed = parsed(evidence([1, 0]), fail_under=0.5).find("testsuite[@name='gates']/testcase")
    assert "0.9" in failed.find("failure").text
    assert list(passed) == []


def test_markup_stays_text():
    text = '<script>"a" & b]]></script>'
    root = parsed(*runs_saying(text))
    assert f"Answer: {text}" in root.find(".//failure").text
    assert root.find(".//script") is None


@examples(30)
@given(st.text())
@example("\x00\x1b[31m\x0c\ufffe\uffff")
def test_any_text_leaves_the_file_readable(text):
    assert len(parsed(*runs_saying(f"x{text}")).findall(".//testcase")) == 6


def test_a_large_run_keeps_every_case_and_gives_up_details(monkeypatch):
    # The real limit's 290 bytes for each of 100,000 results, at a smaller scale.
    monkeypatch.setattr(junit, "MAX_BYTES", 290 * 500)
    failing = trial(0, question="商店几点开门？" * 30, answer="x" * 3000)
    run = evidence([failing, ERROR.model_copy(update={"error": "<&>" * 500})] * 250)
    text = rendered("junit", run).encode()
    cases = list(ElementTree.fromstring(text).iter("testcase"))
    assert len(text) < 300 * 500
    assert [case[0].tag for case in cases] == ["failure", "error"] * 250
    assert cases[-2][0].text == "Score 0.000 is below 0.7."
    monkeypatch.setattr(junit, "MAX_BYTES", 600 * 500)
    first, *_, last = parsed(run).iter("failure")
    assert "Answer: xxx" in first.text
    assert "Answer" not in last.text
