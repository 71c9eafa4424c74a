import pytest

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
