from playwright.sync_api import expect

from tests.support.arena_data import comparison
from tests.support.model_server import error

MARKUP = "<img src=x onerror=alert(1)> Where?"


def furnished(team, workspace):
    own = team.furnish(workspace)
    body = {"name": "site", "variants": [f"{own.slug}@1", f"{own.slug}@2"], "judge": "judge"}
    own.preset = own.call("POST arena/presets", body)["id"]
    return own


def test_a_rater_asks_and_picks_on_a_phone_and_never_sees_a_system(team, workspace, open_page):
    own = furnished(team, workspace)
    page = open_page("/vote", "rater", viewport={"width": 375, "height": 667})
    page.get_by_label("Your question").fill(MARKUP)
    page.get_by_role("button", name="Ask").click()
    expect(page.locator(".question")).to_have_text(MARKUP)
    assert own.slug not in page.content()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.get_by_role("button", name="B is better").click()
    expect(page.locator(".chosen h2")).to_have_text("Answer B")
    assert own.slug not in page.content()
    [impression] = own.call("GET arena/impressions")["impressions"]
    assert impression["pick"]["winner"] == impression["answers"][1]["variant"]
    assert impression["pick"]["pickedBy"] == "ada"


def test_a_rater_reads_nobody_elses_question_and_no_failure_names_a_system(
    team, workspace, person, monkeypatch
):
    own, rater = furnished(team, workspace), person("rater")
    theirs = person("rater", "bo").post("/vote", question="Mine").json["location"]
    assert rater.get(theirs).status == rater.post(theirs, winner="A").status == 404
    viewer = person("viewer")
    assert (viewer.get(theirs).status, viewer.post(theirs, winner="A").status) == (200, 404)

    monkeypatch.setattr(team.model, "script", lambda request: error(400))
    refused = rater.post("/vote", question="Where?")
    assert (refused.status, own.slug in refused.text) == (424, False)


def test_an_editor_sets_up_a_preset_promotes_and_confirms(team, workspace, person):
    own, editor = team.furnish(workspace), person("editor")
    variants = [f"{own.slug}@1", f"{own.slug}@2"]
    settings = editor.post("/arena", name="site", variants=variants, suite="").json["location"]
    editor.post(settings, variants=variants, incumbent=variants[0], suite=own.suite, wait_seconds=9)
    preset = own.call("GET arena/presets/site")
    assert (preset["incumbent"], preset["waitSeconds"]) == (variants[0], 9)
    assert "site" in editor.get("/arena").text
    assert 'value="9"' in editor.get(settings).text

    picked = own.call("POST arena/impressions", comparison(MARKUP, winner="new"))["id"]
    own.call("POST arena/conversations", {"conversations": [{"question": MARKUP, "answer": "No"}]})
    assert "not yet scored" in editor.get("/arena/site").text
    editor.post("/arena/site/judge")
    for path in ("/arena/site", "/arena/site/picks", "/arena/conversations"):
        text = editor.get(path).text
        assert ("&lt;img" in text, "<img" in text, "Promote<" in text) == (True, False, True)
    assert "Promote<" not in person("viewer").get("/arena/site").text

    waiting = editor.post("/arena/promote", suite=own.suite, impression=picked).json["location"]
    assert "The new answer.</textarea>" in editor.get(waiting).text
    editor.post(f"{waiting}/{picked}", reference="Here.")
    assert own.call(f"GET suites/{own.suite}/tests")["tests"][-1]["references"] == ["Here."]
    assert "No promoted test waits" in editor.get(waiting).text
