import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from calibrant.features.reports.formats.markdown import MAX_BYTES
from tests.support.evidence import FAILED, evidence, trial
from tests.support.reports import rendered, runs_saying


def as_html(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def tags(html):
    return re.findall(r"<[^>]*>", html)


def test_the_verdict_leads_and_what_was_left_out_is_not_folded_away():
    text = rendered("markdown", evidence([1, 1, FAILED, FAILED], cost_usd=None), fail_under=0.7)
    assert text.startswith("### ❌ Gate failed for bot.")
    unfolded = text.partition("<details>")[0]
    assert "| 2 of 4 | unknown |" in unfolded
    assert FAILED.reasoning in unfolded


@pytest.mark.parametrize(
    "text",
    [
        "a | b \\| c",
        "</details><img src=x>",
        "[a](b) ![c](d) <http://e.example>",
        "`a` **b** _c_ ~~d~~ &amp;",
        "- a",
        "1. a",
        "# a",
        "> a",
        "a\n\n```\nb",
    ],
)
def test_users_text_adds_no_markup_and_reads_as_written(text):
    html = as_html(rendered("markdown", *runs_saying(text)))
    assert tags(html) == tags(as_html(rendered("markdown", *runs_saying("harmless"))))
    assert f"<td>{' '.join(text.split())}</td>" in unescape(html).replace("\u2060", "")


@pytest.mark.parametrize(
    "text", ["@someone", "#12", "GH-12", "https://a.example", "www.a.example", ":smile:"]
)
def test_nothing_is_left_for_the_forge_to_link(text):
    assert text not in as_html(rendered("markdown", *runs_saying(text)))


def test_no_line_is_a_quick_action():
    assert "\n/close" not in rendered("markdown", *runs_saying("/close"))


def test_a_large_report_still_fits_in_a_comment():
    long = "商" * 500
    tests = [trial(0, tags=[f"{n}{long}"], answer=long) for n in range(3)]
    runs = [
        evidence(tests, system=f"{n}{long}", id=f"r{n}", status="stopped", stop_reason=f"{n}{long}")
        for n in range(30)
    ]
    text = rendered("markdown", *runs)
    assert len(text.encode()) <= MAX_BYTES
    assert text.endswith("The HTML report has everything._\n")
    assert text.count("<details>") == text.count("</details>")
