from playwright.sync_api import expect

from calibrant.features.tasks.active import ActiveTask
from calibrant.features.tasks.managing import find_task
from calibrant.jobs.task_kinds import work_for
from calibrant.store.liveness import new_holder
from tests.support.finetune import configure, without_pytorch


def work_on_the_last_task(caller):
    """As a worker would."""
    stored, holder = find_task(caller.workspace, "last"), new_holder()
    assert caller.workspace.tasks.hold(stored.task.id, stored.attempt, holder)
    ActiveTask(caller, stored, holder).carry_out(work_for(stored.task.kind))


def test_training_from_a_run_and_reading_why_it_is_blocked(
    team, workspace, open_page, person, monkeypatch
):
    without_pytorch(monkeypatch)
    configure(team)
    own = team.furnish(workspace)
    page = open_page("/finetunes", "editor")
    page.get_by_label("Launcher").select_option("whole")
    page.get_by_role("button", name="Train and gate").click()
    expect(page.get_by_role("alert")).to_contain_text("without its training")
    page.get_by_label("Launcher").select_option("lora")
    page.get_by_role("button", name="Train and gate").click()
    expect(page.get_by_text("Waiting for a worker.")).to_be_visible()

    work_on_the_last_task(team.operator(workspace))
    expect(page.get_by_text("The candidate is blocked.")).to_be_visible()
    expect(page.get_by_text("The score of 0.000 is below the required 0.7.")).to_be_visible()
    expect(page.get_by_role("row", name="Kept for the gate")).to_contain_text("1")

    editor, viewer = person("editor"), person("viewer")
    exported = own.call("GET training-sets")["trainingSets"][0]["id"]
    assert exported in viewer.get("/finetunes/sets").text
    assert (
        viewer.get(f"/finetunes/sets/{exported}/examples").json["messages"][-1]["content"]
        == "Paris"
    )
    assert "blocked" in viewer.get("/finetunes").text
    assert "<form" not in viewer.get("/finetunes").text.partition("<main")[2]

    form = {"suite": own.suite, "model": "small", "launcher": "lora", "margin": 1}
    address = editor.post("/finetunes/gates", **form).json["location"]
    work_on_the_last_task(team.operator(workspace))
    assert "The candidate passed." in viewer.get(address).text
    assert address in editor.get("/finetunes/gates").text

    address = editor.post("/finetunes/gates", **form).json["location"]
    cancelled = editor.post(f"/tasks/{address.rpartition('/')[2]}/cancel")
    assert cancelled.json["location"] == address and "cancelled" in viewer.get(address).text
