from playwright.sync_api import expect

from calibrant.operations.calibration import list_calibration_ratings, list_test_feedback
from tests.support.browser import Person
from tests.support.pages import MARKUP, answered_suite
from tests.support.project import wait_until


def stored(team, workspace):
    return list_calibration_ratings(team.operator(workspace)).ratings


def shown_test(page):
    expect(page.locator("#question")).to_contain_text(MARKUP)
    return "t" + page.locator("#question").inner_text().split()[1]


def test_an_expert_rates_by_keyboard_through_more_than_one_batch(team, workspace, open_page):
    answered_suite(team, workspace, 24)
    page = open_page("/", "rater", "Bo")
    first = shown_test(page)
    page.keyboard.press("1")
    assert shown_test(page) != first
    page.keyboard.press("u")
    assert shown_test(page) == first
    page.keyboard.type("r5 is not a key here\n4")
    skipped = shown_test(page)
    page.keyboard.press("c")
    page.get_by_label("Right answers").fill("Lyon\n\nNice")
    page.get_by_role("button", name="Send").click()
    page.keyboard.press("f")
    page.get_by_label("What is wrong with it?").press("Enter")
    page.keyboard.press("s")
    page.keyboard.type("5" * 12)
    expect(page.locator("#saving")).to_have_text("All saved")
    for _ in range(10):
        page.wait_for_selector("#card")
        page.keyboard.press("5")
    expect(page.locator("#rest-title")).to_have_text("That was all of them. Thank you.")
    expect(page.locator("#count")).to_have_text("23 of 24 rated")

    ratings = {each.test_id: each for each in stored(team, workspace)}
    own = ratings.pop(first)
    assert (own.score, own.reasoning, own.rater.user_id) == (0.75, "5 is not a key here", "Bo")
    assert own.duration_ms > 0
    assert [each.score for each in ratings.values()] == [1] * 22
    assert skipped not in ratings
    feedback = list_test_feedback(team.operator(workspace)).feedback
    assert [(each.test_id, each.kind, each.corrected_references) for each in feedback] == [
        (skipped, "wrong-reference", ["Lyon", "Nice"]),
        (skipped, "bad-question", []),
    ]


def test_on_a_phone_a_dropped_connection_and_a_closed_page_lose_nothing(team, workspace, open_page):
    answered_suite(team, workspace)
    phone = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
    page = open_page("/rate", "rater", **phone)
    first = shown_test(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.get_by_role("button", name="Fully")).to_be_in_viewport(ratio=1)
    page.context.set_offline(True)
    page.get_by_role("button", name="Partly").tap()
    page.get_by_role("button", name="Fully").tap()
    page.get_by_role("button", name="Undo").tap()
    expect(page.locator("#saving")).to_contain_text("No connection. 3 kept on this device")
    assert stored(team, workspace) == []  # Not later: a retry can slip out as the page closes.
    page.goto("about:blank")

    page.context.set_offline(False)
    page.goto("/rate")
    wait_until(lambda: page.evaluate("Object.values(localStorage)") == ["[]"])
    assert [(each.test_id, each.score) for each in stored(team, workspace)] == [(first, 0.5)]
    expect(page.locator("#count")).to_have_text("1 of 4 rated")
    for _ in range(3):  # The card that was undone is among them.
        page.get_by_role("button", name="Skip").click()
    expect(page.locator("#rest-title")).to_contain_text("That was all")


def test_a_correction_does_not_split_a_reference_of_several_lines(team, workspace, open_page):
    steps = "Unplug it.\nThen wait."
    answered_suite(team, workspace, tests=[{"question": "How?", "references": [steps]}])
    page = open_page("/rate", "rater")
    page.get_by_role("button", name="Correct it").click()
    field = page.get_by_label("Right answers")
    field.fill(field.input_value() + "\nReset it.")
    page.get_by_role("button", name="Send").click()
    wait_until(lambda: list_test_feedback(team.operator(workspace)).feedback)
    [feedback] = list_test_feedback(team.operator(workspace)).feedback
    assert feedback.corrected_references == [steps, "Reset it."]


def test_a_rater_learns_no_system_or_score_and_acts_only_as_themselves(team, workspace, person):
    answered_suite(team, workspace, scorers=["llm-correctness"])
    bo, cy = person("rater", "Bo"), person("rater", "Cy")
    cards = bo.get("/rate/cards")
    seen = cards.text + bo.get("/rate").text
    for hint in ("secret-bot", "Scripted", "offer", "threshold", "/runs"):
        assert hint not in seen
    assert bo.get("/rate/cards?run_id=no-such-system").json == cards.json

    subject = {"testResultId": cards.json["items"][0]["testResultId"]}
    assert bo.post("/rate/ratings", subject | {"score": 1, "rater": {"userId": "Cy"}}).json == {}
    assert cy.post("/rate/undo", subject).status == 200
    assert [each.rater.user_id for each in stored(team, workspace)] == ["Bo"]
    assert bo.post("/rate/ratings", subject | {"score": 2}).error["field"] == "score"


def test_a_rater_who_is_invited_to_one_suite_reaches_no_other(team, workspace, person):
    call = team.session(workspace)
    for name in ("legal", "sales"):
        call(
            "POST grade",
            {"name": name, "rows": [{"question": f"Of {name}?", "answer": "a", "reference": "a"}]},
        )
    sales = person("rater").get("/rate/cards").json["items"]
    assert sales[0]["question"] == "Of sales?"

    rater = Person(team, workspace, "rater", "Bo", suite_id="legal")
    for path in ("/rate/cards", "/rate/cards?suite_id=sales"):
        assert [card["question"] for card in rater.get(path).json["items"]] == ["Of legal?"]
    [own], [other] = rater.get("/rate/cards").json["items"], sales
    for path, fields in {
        "ratings": {"score": 1},
        "skips": {},
        "undo": {},
        "feedback": {"kind": "bad-question"},
    }.items():
        for card, status in ((other, 404), (own, 200)):
            sent = fields | {"testResultId": card["testResultId"]}
            assert rater.post(f"/rate/{path}", json=sent).status == status
    assert call("GET calibration-ratings?suiteId=sales")["ratings"] == []
    invitation = {"user": "Cy", "suite": "legal"}
    assert call("POST invitations", invitation)["suiteId"] == "legal"
    call("POST invitations", invitation | {"role": "viewer"}, status=400)
    call("POST invitations", invitation | {"suite": "lega"}, status=404)


def test_a_rater_who_is_invited_to_one_suite_can_ask_only_its_arenas(team, workspace):
    own = team.furnish(workspace)
    preset = {"variants": [f"{own.slug}@1", f"{own.slug}@2"]}
    theirs = own.call("POST arena/presets", preset | {"name": "theirs", "suite": own.suite})["id"]
    other = own.call("POST arena/presets", preset | {"name": "another"})["id"]
    rater = Person(team, workspace, "rater", "Bo", suite_id=own.suite)
    assert other not in rater.get("/vote").text
    for name, status in ((other, 404), ("another", 404), ("", 404), (theirs, 200)):
        reply = rater.post("/vote", preset=name, question="Where?")
        assert reply.status == status
        assert "another" not in reply.text
