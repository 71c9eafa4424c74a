import csv
import io
import json
import re

from playwright.sync_api import expect

from calibrant.features.calibration.ratings import Entry, record
from calibrant.operations import calibration
from calibrant.operations.improving import improve_judge
from calibrant.operations.runs import list_runs
from calibrant.operations.suites import list_tests
from calibrant.operations.tasks import get_task, resume_task
from tests.support.improving import RULE, learning_judge, truth
from tests.support.pages import answered_suite
from tests.support.project import numbered_tests


def test_the_page_says_what_to_do_until_there_are_ratings(team, workspace, person):
    viewer = person("viewer")
    assert "No answers to calibrate on" in viewer.get("/calibration").text
    answered_suite(team, workspace)
    assert "Start rating" in viewer.get("/calibration").text


def test_a_harsh_judge_is_drawn_and_corrected_and_feedback_is_accepted(team, workspace, open_page):
    suite, run = answered_suite(team, workspace, 30)
    caller = team.operator(workspace)
    for number in range(30):
        result, score = f"{run}.{number}", 0.5 if number % 2 else 1
        calibration.create_calibration_rating(caller, test_result_id=result, score=score)
    remark = {"kind": "wrong-reference", "corrected_references": ["Lyon"]}
    calibration.create_test_feedback(caller, test_result_id=f"{run}.1", **remark)

    page = open_page("/calibration", "editor")
    expect(page.locator(".notice h2")).to_have_text("exact-match is nominated, provisionally")
    expect(page.get_by_role("row", name="Raw")).to_contain_text("0.500")
    expect(page.get_by_role("row", name="Corrected")).to_contain_text("0.750")
    expect(page.get_by_role("row", name="exact-match")).to_contain_text("-0.25")
    places = page.locator(".scatter circle").evaluate_all(
        "dots => dots.map(dot => [dot.cx, dot.cy].map(at => at.baseVal.valueInSpecifiedUnits))"
    )
    assert sorted(places) == [[50, 100], [100, 0]]
    expect(page.locator(".diff .added")).to_have_text("Lyon")
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_role("status")).to_have_text("Taken into version 2 of the suite.")
    assert list_tests(caller, suite=suite).tests[1].references == ["Lyon"]
    page.goto(f"/runs/{run}")
    expect(page.locator(".figure", has_text="Corrected by people")).to_contain_text("0.750")


def test_a_sheet_goes_out_blind_and_comes_back_in_its_raters_name(team, workspace, open_page):
    answered_suite(team, workspace)
    page = open_page("/calibration", "editor")
    page.get_by_label("Who will rate").fill("Dana")
    with page.expect_request("**/calibration/sheet?*") as asked:
        page.get_by_role("button", name="Download a sheet").click()
    sheet = page.request.get(asked.value.url).text()
    assert "secret-bot" not in sheet

    def upload(rating):
        header, *rows = csv.reader(io.StringIO(sheet))
        for row in rows[:3]:
            row[header.index("rating")] = rating
        csv.writer(filled := io.StringIO()).writerows([header, *rows])
        content = filled.getvalue().encode()
        file = {"name": "dana.csv", "mimeType": "text/csv", "buffer": content}
        page.get_by_label("A filled-in sheet").set_input_files(file)
        page.get_by_role("button", name="Upload ratings").click()

    upload(4)
    expect(page.get_by_role("alert")).to_contain_text("dana.csv, ")
    page.get_by_label("Its scale").fill("1:5")
    upload(4)
    expect(page.get_by_role("status")).to_have_text("Took in 3 ratings; 1 left blank.")
    export = page.get_by_role("link", name="Download the ratings").get_attribute("href")
    exported = csv.DictReader(io.StringIO(page.request.get(export).text()))
    assert [(row["rater"], row["rating"]) for row in exported] == [("Dana", "0.75")] * 3


def test_a_judges_improvement_is_started_dropped_and_reviewed(team, workspace, person, monkeypatch):
    def script(request):
        return "An answer" if request.model == "small" else learning_judge(request)

    monkeypatch.setattr(team.model, "script", script)
    suite, run = answered_suite(
        team, workspace, scorers=["llm-correctness"], tests=numbered_tests(64)
    )
    caller, editor = team.operator(workspace), person("editor")
    assert "Propose a rubric" not in editor.get("/calibration").text
    record(caller, [Entry(test_result_id=f"{run}.{n}", score=truth(n)) for n in range(64)])
    assert "Propose a rubric" in editor.get("/calibration").text

    started = editor.post("/calibration/improvements", suite_id=suite)
    address = json.loads(started.text)["location"]
    assert "Waiting for a worker" in editor.get(address).text
    editor.post(re.search('action="([^"]+/cancel)"', editor.get(address).text)[1])
    assert get_task(caller, task="last").status == "cancelled"

    address = f"/calibration/improvements/{improve_judge(caller, review=True).id}"
    assert address in editor.get("/calibration").text
    assert all(words in editor.get(address).text for words in (RULE, "Adopt it"))
    assert "Adopt it" not in person("viewer").get(address).text
    resume_task(caller, task="last")
    assert "in version 2 of the suite" in editor.get(address).text

    assert "Score 1 run under the current rubric" in editor.get("/calibration").text
    assert editor.post("/calibration/rescore", suite_id=suite, runs=run).status == 200
    again = list_runs(caller).runs[0]
    assert (again.rescored_from, again.suite_version) == (run, 2)


def test_another_judge_is_tried_on_the_rated_answers(team, workspace, person, monkeypatch):
    suite, run = answered_suite(team, workspace, scorers=["llm-correctness"])
    caller, editor = team.operator(workspace), person("editor")
    record(caller, [Entry(test_result_id=f"{run}.{n}", score=n % 2) for n in range(4)])
    assert "/calibration/judges" not in person("viewer").get("/calibration").text
    assert f'name="runs" value="{run}"' in editor.get("/calibration").text

    form = {"suite_id": suite, "scorer_key": "llm-correctness", "runs": run}
    assert editor.post("/calibration/judges", judge="openai:gpt-5", **form).status == 400
    assert editor.post("/calibration/judges", judge="small", **form).status == 200
    again = list_runs(caller).runs[0]
    assert (again.rescored_from, again.scorers[0].judge) == (run, "small")
    ended = editor.get("/calibration").text
    assert "small could not score the answers" in ended and "data-live" not in ended

    monkeypatch.setattr("calibrant.features.runs.launch.QUEUED_FROM", 1)  # No worker takes it up.
    assert editor.post("/calibration/judges", judge="judge", **form).status == 200
    waiting = editor.get("/calibration").text
    assert "judge is scoring the answers" in waiting and "data-live" in waiting
