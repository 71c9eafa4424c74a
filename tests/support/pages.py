"""Runs for the web app to show."""

from calibrant.operations.evaluating import multi_release_run
from calibrant.operations.suites import create_suite

MARKUP = '<img src=x onerror="alert(1)"></textarea>{{ 7 * 7 }}'


def answered_suite(team, workspace, count=4, **fields):
    """The scripted system always says Paris, which is right for the even tests."""
    tests = [
        {
            "id": f"t{n}",
            "question": f"Question {n} {MARKUP}",
            "references": ["Rome" if n % 2 else "Paris"],
            "tags": ["first"] * (n < 2),
        }
        for n in range(count)
    ]
    caller, systems = team.operator(workspace), {"secret-bot": {"type": "chat", "model": "small"}}
    fields = {"scorers": ["exact-match"], "systems": systems, "tests": tests} | fields
    suite = create_suite(caller, name="capitals", **fields)
    return suite.id, multi_release_run(caller, suite=suite.id).runs[0].id
