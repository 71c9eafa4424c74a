from playwright.sync_api import expect

from calibrant.operations import calibration
from calibrant.operations.suites import list_tests
from tests.support.pages import answered_suite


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
