import re

from playwright.sync_api import expect

from benchmarks.run_page import fill
from calibrant.features.reports.announcing import announce_runs
from calibrant.operations.evaluating import multi_release_run
from calibrant.operations.runs import cancel_run, get_run
from calibrant.operations.suites import edit_suite
from tests.support.pages import MARKUP, answered_suite


def test_filtering_results_and_reading_one(team, workspace, open_page):
    rag = {"type": "rag", "documents": "collection:guide"}
    document = {"name": "city.md", "text": f"Question of the capital. Paris. {MARKUP}"}
    team.session(workspace)("POST collections/guide/documents", {"documents": [document]})
    _, run = answered_suite(team, workspace, systems={"docs": rag}, scorers=["llm-correctness"])
    page = open_page(f"/runs/{run}", "viewer")
    page.get_by_label("Tag").select_option("first")
    expect(page.locator(".question")).to_have_text([f"Question {n} {MARKUP}" for n in (0, 1)])
    page.locator(".result > summary").first.press("Enter")
    page.get_by_role("link", name="Open on its own page").click()
    expect(page.locator("dd")).to_contain_text("Scripted.")
    expect(page.locator(".passages")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    page.go_back()
    page.get_by_label("Show").select_option("failed")
    expect(page.locator(".empty h2")).to_have_text("No result matches")


def test_a_run_is_followed_live_and_can_be_resumed_and_cancelled(team, workspace, open_page):
    suite, _ = answered_suite(team, workspace)
    caller = team.operator(workspace)
    [run] = multi_release_run(caller, suite=suite, background=True).runs
    page = open_page(f"/runs/{run.id}", "editor")
    status = page.locator(".heading .chip")
    expect(status).to_have_text("queued")
    page.locator(".result > summary").first.click()
    cancel_run(caller, run=run.id)
    expect(status).to_have_text("cancelled")
    assert page.locator("[data-live]").count() == 0
    assert page.locator(".result[open]").count() == 1
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("button", name="Cancel the run").click()
    expect(status).to_have_text("cancelled")
    assert get_run(caller, run=run.id).status == "cancelled"


def test_paging_keeps_the_filter_and_reports_are_downloads(team, workspace, person):
    _, run = answered_suite(team, workspace, 54)
    viewer = person("viewer")
    first = viewer.get(f"/runs/{run}?only=failed").text
    following = re.search(r'rel="next" href="(.+?)#', first)[1].replace("&amp;", "&")
    assert re.findall(r"<small>(t\d+)", viewer.get(f"/runs/{run}{following}").text) == [
        "t51",
        "t53",
    ]
    assert "attachment" in viewer.get(f"/runs/{run}/report").headers["Content-Disposition"]
    for path, status in ((f"/runs/{run}?start=x", 400), (f"/results/{run}.54", 404)):
        assert viewer.get(path).status == status


def test_a_regression_shows_in_the_comparison_the_history_and_the_routes(
    team, workspace, open_page, monkeypatch
):
    suite, _ = answered_suite(team, workspace, 30)
    caller = team.operator(workspace)
    changed = {"type": "chat", "model": "small", "prompt": "Be terse."}
    edit_suite(caller, suite=suite, systems={"secret-bot": changed})
    monkeypatch.setattr(
        team.model, "script", lambda asked: "Rome" if "n 1 " in asked.text else MARKUP
    )
    multi_release_run(caller, suite=suite)

    page = open_page("/compare", "viewer")
    expect(page.locator(".notice h2")).to_have_text(
        "secret-bot@2 is worse than secret-bot@1 by 0.467."
    )
    expect(page.locator("section > h2")).to_have_text(["Regressions (15)", "Improvements (1)"])
    expect(page.locator(".change").first.locator(".inset .text")).to_have_text([MARKUP, "Paris"])

    page.goto(f"/suites/{suite}/history")
    old, new = (dot.bounding_box() for dot in page.locator(".plot circle").all())
    band = page.locator(".plot .band").first.bounding_box()
    assert (old["x"] < new["x"], band["y"] < old["y"] < new["y"]) == (True, True)
    page.get_by_role("link", name="Routes").click()
    expect(page.get_by_role("row", name="secret-bot@2")).to_contain_text("regressed")


def test_an_empty_workspace_says_what_to_do(person):
    viewer = person("viewer")
    for path, words in {"/runs": "No runs", "/suites": "No suites", "/compare": "two runs"}.items():
        assert words in viewer.get(path).text


def test_a_workers_chore_summarises_a_run_before_anyone_opens_it(team, workspace):
    fill(stored := team.workspace(workspace), 4)
    assert stored.runs.get("run_1").summary is None
    announce_runs(team.database)
    assert stored.runs.get("run_1").summary
