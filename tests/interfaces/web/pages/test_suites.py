from playwright.sync_api import expect

from calibrant.operations.runs import list_runs
from calibrant.operations.suites import get_suite, import_suite
from tests.support.pages import answered_suite


def choose(page, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.locator("[type=file]").set_input_files(file)


def test_from_a_spreadsheet_to_a_queued_run(team, workspace, open_page):
    page = open_page("/suites", "editor")
    choose(page, "faq.csv", "id;Question;Reference\na;Capital?;Paris\na;Again?;Paris\n")
    page.get_by_role("button", name="Make the suite").click()
    expect(page.get_by_role("alert")).to_contain_text("used by two tests")
    assert page.get_by_role("alert").inner_text().startswith("faq.csv")
    choose(page, "faq.csv", "Question;Reference\nCapital?;Paris\n")
    page.get_by_role("button", name="Make the suite").click()
    page.get_by_text("Add tests").click()
    choose(page, "more.jsonl", '{"question": "River?", "references": ["Seine"]}')
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("tbody tr")).to_contain_text(["Capital?", "Seine"])

    page.get_by_role("link", name="Scorers").click()
    page.locator("[name=type]").select_option("llm-rubric")
    page.locator("[name=rubric]").fill("Be polite.\nBe brief.")
    page.get_by_role("button", name="Add the scorer").click()
    expect(page.get_by_role("status")).to_have_text("Saved as version 3.")
    [scorer] = get_suite(team.operator(workspace), suite="faq").spec.scorers
    assert scorer.options == {"rubric": "Be polite.\nBe brief."}

    page.get_by_role("link", name="Estimate and start").click()
    for box in page.get_by_role("checkbox").all():
        box.uncheck()
    page.get_by_label("Another system").fill("small")
    page.get_by_label("Repeats").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator(".figure", has_text="Judge calls")).to_contain_text("6")
    assert list_runs(team.operator(workspace)).runs == []
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator(".heading .chip")).to_have_text("queued")
    [run] = list_runs(team.operator(workspace)).runs
    assert (run.system, run.result_count) == ("small", 6)

    page.goto("/suites")
    choose(page, "whole.yaml", "name: whole\ntests: [{question: Lake?}]\n")
    page.get_by_label("Name").fill("renamed")
    page.get_by_role("button", name="Make the suite").click()
    expect(page.get_by_role("status")).to_have_text("Made renamed.")


def test_editing_tests_and_scorers(team, workspace, person):
    suite, _ = answered_suite(team, workspace)
    editor, path = person("editor"), f"/suites/{suite}"
    for address, form in [
        ("tests", {"question": "New?", "references": "a\r\nb"}),
        ("tests/remove", {"test": "t0"}),
        ("grading", {"threshold": "0.5", "judge": "small"}),
        ("scorers", {"type": "regex", "options": '{"pattern": "P"}'}),
        (
            "scorers",
            {"type": "regex", "replaces": "regex", "weight": 2, "options": '{"pattern": "Q"}'},
        ),
        ("scorers", {"replaces": "exact-match", "remove": "true"}),
    ]:
        assert editor.post(f"{path}/{address}", **form).status == 200
    edited = get_suite(team.operator(workspace), suite=suite)
    assert (edited.test_count, edited.threshold, edited.judge) == (4, 0.5, "small")
    assert [(each.weight, each.options) for each in edited.spec.scorers] == [(2, {"pattern": "Q"})]
    assert "&#34;pattern&#34;: &#34;Q&#34;" in editor.get(f"{path}/scorers").text
    assert "New?" in editor.get(f"{path}/export").text

    assert editor.post(f"{path}/scorers", type="regex", options="[").error["field"] == "options"
    assert editor.post(f"{path}/scorers", type="os:getcwd").status == 400
    assert editor.post(f"{path}/start", has_choice="true").error["field"] == "systems"
    assert "Delete this suite" not in person("viewer").get(path).text
    assert person(workspace=team.new_workspace()).get(path).status == 404
    assert editor.post(f"{path}/delete").json == {"location": "/suites"}
    assert editor.get(path).status == 404


def test_the_scorers_page_names_the_judge_that_a_suite_falls_back_on(team, workspace, person):
    content = "name: s\nfallback_judge: small"
    suite = import_suite(team.operator(workspace), format="yaml", content=content)
    assert "default, or else small" in person("viewer").get(f"/suites/{suite.id}/scorers").text
