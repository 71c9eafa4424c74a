from tests.support.finetune import configure


def test_what_a_waiting_fine_tune_needs_cannot_be_deleted(team):
    configure(team)
    own = team.furnish(team.new_workspace())
    waiting = own.call(f"POST runs/{own.run}/train-from-qa", {"holdOut": 0.5})
    training_set = waiting["trainingSet"]["id"]
    needed = [f"training-sets/{training_set}", f"runs/{own.run}", f"suites/{own.suite}"]
    for path in needed:
        refusal = own.call(f"DELETE {path}", status=409)["error"]["message"]
        assert f"calibrant tasks cancel {waiting['id']}" in refusal
    other = own.call(f"POST runs/{own.run}/export-sft", {"seed": 1})
    own.call(f"DELETE training-sets/{other['id']}")

    own.call(f"POST tasks/{waiting['id']}/cancel")
    for path in needed:
        own.call(f"DELETE {path}")
