import pytest

from tests.support.model_server import error
from tests.support.project import number_in, well_behaved

WORDS = [f"{first}{second}" for first in ("zor", "blin", "quax", "vemt") for second in "bdfgk"]


def _value(noun, number):
    return str(1000 * len(noun) + number)


def write_facts(project, folder, noun):
    for number, word in enumerate(WORDS):
        fact = f"The {noun} of {word}{noun} is {_value(noun, number)}."
        project.write(f"{folder}/{word}.md", fact)


def suite(project, **keys):
    tests = [
        {"question": f"What is the {noun} of {word}{noun}?", "references": [_value(noun, number)]}
        for noun in ("price", "weight")
        for number, word in enumerate(WORDS)
    ]
    system = {"type": "rag", "documents": ["prices", "weights"], "k": 1}
    project.write(
        "suite.yaml", {"name": "shop", "tests": tests, "systems": {"docs": system}, **keys}
    )


@pytest.fixture
def first_run(project):
    write_facts(project, "prices", "price")
    write_facts(project, "weights", "weight")
    suite(project)
    return project.run()


def regressed(routes):
    return [route["source"] or route["route"] for route in routes if route["regressed"]]


def test_each_route_has_its_score_and_interval(project, first_run):
    routes = project.json("route-performance", "suite.yaml")
    assert [(each["source"], each["testCount"], each["score"]) for each in routes["byIndex"]] == [
        ("prices", 20, 1),
        ("weights", 20, 1),
    ]
    [group], [release] = routes["byGroup"], routes["byRelease"]
    assert group["interval"] == release["interval"] == first_run["interval"]
    assert "No route is clearly worse" in project.cli("route-performance", "shop").out


@pytest.mark.parametrize("damage", ["The weight of {}weight is unlisted.", "Gone."])
def test_the_index_that_regressed_is_named_even_if_it_no_longer_wins_a_question(
    project, first_run, damage
):
    for word in WORDS:
        project.write(f"weights/{word}.md", damage.format(word))
    project.write("prices/notice.md", "Harmless.")
    project.run()
    routes = project.json("route-performance", "shop")
    assert regressed(routes["byRelease"]) == ["docs@2"]
    assert len(regressed(routes["byGroup"])) == 1
    assert regressed(routes["byIndex"]) == ["weights"]
    assert "(weights) regressed: -1.000" in project.cli("route-performance", "shop").out


def test_runs_graded_otherwise_are_left_out_until_re_scored(project, first_run):
    project.write("prices/notice.md", "Harmless.")
    suite(project, scorers=["numeric"])
    latest = project.run()
    routes = project.json("route-performance", "shop")
    assert [route["route"] for route in routes["byRelease"]] == ["docs@2"]
    assert "1 of 2 runs" in routes["notes"][0]
    project.cli("rescore", first_run["id"], "--like", latest["id"])
    first, second = project.json("route-performance", "shop")["byRelease"]
    assert (first["route"], second["change"]["against"]) == ("docs@1", "docs@1")
    assert second["change"]["verdict"] == "inconclusive"


def test_after_going_back_a_release_is_held_against_the_one_gone_back_to(project, first_run):
    for words in (WORDS, [], WORDS[:15]):
        write_facts(project, "weights", "weight")
        for word in words:
            project.write(f"weights/{word}.md", "Gone.")
        project.run()
    _, abandoned, latest = project.json("route-performance", "shop")["byRelease"]
    assert (abandoned["regressed"], latest["regressed"]) == (True, True)
    assert latest["change"]["against"] == "docs@1"


def test_crashing_is_a_regression_and_another_system_is_no_forerunner(project):
    def script(request):
        is_broken = "Broken" in request.text and number_in(request) % 2
        return (
            error(400)
            if is_broken
            else "wrong"
            if "Poor" in request.text
            else well_behaved(request)
        )

    project.serve(script)
    for prompt in ("Sound", "Broken"):
        prompts = {"bot": prompt, "other": "Poor"}
        systems = {n: {"type": "chat", "model": "target", "prompt": p} for n, p in prompts.items()}
        project.judged_suite(30, systems=systems, scorers=["exact-match"])
        project.cli("run", "suite.yaml")
    assert regressed(project.json("route-performance", "support")["byRelease"]) == ["bot@2"]


def test_a_pilot_of_a_release_does_not_hide_what_its_whole_run_shows(project, first_run):
    for word in WORDS:
        project.write(f"weights/{word}.md", "Gone.")
    project.run("--limit", 3)
    project.run()
    routes = project.json("route-performance", "shop")
    assert routes["byRelease"][1]["change"]["pairCount"] == 40
    assert regressed(routes["byIndex"]) == ["weights"]
