from calibrant.operations import arena, calibration
from calibrant.operations.releases import create_release
from calibrant.operations.suites import create_suite
from tests.support.arena_data import comparison
from tests.support.pages import answered_suite


def test_menus_offer_every_suite_once_and_the_releases_that_matter(team, workspace, person):
    operator, editor = team.operator(workspace), person("editor")
    last = [create_suite(operator, name=f"suite-{n:03}").id for n in range(101)][-1]
    for n in range(13):
        system = {"type": "chat", "model": "small", "prompt": str(n)}
        create_release(operator, slug="bot", system=system)
    arena.create_arena_preset(operator, name="site", variants=["bot@2"])
    arena.import_picks(operator, impressions=[comparison(q, winner="new") for q in "ab"])

    for path in ("/loops", "/searches", "/audits", "/arena/site/picks"):
        assert editor.get(path).text.count("suite-100") == 1, path
    assert editor.get(f"/arena/site/picks?suite={last}").text.count(f'"suite" value="{last}"') == 2
    settings = editor.get("/arena/site/settings").text
    assert [n for n in range(1, 14) if f'value="bot@{n}"' not in settings] == [3]


def test_the_calibration_page_shows_only_the_oldest_remarks(team, workspace, person):
    _, run = answered_suite(team, workspace, 27)
    for n in range(27):
        remark = {"test_result_id": f"{run}.{n}", "kind": "bad-question"}
        calibration.create_test_feedback(team.operator(workspace), **remark)
    page = person("editor").get("/calibration").text
    assert (page.count(">Dismiss<"), "the oldest 25" in page) == (25, True)
