"""Training sets, fine-tunes and their gates. With no worker, what is started stays queued."""

from tests.support.finetune import configure


def training(team, own):
    configure(team)
    return {"run": own.run, "holdOut": 0.5}


def gate(team, own):
    return {"suite": own.suite, "model": "small", "baseline": own.run, "trainedOn": []}


def training_set(team, own):
    return {"training_set": own.call(f"POST runs/{own.run}/export-sft")["id"]}


def finetune(team, own):
    configure(team)
    return {"finetune": own.call(f"POST runs/{own.run}/train-from-qa", {"holdOut": 0.5})["id"]}


NAMING_A_RECORD = {
    "export_run_to_sft": lambda team, own: {"run": own.run},
    "get_training_set_file": training_set,
    "delete_training_set": training_set,
    "train_from_qa": training,
    "get_finetune": finetune,
    "post_finetune_qa": gate,
    "get_finetune_gate": lambda team, own: {
        "gate": own.call("POST post-finetune-qa", gate(team, own))["id"]
    },
}
NAMING_NONE = dict.fromkeys(
    [
        *("export_preference_pairs", "list_training_sets", "get_finetune_choices"),
        *("list_finetunes", "list_finetune_gates"),
    ],
    lambda team, own: {},
)
