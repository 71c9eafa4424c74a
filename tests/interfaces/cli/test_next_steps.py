"""What the terminal tells a person to do next, and how it keeps to 80 columns."""

import re
from queue import SimpleQueue

import pytest

from calibrant.domain.autofix import EscrowCalculation
from calibrant.interfaces.cli import console, progress
from calibrant.interfaces.cli.show.autofix import estimate_text

TWO_BOTS = (
    "Question,Correct answer,Old bot,New bot\nOpen at?,9 am,10 am,9 am\nShut at?,5 pm,5 pm,5 pm\n"
)


@pytest.fixture
def screen(monkeypatch):
    for name, value in {"TTY_COMPATIBLE": "1", "COLUMNS": "80", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    console.stdout.cache_clear()
    yield lambda ended: re.sub(r"\x1b\[[0-9;]*m", "", ended.out)
    console.stdout.cache_clear()


def test_a_screen_gets_the_next_step_and_tables_that_fit(project, screen):
    project.cli("init")
    assert "`calibrant report`" in screen(project.cli("run", "suite.yaml"))
    assert "`calibrant view`" in screen(project.cli("ratings", "agreement"))
    lines = screen(project.cli("runs")).splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[-1].startswith("A wider terminal also shows: Scored")


def test_two_columns_of_answers_are_compared_as_advised(project):
    project.write("bots.csv", TWO_BOTS)
    old, new = ["--column", "answer=Old bot"], ["--column", "answer=New bot"]
    assert "--baseline last" in project.cli("grade", "bots.csv", *old, *new, code=2).err
    project.cli("grade", "bots.csv", *old)
    [gate] = project.json("grade", "bots.csv", *new, "--baseline", "last")["gates"]
    assert gate["comparison"]["difference"] == 0.5


def test_a_gated_system_has_one_name_in_every_build(project):
    project.cli("init")
    gated = ["run", "suite.yaml", "--baseline", "main.json", "--report", "junit.xml"]
    assert "write it with --report main.json" in project.cli(*gated, code=2).err
    project.cli("run", "suite.yaml", "--report", "main.json")
    assert "between assistant and assistant (baseline)" in project.cli(*gated).out
    junit = (project.folder / "junit.xml").read_text(encoding="utf-8")
    assert 'name="gate: assistant"' in junit
    assert 'classname="starter.assistant"' in junit


def test_a_first_slip_says_which_command_was_meant(project):
    assert "`calibrant run` or `grade` makes one" in project.cli("report", code=2).err
    project.cli("init")
    assert "Use `calibrant run`" in project.cli("grade", "suite.yaml", code=2).err


def test_a_link_to_this_machine_says_that_it_opens_nowhere_else(project):
    assert "only on this machine" in project.cli("invitations", "create", "ada").err
    public = project.cli("invitations", "create", "ada", "--url", "https://qa.example.com")
    assert "only on this machine" not in public.err


def test_a_loop_that_needs_confirming_suggests_a_cap_near_its_usual_cost():
    costs = {"total_cost_usd": 0.5, "one_round_usd": 0.2, "max_cost_usd": 50, "escrow_usd": 50}
    counts = {"max_iterations": 3, "test_count": 60, "held_out_count": 20}
    calculation = EscrowCalculation(
        **costs, **counts, needs_confirmation=True, proposer=None, notes=[]
    )
    assert "--max-cost 2 should be ample" in estimate_text(calculation)


def test_a_slow_start_is_not_silent_on_a_screen(monkeypatch):
    told = SimpleQueue()
    monkeypatch.setattr(progress, "tell", told.put)
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with progress.TerminalListener().getting_ready():
        assert told.get(timeout=30).startswith("Loading")
