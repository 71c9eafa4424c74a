import io
import sys

import pytest

from calibrant.interfaces.cli import console
from calibrant.interfaces.cli.show.findings import show_comparison, show_runs
from tests.support.evidence import ERROR, FAILED, evidence, trial
from tests.support.reports import diagnosed_run, index_without, report, runs_saying


@pytest.fixture
def printed(monkeypatch):
    """What `show(*arguments)` writes to an 80-column pipe or terminal."""

    def printed(show, *arguments, encoding="utf-8", terminal=False):
        stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, errors="backslashreplace")
        stream.isatty = lambda: terminal
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            patch.setenv("COLUMNS", "80")
            patch.setenv("TERM", "unknown")  # no styles, so that lines can be measured
            patch.delenv("FORCE_COLOR", raising=False)
            console.stdout.cache_clear()
            show(*arguments)
        stream.seek(0)
        return stream.read()

    yield printed
    console.stdout.cache_clear()


def show(findings):
    show_runs(findings.summaries, findings.comparisons, findings.gates)


def test_the_verdict_comes_first_then_scores_gaps_and_failures(printed):
    wrong = trial(0.25, answer="Lyon.", references=["Paris"])
    run = evidence([1, wrong, FAILED, ERROR], cost_usd=None)
    text = printed(show, report(run, fail_under=0.7))
    assert text.startswith("✗ Gate failed for bot.")
    parts = ["0.625", "unknown", "2 of 4 scored; 1 error", FAILED.reasoning, "Paris", "Worth 0.25."]
    places = [text.index(part) for part in parts]
    assert places == sorted(places)


@pytest.mark.parametrize("text", ["[bold]a[/red]", "{{ 2+3 }}", ":smile:"])
def test_users_text_is_shown_as_written(printed, text):
    findings = report(*runs_saying(text))
    for output in printed(show, findings), printed(show_comparison, findings.comparisons[0]):
        assert f"{text}2" in output
        assert f"now       {text}\n" in output


def test_escape_sequences_are_spelled_out(printed):
    findings = report(*runs_saying("\x1b[2J\x9b\x07\u202e"))
    output = printed(show, findings) + printed(show_comparison, findings.comparisons[0])
    assert r"\x1b[2J\x9b\x07\u202e" in output
    assert output.replace("\n", "").isprintable()


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_legacy_locale_gets_plain_symbols(printed, encoding):
    findings = report(evidence([1, trial(0, answer="商")]), fail_under=0.9)
    text = printed(show, findings, encoding=encoding)
    assert text.startswith("x Gate failed")
    assert text.count("\\u") == text.count("\\u5546") == 1


@pytest.mark.parametrize("terminal", [False, True])
def test_run_ids_are_never_cut_or_wrapped(printed, terminal):
    ids = ["run_" + digit * 32 for digit in "12"]
    findings = report(*(evidence([1, 0], system="long name " * 12, id=id) for id in ids))
    comparison = findings.comparisons[0]
    for function, argument in (show, findings), (show_comparison, comparison):
        words = printed(function, argument, terminal=terminal).split()
        assert {word.strip("().") for word in words if "run_" in word} == set(ids)


def test_five_systems_with_many_tags_stay_compact(printed):
    def run(rank):
        tests = [
            trial({"a": n % 6 >= rank, "b": 0.9}, tags=[f"tag-{n % 30}"], answer="word " * 200)
            for n in range(60)
        ]
        return evidence(tests, system=f"system-{rank}")

    lines = printed(show, report(*map(run, (3, 1, 5, 2, 4))), terminal=True).splitlines()
    assert len(lines) <= 65
    assert max(map(len, lines)) <= 80
    ranked = [line.split()[1] for line in lines if line[1:3] == ". "]
    assert ranked == [f"system-{rank}" for rank in range(1, 6)]
    assert "and 22 more in the report" in lines


def test_a_comparison_shows_its_verdict_caveats_and_regressions(printed):
    old = evidence([trial(1, answer="Paris.")] * 20 + [1], system="old")
    new = evidence([trial(0, answer="Lyon.")] * 20 + [ERROR], system="new")
    text = printed(show_comparison, report(old, new).comparisons[0])
    assert text.startswith("✗ new is worse than old by 1.000.")
    assert "1 error" in text
    assert "Where new fell below old (5 of 20)" in text
    assert "was       Paris.\n    now       Lyon.\n" in text


def test_why_tests_failed_in_total_and_one_by_one(printed):
    text = printed(show, report(diagnosed_run()))
    assert "Why bot failed (5 of 6)\n  3  Cut by k. Add a reranker" in text
    assert "    cause     The source, a.md, got lost.\n" in text
    before = evidence([1] * 6, system="old")
    assert "got lost" in printed(show_comparison, report(before, diagnosed_run()).comparisons[0])


def test_errors_point_to_a_retry(printed):
    assert "`calibrant retry run-bot`" in printed(show, report(evidence([1, ERROR])))


def test_the_release_and_the_skipped_documents_are_named(printed):
    index = index_without(*(f"{number}.pdf" for number in range(7)))
    text = printed(show, report(evidence([1], release="bot@3", indexes=[index])))
    assert "bot: 7 documents skipped, and so not searched\n    0.pdf: It is a scan.\n" in text
    assert "and 2 more in the report" in text
    assert text.endswith("run-bot  bot     bot@3\n")
