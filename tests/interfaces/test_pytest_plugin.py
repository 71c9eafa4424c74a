import json

import pytest

from tests.support.project import numbered_tests

BOT = """
from pathlib import Path

def answer(question):
    with Path("asked.txt").open("a") as log:
        log.write(question + "\\n")
    if "2" in question:
        raise RuntimeError("the bot fell over")
    return "answer 0"
"""


@pytest.fixture
def pytest_run(pytester):
    tests = numbered_tests(3)
    tests[0]["tags"] = ["smoke"]
    suite = {"tests": tests, "systems": {"bot": {"type": "python", "target": "bot:answer"}}}
    pytester.makepyfile(bot=BOT)
    pytester.makefile(".suite.yaml", faq=json.dumps(suite))
    # Ours is still found by its entry point. The others only take time to load.
    others = [f"-pno:{name}" for name in ("asyncio", "anyio", "hypothesispytest", "schemathesis")]
    return lambda *arguments: pytester.runpytest_subprocess(*others, *arguments)


def asked(pytester):
    return sorted((pytester.path / "asked.txt").read_text().splitlines())


@pytest.mark.parametrize("flags", [(), ("-n", "2")])
def test_each_test_is_an_item_and_is_asked_once(pytester, pytest_run, flags):
    result = pytest_run(*flags)
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines_random(["*expected: answer 1*", "*the bot fell over*", "*::t1*"])
    assert asked(pytester) == [f"Question <{number}>" for number in range(3)]


def test_a_suite_of_any_name_can_be_given_and_only_selected_tests_are_asked(pytester, pytest_run):
    (pytester.path / "faq.suite.yaml").rename(pytester.path / "evals.yaml")
    pytest_run("evals.yaml", "-k", "smoke").assert_outcomes(passed=1, deselected=2)
    assert asked(pytester) == ["Question <0>"]


def test_a_bad_suite_is_a_collection_error(pytester, pytest_run):
    pytester.makefile(".suite.yaml", faq="tests: absent.csv")
    result = pytest_run()
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*absent.csv*"])
