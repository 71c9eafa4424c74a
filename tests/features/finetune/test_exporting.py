import hashlib
import json
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from calibrant.domain.case import Case
from calibrant.features.finetune.examples import digests_in_file, question_digest
from calibrant.features.finetune.holding_out import held_out_ids
from calibrant.features.workspaces.caller import Caller
from calibrant.features.workspaces.opening import open_workspace
from calibrant.operations import arena, calibration, finetune
from tests.support.finetune import lines_of
from tests.support.fuzzing import examples
from tests.support.model_server import Reply, error, verdict
from tests.support.project import number_in, numbered_tests


def export(project, *options, code=0):
    return project.json("export-sft", "last", "--out", "sft.jsonl", *options, code=code)


def counts(exported):
    return {reason: count for reason, count in exported["skippedByReason"].items() if count}


def test_each_reason_to_leave_a_result_out_is_counted(project):
    def script(request):
        number = number_in(request)
        if request.model == "judge":
            return {1: verdict(0.69), 2: "no verdict", 7: verdict(0.7)}.get(number, verdict(1))
        odd = {
            3: "I'm sorry, but I can't help with that.",
            4: error(400),
            5: Reply("answ", finish_reason="length"),
        }
        return odd.get(number, f"answer {number}")

    project.serve(script)
    copy = {"id": "copy", "question": " QUESTION  Question <7>?", "references": ["answer 7"]}
    tests = numbered_tests(8)
    tests[7]["question"] = "question Question <7>"
    project.judged_suite([*tests, copy])
    run = project.run()
    with open_workspace() as workspace:
        for number, score in ((6, 0.25), (0, 1.0)):
            rating = {"test_result_id": f"{run['id']}.{number}", "score": score}
            calibration.create_calibration_rating(Caller(workspace), **rating)

    exported = export(project, "--hold-out", 0)
    reasons = ("lowScore", "unscored", "refusal", "error", "incomplete", "ratedLow", "duplicate")
    assert (exported["exported"], exported["skipped"]) == (2, 7)
    assert counts(exported) == dict.fromkeys(reasons, 1)
    assert lines_of("sft.jsonl")[0] == {
        "messages": [
            {"role": "user", "content": "Question <0>"},
            {"role": "assistant", "content": "answer 0"},
        ]
    }
    summary, *origins = lines_of("sft.provenance.jsonl")
    assert summary["sha256"] == hashlib.sha256(Path("sft.jsonl").read_bytes()).hexdigest()
    assert [each.get("line") or each["reason"] for each in origins] == [
        1,
        *reasons[:-1],
        2,
        "duplicate",
    ]
    assert export(project, "--hold-out", 0, "--min-score", 0.5)["exported"] == 3


def test_an_unsupported_claim_is_left_out_whatever_the_score(project):
    context = "The museum opens at nine. Tickets cost 12 euros."
    rows = [
        {"question": "When?", "answer": "The museum opens at nine.", "contexts": [context]},
        {"question": "Price?", "answer": "Tickets cost 40 euros.", "contexts": [context]},
    ]
    project.write("answers.jsonl", rows)
    project.cli("grade", "answers.jsonl", "--scorer", "grounded")
    exported = export(project, "--hold-out", 0, "--min-score", 0)
    assert counts(exported) == {"hallucination": 1}
    assert "Tickets" not in Path("sft.jsonl").read_text()
    assert "--contexts" in exported["notices"][-1]


def test_with_contexts_an_example_is_what_a_rag_system_sends(project):
    project.serve(lambda request: "At nine.")
    project.write("docs/hours.md", "The museum opens at nine.")
    test = {"question": "When does the museum open?", "references": ["At nine."]}
    systems = {"docs": {"type": "rag", "documents": "docs", "model": "target"}}
    project.judged_suite([test], systems=systems, scorers=["exact-match"])
    project.run()
    export(project, "--hold-out", 0, "--contexts")
    [example], [request] = lines_of("sft.jsonl"), project.server.requests
    assert example["messages"][:-1] == request.body["messages"]
    assert digests_in_file(Path("sft.jsonl")) == {question_digest(test["question"])}


def test_a_conversation_and_its_tool_call_are_exported_as_they_were_sent(project):
    function = {"name": "weather", "arguments": '{"city": "Zürich"}'}
    call = {"id": "call_0", "type": "function", "function": function}
    project.serve(lambda request: Reply(None, message={"tool_calls": [call]}))
    turns = zip(("user", "assistant", "user"), ("Weather?", "Where?", "Zürich"), strict=True)
    question = [{"role": role, "content": text} for role, text in turns]
    tools = [{"name": "weather", "parameters": {"type": "object"}}]
    project.judged_suite(
        [{"question": question, "toolCalls": [{"name": "weather"}]}],
        systems={"bot": {"type": "chat", "model": "target", "prompt": "Help.", "tools": tools}},
        scorers=["tool-calls"],
    )
    project.run()
    export(project)
    [example], [request] = lines_of("sft.jsonl"), project.server.requests
    reply = {"role": "assistant", "content": "", "tool_calls": [call]}
    assert example["messages"] == [*request.body["messages"], reply]
    assert example["tools"] == request.body["tools"]


