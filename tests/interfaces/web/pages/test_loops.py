from playwright.sync_api import expect

from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import find_task
from calibrant.jobs.task_kinds import work_for
from tests.support.autofix import GOOD, ORIGINAL, proposal, under_instruction
from tests.support.project import number_in, numbered_tests

PROPOSED = f"{GOOD} <img src=x>"


def script(request):
    if request.model == "judge":
        return proposal(PROPOSED)
    return under_instruction(request) if number_in(request) % 7 else "No."


def work(team, workspace):
    """What a worker would do."""
    caller = team.operator(workspace)
    stored = find_task(caller.workspace, "last")
    assert caller.workspace.tasks.hold(stored.task.id, stored.attempt, "test")
    ActiveTask(caller, stored, "test").carry_out(work_for("autofix"))


def test_a_loop_is_started_reviewed_applied_and_rolled_back(
    team, workspace, open_page, person, monkeypatch
):
    monkeypatch.setattr(team.model, "script", script)
    systems = {"bot": {"type": "chat", "model": "small", "prompt": ORIGINAL}}
    suite = {"name": "support", "scorers": ["exact-match"], "systems": systems}
    team.session(workspace)("POST suites", suite | {"tests": numbered_tests(40)})
    page = open_page("/loops", "editor")
    page.get_by_role("button", name="See the estimate").click()
    expect(page.get_by_text("Of 40 tests")).to_be_visible()
    page.get_by_role("button", name="Start the loop").click()
    expect(page.get_by_text("Queued.")).to_be_visible()

    work(team, workspace)
    page.get_by_role("link", name="Review the patches").click()
    expect(page.locator("#p1 ins")).to_contain_text("<img src=x>")
    assert "Your decision" not in person("viewer").get(page.url.removeprefix(team.url)).text
    page.get_by_label("Your decision on p1").select_option("Accept")
    page.get_by_role("button", name="Finish").click()
    expect(page.get_by_text("Accepted p1.")).to_be_visible()

    work(team, workspace)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Apply bot@2").click()
    expect(page.get_by_text("A real gain")).to_be_visible()
    page.get_by_role("button", name="Roll back bot@2").click()
    expect(page.get_by_text("bot@1 is active again.")).to_be_visible()
    assert "1 of 6" in person("viewer").get("/loops").text
