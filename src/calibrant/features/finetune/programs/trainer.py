"""LoRA training, the same here and on Modal: `python trainer.py FOLDER`.

FOLDER holds the job and its data, and gets the checkpoints, the adapter and the report.
Run again, it does what is missing.
"""

import gc
import json
import math
import os
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

JOB_FILE = "job.json"
DATA_FILE = "train.jsonl"
PROGRESS_FILE = "progress.json"
REPORT_FILE = "report.json"
ADAPTER_FOLDER = "adapter"
ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")

_CHECKPOINTS = "checkpoints"
_WHOLE = "whole"
"""Written last into a checkpoint: one without it was cut short by a crash."""

Data = dict[str, Any]


def train(
    folder: Path, on_step: Callable[[Data], None], on_checkpoint: Callable[[], None] = lambda: None
) -> Data:
    """The report, which holds only `error` if the same job could never succeed."""
    if not (folder / REPORT_FILE).exists():
        write_json(folder / REPORT_FILE, _train(folder, on_step, on_checkpoint))
        shutil.rmtree(folder / _CHECKPOINTS, ignore_errors=True)
    report: Data = json.loads((folder / REPORT_FILE).read_bytes())
    return report


def write_json(path: Path, data: Data) -> None:
    draft = path.with_suffix(".partial")
    draft.write_text(json.dumps(data), encoding="utf-8")
    draft.replace(path)


def _train(
    folder: Path, on_step: Callable[[Data], None], on_checkpoint: Callable[[], None]
) -> Data:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from transformers import AutoTokenizer

    job = json.loads((folder / JOB_FILE).read_bytes())
    tokenizer = AutoTokenizer.from_pretrained(job["base_model"])
    if not tokenizer.chat_template:
        return {"error": "The base model has no chat template. Choose an instruction-tuned one."}
    examples, faults = _tokenized(folder / DATA_FILE, tokenizer)
    if not examples:
        return {
            "error": f"The base model's chat template can write no example: {faults[0]}. "
            "Choose another model."
        }
    # TRL would keep the start of a long example, and so cut off the answer.
    fitting = [each for each in examples if len(each["input_ids"]) <= job["max_length"]]
    if not fitting:
        shortest = min(len(each["input_ids"]) for each in examples)
        return {
            "error": f"No example fits in {job['max_length']:,} tokens: the shortest has "
            f"{shortest:,}. Raise --max-length."
        }

    callback = _callback(job["checkpoint_seconds"], on_step, on_checkpoint)
    trainer = _trainer(job, tokenizer, fitting, folder / _CHECKPOINTS, callback)
    checkpoint = _latest_checkpoint(folder / _CHECKPOINTS)
    trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
    losses = [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]
    if not all(map(math.isfinite, losses)):
        return {"error": "Training diverged: the loss is not a number. Lower --learning-rate."}
    trainer.model.save_pretrained(folder / ADAPTER_FOLDER)
    return {
        "step_count": trainer.state.global_step,
        "example_count": len(fitting),
        "too_long_count": len(examples) - len(fitting),
        "unwritable_count": len(faults),
        "first_loss": losses[0],
        "last_loss": losses[-1],
        "resumed_from_step": _step_of(checkpoint) if checkpoint else None,
        "device": trainer.args.device.type,
    }