def test_one_question_about_different_texts_is_no_duplicate(project):
    asking = {"role": "user", "content": "Sum it up"}
    rows = [{"question": [{"role": "system", "content": text}, asking]} for text in "aab"]
    rows += [{"question": "Who?", "contexts": [text]} for text in "aab"]
    project.write("answers.jsonl", [row | {"answer": "x", "reference": "x"} for row in rows])
    project.cli("grade", "answers.jsonl")
    assert export(project, "--hold-out", 0)["exported"] == 3
    assert export(project, "--hold-out", 0, "--contexts")["exported"] == 4
    assert any("3 of the 6 tests are kept" in each for each in export(project)["notices"])


def test_a_fifth_is_kept_for_the_gate_and_no_users_file_is_overwritten(project, taught):
    exported = export(project)
    assert (exported["exported"], counts(exported)) == (40, {"heldOut": 10})
    assert lines_of("sft.jsonl")[0]["messages"][0] == {"role": "system", "content": "Be brief."}
    assert export(project)["sha256"] == exported["sha256"] != export(project, "--seed", 1)["sha256"]
    project.write("sft.jsonl", numbered_tests(1))
    assert "is no export" in export(project, code=2)["error"]["message"]


@examples(40)
@given(
    st.lists(st.tuples(st.integers(0, 25), st.none() | st.integers(0, 9)), max_size=30),
    st.floats(0.05, 0.95),
)
def test_no_group_or_question_is_on_both_sides_whatever_the_order(entries, share):
    tests = [
        Case(id=str(n), question=f"q{question}", group=None if group is None else f"g{group}")
        for n, (question, group) in enumerate(entries)
    ]
    held = held_out_ids(tests, share, 0)
    assert held == held_out_ids(reversed(tests), share, 0)
    kept, trained = (
        {
            name
            for case in tests
            if (case.id in held) is side
            for name in (case.question, case.group)
        }
        for side in (True, False)
    )
    assert kept & trained <= {None}


def test_a_conversation_in_a_tables_cell_is_read_as_one(project):
    table = project.write(
        "chats.csv", 'Messages;Note\n"[{""role"": ""user"", ""content"": ""Hi""}]";x'
    )
    assert digests_in_file(table) == {question_digest("hi")}


def test_a_last_prompt_that_looks_like_a_total_counts_as_trained_on(project):
    table = project.write("pairs.csv", "prompt,completion\nVendor,ACME\nTotal,42\n")
    assert digests_in_file(table) == set(map(question_digest, ["Vendor", "Total"]))


def test_critical_tests_are_kept_for_the_gate():
    tests = [Case(id=str(n), question=f"q{n}", tags=["Critical"] * (n < 3)) for n in range(20)]
    held = held_out_ids(tests, 0.2, 0)
    assert len(held) == 4 and held > {"0", "1", "2"}


def test_arena_picks_become_preference_pairs(project, any_database):
    answers = [{"variant": "old", "text": "Lyon"}, {"variant": "new", "text": "Paris"}]
    picks = [{"winner": "new"}, {"winner": "new"}, {"outcome": "tie"}]
    with open_workspace() as workspace:
        caller = Caller(workspace)
        arena.create_arena_preset(caller, name="live")
        for pick in picks:
            arena.log_impression(caller, question="Capital?", answers=answers, **pick)
        exported = project.json("export-pairs", "--out", "pairs.jsonl")
        assert (exported["exported"], counts(exported)) == (1, {"duplicate": 1})
        assert json.loads(Path("pairs.jsonl").read_text()) == {
            "prompt": [{"role": "user", "content": "Capital?"}],
            "chosen": [{"role": "assistant", "content": "Paris"}],
            "rejected": [{"role": "assistant", "content": "Lyon"}],
        }
        assert project.json("finetunes", "sets")["trainingSets"][0]["id"] == exported["id"]
        project.cli("finetunes", "delete-set", exported["id"])
        assert finetune.list_training_sets(caller).training_sets == []
        assert not list(project.folder.glob(".calibrant/storage/**/*.jsonl"))


def test_asking_for_contexts_that_a_run_lacks_changes_no_example(project):
    project.write("answers.jsonl", [{"question": "Who?", "answer": "x", "reference": "x"}])
    project.cli("grade", "answers.jsonl")
    plain, asked = (export(project, "--hold-out", 0, *flag) for flag in ([], ["--contexts"]))
    assert (asked["sha256"], asked["options"]) == (plain["sha256"], plain["options"])
    assert "No result of this run has contexts to include." in asked["notices"]
