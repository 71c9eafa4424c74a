from playwright.sync_api import expect

from calibrant.operations import arena

NAME = "<img src=x onerror=alert(1)>"


def picks(winner, loser, times):
    """Half of them with the winner shown first."""
    answers = [{"variant": each, "text": "Paris"} for each in (winner, loser)]
    return [
        {"question": f"{winner} {n}?", "answers": answers[:: 1 if n % 2 else -1], "winner": winner}
        for n in range(times)
    ]


def test_the_leaderboard_is_drawn_and_a_demotion_rolled_back(team, workspace, open_page, person):
    own, operator = team.furnish(workspace), team.operator(workspace)
    old, new = f"{own.slug}@1", f"{own.slug}@2"
    preset = arena.create_arena_preset(operator, name="live", variants=[old, new]).id
    logged = [*picks(new, old, 36), *picks(old, new, 6), *picks(NAME, "other", 3)]
    arena.import_picks(operator, impressions=logged)

    viewer = person("viewer")
    assert "Roll back" not in viewer.get(f"/leaderboards/{preset}/changes").text
    assert "Show the evidence" not in viewer.get(f"/leaderboards/{preset}/graduation").text

    page = open_page("/leaderboards", "editor")
    expect(page.locator("tbody th")).to_contain_text([new, "not in the preset", NAME, "other"])
    expect(page.get_by_text("never connected")).to_be_visible()
    ahead, behind = (page.locator("circle.point").nth(n).bounding_box()["x"] for n in (0, 1))
    assert ahead > behind

    page.get_by_role("link", name="Changes").click()
    expect(page.get_by_text("it won 6 and lost 36")).to_be_visible()
    page.get_by_role("button", name="Roll back").click()
    expect(page.locator("article")).to_contain_text(["rolled back", "undone"])
    assert arena.get_arena_preset(operator, preset=preset).variants == [old, new]
