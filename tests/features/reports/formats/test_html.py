import pytest
from playwright.sync_api import expect

from calibrant.domain.answer import Answer
from calibrant.domain.run import Evidence
from calibrant.features.reports.formats import render
from calibrant.features.reports.report import Report
from calibrant.features.reports.summary import summarize
from tests.support.evidence import ERROR, FAILED, PENDING, evidence, trial
from tests.support.reports import diagnosed, diagnosed_run, rendered, runs_saying


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. Any script error, breach of its policy or request fails the test."""
    page = browser.new_page()
    path = tmp_path / "report.html"
    problems = []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url == path.as_uri() or problems.append(request))

    def visit(*runs, **gate):
        path.write_bytes(rendered("html", *runs, **gate).encode())
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert problems == []


def listed(page):
    return page.locator(".labels code")


def test_filters(visit):
    refused = trial(0, answer="I cannot help.", refusal=True, tags=["billing"])
    old = evidence([1, 0, 1, 1, 1, trial(0.1, tags=["billing"]), 1], system="old")
    new = evidence([1, 1, 0.5, ERROR, FAILED, refused, PENDING], system="new")
    page = visit(old, new)
    expect(listed(page)).to_have_text(["t2", "t5", "t1", "t3", "t4", "t0", "t6"])
    for choices, ids in [
        ({"change": "Regressed"}, ["t2", "t5"]),
        ({"change": "Improved"}, ["t1"]),
        ({"tag": "billing"}, ["t5"]),
        ({"outcome": "Error"}, ["t3"]),
        ({"outcome": "Unscored"}, ["t4"]),
        ({"outcome": "Refusal"}, ["t5"]),
        ({"outcome": "Not finished"}, ["t6"]),
        ({"outcome": "Failed", "run": "old", "order": "As in the suite"}, ["t1", "t5"]),
        ({"outcome": "Passed", "run": "new", "order": "As in the suite"}, ["t0", "t1"]),
    ]:
        for name, label in choices.items():
            page.select_option(f"[name={name}]", label=label)
        expect(listed(page)).to_have_text(ids)
        page.evaluate("document.forms.filters.reset()")
    page.get_by_label("Search").fill("HELP cannot")
    expect(listed(page)).to_have_text(["t5"])
    page.get_by_label("Search").fill("nothing says this")
    expect(page.get_by_text("No test matches.")).to_be_visible()
    page.get_by_role("button", name="Clear filters").click()
    expect(listed(page)).to_have_count(7)


def test_a_cause_leads_to_its_tests(visit):
    other = evidence([diagnosed("cut-by-k", 5, "<img src=x>"), 1, 1, 1, 1, 1], system="other")
    page = visit(diagnosed_run(), other)
    page.locator("#why details", has_text="bot").get_by_role("link", name="Cut by k").click()
    expect(listed(page)).to_have_text(["t2", "t3", "t4"])
    expect(page.locator(".diagnosis").first).to_have_text("Cut by kThe source, a.md, got lost.")
    expect(page.locator(".route").first).to_have_text("Release docs@2 · Index idx_7")
    page.select_option("[name=run]", label="other")
    expect(page.locator(".diagnosis")).to_contain_text("<img src=x>")
    page.get_by_role("button", name="Clear filters").click()
    page.select_option("[name=diagnosis]", label="Never retrieved")
    expect(listed(page)).to_have_text(["t1"])


def test_markup_stays_text(visit):
    text = "</script><script>document.body.remove()</script><img src=x><!--{{ 2+3 }}\"'"
    page = visit(*runs_saying(text))
    page.get_by_role("button", name="Expand all").click()
    for selector in ["h1", ".question", ".answer .text", ".claims", ".answer ol", ".score code"]:
        expect(page.locator(selector).first).to_contain_text("</script><script>document")
    assert page.locator(".answer .text").first.text_content() == text
    assert page.locator("img, main script").count() == 0


def test_every_regression_is_found_and_paged_by_keyboard(visit):
    page = visit(evidence([1] * 300, system="old"), evidence([1, 0] * 150, system="new"))
    page.select_option("[name=change]", "regressed")
    expect(page.get_by_role("status")).to_have_text("150 of 300 tests, showing 1 to 25")
    for _ in range(6):
        page.get_by_role("button", name="Next").press("Enter")
    expect(page.get_by_role("status")).to_have_text("150 of 300 tests, showing 126 to 150")
    expect(listed(page).last).to_have_text("t299")
    last = page.locator(".test").last
    last.locator("summary").press("Enter")
    expect(last.get_by_text("Worth 0.")).to_be_visible()


def test_runs_with_other_tests_repeats_and_references_line_up(visit):
    old = evidence([trial(1, id="a"), trial(1, id="b", references=["was"])], system="old")
    new = evidence([trial(0, 1, id="c"), trial(0, 1, id="b", references=["is"])], system="new")
    page = visit(old, new)
    expect(listed(page)).to_have_text(["b", "c", "a"])
    both, only_new, _ = page.locator(".test").all()
    expect(both.locator(".answer")).to_have_count(2)
    expect(both.locator(".result")).to_have_count(3)
    expect(both).to_contain_text("Graded against: is")
    expect(only_new).to_contain_text("not in this run")


def test_an_interval_is_drawn_to_scale_and_the_page_fits_a_phone(visit):
    run = evidence([trial(n % 2, answer="x" * 400, tags=["y" * 90]) for n in range(20)])
    page = visit(run)
    page.set_viewport_size({"width": 360, "height": 700})
    start, length, width = page.locator("#scores .span").evaluate(
        "span => [span.getBBox().x, span.getBBox().width, span.ownerSVGElement.clientWidth]"
    )
    drawn = (start / width, (start + length) / width)
    assert drawn == pytest.approx(summarize(run).interval, abs=0.01)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("tests", [[], [ERROR], [PENDING]])
def test_a_run_without_a_score_still_has_a_page(visit, tests):
    page = visit(evidence(tests))
    expect(page.locator("h1")).to_have_text("Nothing could be scored for bot.")
    expect(listed(page)).to_have_count(len(tests))


def test_a_systems_metadata_stays_out_of_the_page():
    answer = Answer(text="Shown.", metadata={"token": "hunter2"})
    html = rendered("html", evidence([trial(1, answer=answer)]))
    assert "Shown." in html
    assert "hunter2" not in html


def test_rows_are_written_as_they_are_read():
    run = evidence([1] * 1000)
    rows = run.rows()
    pieces = render(Report([Evidence(run.run, lambda: rows)], [summarize(run)], [], []), "html")
    next(piece for piece in pieces if "Question 0?" in piece)
    assert len(list(rows)) > 500
