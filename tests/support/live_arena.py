"""Three chat releases on a scripted server, a stored suite, and a preset that a judge scores."""

import re

import pytest

from calibrant.operations import arena, arena_learning
from calibrant.operations.releases import create_suite_releases
from calibrant.operations.suites import list_tests
from tests.support.arena_data import comparison
from tests.support.model_server import verdict

SYSTEMS = ("red", "green", "blue")


def script(request):
    """A judge gives the score that the answer asks for, and quotes all that it was shown."""
    if request.model != "judge":
        return f"Answer {SYSTEMS.index(request.model)} to: {request.text}"
    asked_for = re.findall(r"worth ([\d.]+)", request.text)
    shown = request.body["messages"][-1]["content"]
    return verdict(float(asked_for[-1]) if asked_for else 0.5, " ".join(re.findall(r"\w+", shown)))


class LiveArena:
    def __init__(self, bench):
        self.bench, self.project = bench, bench.project
        self.caller, self.workspace = bench.caller, bench.workspace
        self.server = bench.judge
        self.server.script = script
        self.suite()
        create_suite_releases(self.caller, suite="support")
        arena.create_arena_preset(self.caller, name="live", variants=SYSTEMS, suite="support")

    def suite(self, scorers=("llm-relevance",)):
        models = {name: self.project.model(name, tries=1) for name in (*SYSTEMS, "judge")}
        systems = {name: {"type": "chat", "model": name} for name in SYSTEMS}
        return self.bench.suite(2, models=models, systems=systems, scorers=list(scorers))

    def edit(self, **fields):
        return arena.edit_arena_preset(self.caller, preset="live", **fields)

    def ask(self, question="When do you open?", **fields):
        return arena.ask_arena(self.caller, question=question, **fields)

    def pick(self, impression, **fields):
        return arena.pick_answer(self.caller, impression=impression.id, **fields)

    def log(self, question="When do you open?", **fields):
        return arena.log_impression(self.caller, **comparison(question, **fields))

    def read(self, impression):
        return arena.get_impression(self.caller, impression=impression.id)

    def judge(self, **fields):
        return arena.judge_impressions(self.caller, preset="live", **fields)

    def promote(self, *impressions):
        ids = [getattr(each, "id", each) for each in impressions]
        return arena_learning.promote_from_arena(self.caller, suite="support", impression_ids=ids)

    def tests(self, suite="support"):
        return list_tests(self.caller, suite=suite).tests


@pytest.fixture
def live(bench):
    return LiveArena(bench)
