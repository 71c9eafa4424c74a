import pytest

from calibrant.errors import BudgetError
from calibrant.features.tasks.managing import find_task
from calibrant.features.tuning.changing import prompt_of, with_prompt
from calibrant.features.tuning.held_out import report_held_out
from calibrant.features.tuning.trials import Trials, estimate_trial
from tests.support.project import numbered_tests
from tests.support.tuning import trials_in

BOT = """
def answer(question, prompt):
    number = int(question.strip("Question <>"))
    if prompt == "crash" and number % 2:
        raise ValueError
    is_right = number % 2 == 0 or prompt.startswith("good") or (prompt == "lucky" and number == 1)
    return f"answer {number}" if is_right and prompt != "bad" else "no"
"""


@pytest.fixture
def bot(project):
    project.write("prompted_bot.py", BOT)
    system = {"type": "python", "target": "prompted_bot:answer", "parameters": {"prompt": "plain"}}
    suite = {"tests": numbered_tests(20), "systems": {"bot": system}, "scorers": ["exact-match"]}
    project.write("suite.yaml", suite)
    with trials_in(project.folder) as both:
        yield both


def test_a_test_is_paid_for_once_per_setup_and_key(project):
    project.serve()
    project.judged_suite(6)
    with trials_in(project.folder) as (trials, tests):
        setup = trials.subject.baseline
        trials.run(setup, tests[:2])
        assert trials.run(setup, tests[::-1]).scores == {f"t{n}": 1 for n in range(6)}
        Trials(trials.task, trials.subject).run(setup, tests)  # As after a crash.
        assert project.calls("target") == 6
        trials.run(setup, tests[:1], key="again")
        trials.run(with_prompt(setup, "Be brief."), tests[:1])
        assert project.calls("target") == 8
        spent = find_task(trials.task.caller.workspace, "last").task.cost_usd
        assert (
            0
            < spent
            < estimate_trial(trials.task.caller, trials.subject, setup, tests).max_cost_usd
        )
    assert project.json("runs")["runs"] == project.json("releases", "list")["releases"] == []


def test_a_trial_stops_at_the_escrow(project):
    project.serve()
    project.judged_suite(6)
    with trials_in(project.folder, escrow_usd=1e-6) as (trials, tests), pytest.raises(BudgetError):
        trials.run(trials.subject.baseline, tests)
    assert project.calls() == 0


def test_crashing_on_hard_questions_does_not_help(bot):
    trials, tests = bot
    plain = trials.run(trials.subject.baseline, tests)
    crashing = trials.run(with_prompt(plain.setup, "crash"), tests)
    assert prompt_of(crashing.setup) == "crash"
    assert (crashing.score, crashing.error_count) == (0.5, 10)
    assert crashing.gain_over(plain).mean == 0


@pytest.mark.parametrize(
    ("prompt", "tuned", "verdict"),
    [
        ("good", 1, "gain"),
        ("lucky", 0.55, "no-real-gain"),
        ("plain", 0.5, "no-real-gain"),
        ("bad", 0, "worse"),
    ],
)
def test_the_held_out_report_claims_only_what_it_can_show(bot, prompt, tuned, verdict):
    trials, tests = bot
    report = report_held_out(trials, with_prompt(trials.subject.baseline, prompt), tests)
    assert (report.baseline, report.tuned, report.verdict) == (0.5, tuned, verdict)
    assert report.interval[0] <= round(tuned - 0.5, 9) <= report.interval[1]
    assert report.summary.startswith("No real gain") == (verdict != "gain")


def test_a_rise_in_few_groups_is_unproven_and_names_what_was_not_held_out(project):
    project.write("prompted_bot.py", BOT)
    tests = [t | {"group": f"g{min(n // 4, 6)}"} for n, t in enumerate(numbered_tests(44))]
    system = {"type": "python", "target": "prompted_bot:answer", "parameters": {"prompt": "plain"}}
    suite = {"tests": tests, "systems": {"bot": system}, "scorers": ["exact-match"]}
    project.write("suite.yaml", suite)
    with trials_in(project.folder) as (trials, cases):
        report = report_held_out(trials, with_prompt(trials.subject.baseline, "good"), cases[:12])
    assert (report.gain, report.verdict) == (0.5, "unproven")
    assert "in new groups" in report.summary
    assert "does not cover 20 tests" in report.summary


def test_a_second_look_at_the_held_out_tests_must_show_more(bot):
    trials, tests = bot
    first, second, first_again = (
        report_held_out(trials, with_prompt(trials.subject.baseline, prompt), tests)
        for prompt in ("good", "good too", "good")
    )
    assert second.gain == first.gain
    assert second.interval[0] < first.interval[0]
    assert first_again == first


def test_with_no_test_held_out_there_is_no_gain_to_report(bot):
    """A chunk patch and a prompt edit share only the tests that are held out from both."""
    trials, _ = bot
    report = report_held_out(trials, with_prompt(trials.subject.baseline, "good"), [])
    assert (report.gain, report.test_count, report.verdict) == (None, 0, "no-real-gain")