def _trainer(job: Data, tokenizer: Any, examples: list[Data], output: Path, callback: Any) -> Any:
    import torch
    from datasets import Dataset
    from peft import LoraConfig
    from transformers import AutoModelForCausalLM, set_seed
    from trl import SFTConfig, SFTTrainer

    has_gpu = torch.cuda.is_available()
    is_half = has_gpu and torch.cuda.is_bf16_supported(including_emulation=False)
    set_seed(job["seed"])  # Before the adapter gets its first weights.
    model = AutoModelForCausalLM.from_pretrained(
        job["base_model"], dtype=torch.bfloat16 if is_half else torch.float32
    )
    return SFTTrainer(
        model=model,
        processing_class=tokenizer,
        train_dataset=Dataset.from_list(examples),
        peft_config=LoraConfig(
            task_type="CAUSAL_LM",
            r=job["rank"],
            lora_alpha=2 * job["rank"],
            target_modules="all-linear",
        ),
        args=SFTConfig(
            output_dir=str(output),
            num_train_epochs=job["epochs"],
            learning_rate=job["learning_rate"],
            per_device_train_batch_size=job["batch_size"],
            max_length=job["max_length"],
            seed=job["seed"],
            completion_only_loss=True,
            bf16=is_half,
            activation_checkpointing=has_gpu,
            dataloader_pin_memory=has_gpu,
            save_strategy="no",
            save_total_limit=2,
            logging_steps=1,
            logging_nan_inf_filter=False,
            disable_tqdm=True,
            report_to="none",
        ),
        callbacks=[callback],
    )


def _tokenized(path: Path, tokenizer: Any) -> tuple[list[Data], list[str]]:
    """The examples, and what is wrong with each that the chat template cannot write."""
    examples, faults = [], []
    with path.open("rb") as lines:
        for example in map(json.loads, lines):
            try:
                examples.append(_tokens_of(example, tokenizer))
            except Exception as error:  # A chat template may raise anything.
                faults.append(str(error)[:200].rstrip("."))
    return examples, faults


def _tokens_of(example: Data, tokenizer: Any) -> Data:
    """Only the last message is learnt. Given `messages`, TRL would train on the prompt too."""
    write = partial(tokenizer.apply_chat_template, tools=example.get("tools"), return_dict=False)
    messages = [each | {"content": each.get("content") or ""} for each in example["messages"]]
    calls = [call["function"] for each in messages for call in each.get("tool_calls") or ()]
    for call in calls:
        # Chat templates take as an object what the file format holds as text.
        if isinstance(call.get("arguments"), str):
            call["arguments"] = json.loads(call["arguments"] or "{}")
    prompt, whole = write(messages[:-1], add_generation_prompt=True), write(messages)
    without_calls = [{k: v for k, v in each.items() if k != "tool_calls"} for each in messages]
    if calls and write(without_calls) == whole:
        raise ValueError("it drops tool calls")  # The model would learn to say nothing.
    pairs = enumerate(zip(prompt, whole, strict=False))
    shared = next((at for at, (a, b) in pairs if a != b), len(prompt))
    return {"input_ids": whole, "completion_mask": [0] * shared + [1] * (len(whole) - shared)}


def _callback(
    checkpoint_seconds: float, on_step: Callable[[Data], None], on_checkpoint: Callable[[], None]
) -> Any:
    from transformers import TrainerCallback

    class Checkpointing(TrainerCallback):  # type: ignore[misc]
        saved_at = time.monotonic()

        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            is_due = time.monotonic() - self.saved_at >= checkpoint_seconds
            control.should_save = is_due and state.global_step < state.max_steps
            on_step({"step": state.global_step, "step_count": state.max_steps})

        def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            Path(args.output_dir, f"checkpoint-{state.global_step}", _WHOLE).touch()
            self.saved_at = time.monotonic()
            on_checkpoint()

    return Checkpointing()


def _latest_checkpoint(folder: Path) -> Path | None:
    for checkpoint in list(folder.glob("checkpoint-*")):
        if not (checkpoint / _WHOLE).exists():
            shutil.rmtree(checkpoint)
    return max(folder.glob("checkpoint-*"), key=_step_of, default=None)


def _step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.rpartition("-")[2])


if __name__ == "__main__":
    gc.set_threshold(200_000)  # The libraries make millions of objects as they load.
    here = Path(sys.argv[1])
    train(here, lambda progress: write_json(here / PROGRESS_FILE, progress))
    gc.freeze()
