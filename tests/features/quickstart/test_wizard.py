import json
import re
from pathlib import Path

from tests.support.autofix import proposal
from tests.support.documents import pdf
from tests.support.model_server import verdict
from tests.support.workers import CALL_MICRO_USD

TOWNS = ["Avebury", "Brackley", "Cromer", "Dorking", "Epping", "Frome"]
SIGHTS = ["tower", "bridge", "chapel", "market"]


def write_documents(project):
    for at, town in enumerate(TOWNS):
        for n, sight in enumerate(SIGHTS):
            text = f"The {sight} of {town} was built in {1700 + 10 * at + n} by local masons."
            project.write(f"guide/{town}-{sight}.md", f"{text} Visitors are welcome on most days.")


def script(request):
    if '"quote"' in request.text:
        found = re.search(r"The (\w+ of \w+) was built in (\d+) by local masons\.", request.text)
        question = f"When was the {found[1]} built?"
        return json.dumps({"quote": found[0], "question": question, "answer": found[2]})
    if "current-prompt" in request.text:
        return proposal("Give the year.")
    if '"claims"' in request.text:
        return json.dumps({"claims": [{"claim": "It is old.", "reasoning": "", "holds": True}]})
    if '"score"' in request.text:
        return verdict(int("Long ago" not in request.text))
    return "In that year." if "Give the year." in request.text else "Long ago."


def configure(project, key=""):
    project.serve(script)
    model = f'model = "m"\nbase_url = "{project.server.base_url}"\n{key}'
    project.write(
        "calibrant.toml", f'judge = "m"\n[models.m]\n{model}\nprice = {{input = 1, output = 2}}'
    )


def test_with_no_key_it_makes_a_suite_and_measures_the_assistant(project):
    write_documents(project)
    configure(project, 'api_key_env = "A_KEY_THAT_IS_NOT_SET"')
    Path("guide/leaflet.pdf").write_bytes(pdf("Welcome.", None))
    ended = project.cli("quick-start", "guide", "--count", 12)
    assert ended.err.count("leaflet.pdf is read in part: a picture and no text is on 1 of") == 1
    assert ended.err.index("It costs nothing") < ended.err.index("Iteration 1")
    assert "Made the suite guide, with 12 tests" in ended.out
    assert "held-out tests" in ended.out
    assert (project.calls(), project.json("run", "guide")["runs"][0]["scoredCount"]) == (0, 12)


def test_with_a_model_it_estimates_first_and_tunes_the_prompt_within_one_cap(project):
    write_documents(project)
    configure(project)
    arguments = ("quick-start", "guide", "--count", 12, "--max-iterations", 1)
    assert project.json(*arguments, code=2)["error"]["code"] == "cost_unconfirmed"
    assert "too small for one round" in project.cli(*arguments, "--max-cost", 0.01, code=2).err
    assert (project.calls(), project.json("suites", "list")["suites"]) == (0, [])

    made = project.json(*arguments, "--max-cost", 2)
    loop = made["loop"]
    assert (made["testMethod"], loop["status"], loop["prompt"]) == (
        "model",
        "completed",
        "Give the year.",
    )
    assert (
        round((made["writingCostUSD"] + loop["costUSD"]) * 1e6) == project.calls() * CALL_MICRO_USD
    )
    assert loop["escrow"]["frozenMicroUSD"] + round(made["writingCostUSD"] * 1e6) == 2e6


def test_documents_too_thin_for_a_loop_still_give_their_tests(project):
    project.write("note.md", "The tower of Avebury was built in 1700 by local masons.")
    made = project.json("quick-start", "note.md")
    assert (made["testCount"], made["loop"]) == (1, None)
    assert "too small to split" in made["notices"][-1]


def test_a_model_that_writes_no_test_is_blamed_and_the_documents_are_not(project):
    project.write("note.md", "The tower of Avebury was built in 1700 by local masons.")
    configure(project)
    project.server.script = lambda _: "Bananas."
    ended = project.cli("quick-start", "note.md", "--max-cost", 5, code=2)
    assert "m wrote no usable test" in ended.err


def test_the_model_judges_its_suite_without_shutting_out_a_nominated_judge(project):
    project.write("note.md", "The tower of Avebury was built in 1700 by local masons.")
    configure(project)
    settings = Path("calibrant.toml")
    settings.write_text(settings.read_text().replace('judge = "m"', 'judge = "ollama:other"'))
    suite = project.json("quick-start", "note.md", "--model", "m", "--max-cost", 5)["suite"]
    spec = project.json("suites", "show", suite)["spec"]
    assert (spec.get("judge"), spec["fallback_judge"]) == (None, "m")
    assert {scorer["judge"] for scorer in project.json("run", suite)["runs"][0]["scorers"]} == {"m"}
