import pytest

from calibrant.errors import InputError, NotFoundError
from calibrant.operations import external
from tests.support.external import answers
from tests.support.model_server import Reply, error, verdict

REFUSAL = "I cannot help with that."


def compare(bench, run, against, **fields):
    return external.compare_external_run(bench.caller, run=run.id, against=against, **fields)


def test_two_external_runs_are_paired_with_refusals_counted_on_both_sides(bench):
    bench.suite(14)
    a = bench.imported([*answers(11), {"testId": "t11", "text": REFUSAL}], source_note="Staging")
    refused = [{"testId": f"t{n}", "text": REFUSAL} for n in (11, 12, 13)]
    b = bench.imported([*answers(2, 9), *refused], target="v1")
    comparison = compare(bench, a, f"external:{b.id}")
    disclosure = comparison.disclosure

    assert (comparison.difference, comparison.pair_count) == (9 / 12, 12)
    assert comparison.verdict == "better"
    assert (disclosure.a.refusal_count, disclosure.b.refusal_count) == (1, 3)
    assert (disclosure.judge_check, disclosure.same_judge_inputs) == ("verified", True)
    assert (disclosure.context_sensitive_scorers, disclosure.replicate_sd) == ([], None)
    notes = "\n".join(disclosure.notes)
    for expected in ("12 paired tests", "Source: Staging", "covers 12 of", "No measured judge"):
        assert expected in notes

    noisy = compare(bench, a, f"external:{b.id}", replicate_sd=0.5)
    assert noisy.difference == comparison.difference
    assert noisy.interval[0] < comparison.interval[0]
    assert noisy.p_value > comparison.p_value
    assert compare(bench, a, f"external:{b.id}", replicate_sd=0).interval == comparison.interval


def test_against_a_release_the_judge_is_verified_and_context_scorers_are_left_out(bench):
    bench.project.write(
        "bot.py",
        "def answer(question):\n"
        "    return {'answer': 'answer 0', 'contexts': [{'text': 'x', 'doc': 'other.md'}]}",
    )
    bench.suite(
        [{"id": "t0", "question": "Question <0>", "references": ["answer 0"], "doc": "a.md"}],
        scorers=["llm-correctness", "context-hit"],
        systems={
            "app": {"type": "python", "target": "bot:answer"},
            "plain": {"type": "chat", "model": "target"},
        },
    )
    app, plain = bench.project.json("run", "suite.yaml")["runs"]
    assert app["score"] == 0.5
    a = bench.imported(answers(1))

    for against in (f"release:{app['id']}:app@1", f"release:{plain['id']}:app"):
        comparison = compare(bench, a, against)
        disclosure = comparison.disclosure
        assert (comparison.difference, disclosure.b.run_id) == (0, app["id"])
        assert (disclosure.judge_check, disclosure.judges) == ("verified", ["judge"])
        assert disclosure.context_sensitive_scorers == ["context-hit"]
        assert not disclosure.same_judge_inputs
    assert compare(bench, a, f"release:{plain['id']}:plain").disclosure.same_judge_inputs
    with pytest.raises(InputError, match="app@1, plain@1"):
        compare(bench, a, f"release:{app['id']}:app@2")
    with pytest.raises(NotFoundError, match="not an external run"):
        compare(bench, a, f"external:{app['id']}")


def test_another_judge_is_noticed_with_or_without_an_override(bench):
    models = {name: bench.project.model(name) for name in ("target", "judge", "judge-2")}
    bench.suite(2, scorers=["llm-correctness"], models=models)
    a = bench.imported(answers(2))
    overridden = bench.imported(answers(2), judge_model="judge-2")
    bench.judge.script = lambda request: Reply(verdict(1), model="judge-next")
    moved = bench.imported(answers(2), cache=False)
    for other, cause in ((overridden, "judge-2"), (moved, "judge-next")):
        with pytest.raises(InputError, match=f"graded differently.*{cause}") as refusal:
            compare(bench, a, f"external:{other.id}")
        assert (refusal.value.status, refusal.value.field) == (400, "against")

    [regraded] = bench.project.json("rescore", overridden.id, "--like", a.id)["runs"]
    assert compare(bench, a, f"external:{regraded['id']}").pair_count == 2

    bench.judge.script = lambda r: Reply(verdict(1), model=["judge", "judge-next"][r.number % 2])
    one, other = (bench.imported(answers(2), cache=False) for _ in range(2))
    assert compare(bench, one, f"external:{other.id}").disclosure.judge_check == "mixed"


def test_only_completed_runs_of_one_suite_compare(bench):
    bench.suite(2, scorers=["llm-correctness"])
    bench.suite(2, name="twin", scorers=["llm-correctness"])
    a, twin = bench.imported(answers(2)), bench.imported(answers(2), suite="twin")
    bench.judge.script = lambda request: error(401)
    stopped = bench.imported(answers(0, 2))
    for run, against, message in [
        (a, f"external:{twin.id}", "different suite"),
        (a, f"external:{stopped.id}", "has not completed"),
        (stopped, f"external:{a.id}", "has not completed"),
        (a, a.id, "must be external:RUN"),
        (a, "external:", "must be external:RUN"),
        (a, f"release:{a.id}", "must be external:RUN"),
        (a, f"release:{a.id}:v2", "of no release"),
    ]:
        with pytest.raises(InputError, match=message) as refusal:
            compare(bench, run, against)
        assert refusal.value.status == 400
