"""The whole loop in a browser, from a person's question to the release that answers the next."""

from playwright.sync_api import expect

from calibrant.operations.calibration import list_calibration_ratings
from tests.support.model_server import verdict

QUESTION = "Where is the Louvre?"
TESTS = [{"id": f"t{n}", "question": f"Capital {n}?", "references": ["Paris"]} for n in range(8)]


def script(request):
    if request.model == "judge":
        return verdict(0 if "Lyon" in request.text else 1)
    return "In Paris." if "Be careful." in request.text else "In Lyon."


def test_from_a_pick_to_the_new_release_answering(team, workspace, open_page, monkeypatch):
    monkeypatch.setattr(team.model, "script", script)
    call = team.session(workspace)
    call("POST suites", {"name": "travel", "scorers": ["llm-correctness"], "tests": TESTS})
    for prompt in ("Guess.", "Be careful."):
        system = {"type": "chat", "model": "small", "prompt": prompt}
        call("POST releases", {"slug": "bot", "system": system})
    call("POST arena/presets", {"name": "live", "variants": ["bot@1", "bot@2"], "suite": "travel"})

    def served():
        body = {"model": "bot", "messages": [{"role": "user", "content": QUESTION}]}
        headers = {"Authorization": f"Bearer {team.key(workspace)}"}
        reply = team.request("POST", "/v1/chat/completions", body, headers=headers)
        return reply.json["choices"][0]["message"]["content"]

    assert served() == "In Lyon."

    page = open_page("/vote", "editor")
    page.get_by_label("Your question").fill(QUESTION)
    page.get_by_role("button", name="Ask").click()
    better = page.locator("article", has_text="In Paris.")
    expect(better).to_be_visible()
    expect(page.locator("main")).not_to_contain_text("bot@")
    better.get_by_role("button").click()
    expect(better).to_contain_text("bot@2")

    page.goto("/arena/live/picks")
    page.get_by_role("button", name="Promote").click()
    expect(page.get_by_label("Reference")).to_have_value("In Paris.")
    page.get_by_role("button", name="Confirm the reference").click()
    expect(page.get_by_text("No promoted test waits")).to_be_visible()

    page.goto("/rate")
    for _ in range(2):
        expect(page.locator("#question")).to_have_text(QUESTION)
        page.keyboard.press("1" if "Lyon" in page.locator("#card").inner_text() else "5")
    expect(page.locator("#saving")).to_have_text("All saved")
    ratings = list_calibration_ratings(team.operator(workspace)).ratings
    assert sorted(rating.score for rating in ratings) == [0, 1]

    page.get_by_role("link", name="Leaderboards").click()
    expect(page.locator("tbody th")).to_contain_text(["bot@2", "bot@1"])
    page.get_by_role("link", name="Graduation").click()
    page.get_by_role("button", name="Run 2 variants").click()
    expect(page.get_by_role("cell", name="9", exact=True)).to_have_count(2)
    page.get_by_role("button", name="Show the evidence").click()
    expect(page.get_by_text("bot@2 cannot take the place")).to_be_visible()
    expect(page.get_by_text("The suite is not calibrated")).to_be_visible()  # Two ratings are few.
    page.get_by_label("Allow an uncalibrated suite").check()
    page.get_by_role("button", name="Show the evidence").click()
    expect(page.get_by_text("bot@2 can take the place")).to_be_visible()
    expect(page.get_by_text("over 9 paired tests")).to_be_visible()
    assert served() == "In Lyon."

    page.get_by_role("button", name="Put bot@2 live").click()
    expect(page.get_by_text("The active release went from bot@1 to bot@2.")).to_be_visible()
    assert served() == "In Paris."
