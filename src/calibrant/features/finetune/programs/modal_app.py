"""The trainer as a Modal app. Calibrant deploys it before each job."""

from pathlib import Path

import modal

from calibrant.features.finetune.programs.trainer import Data, train

NAME = "calibrant-finetune"
FUNCTION = "train_job"
MOUNT = "/jobs"
PACKAGES = ("peft==0.22.*", "transformers==5.27.*", "trl==1.20.*")

app = modal.App(NAME)
volume = modal.Volume.from_name(NAME, create_if_missing=True)
notes = modal.Dict.from_name(NAME, create_if_missing=True)


def train_job(job: str, claim: str) -> Data:
    """Of the calls that make one claim, only the first trains. The others say which that is."""
    call_id = modal.current_function_call_id()
    notes.put(claim, call_id, skip_if_exists=True)
    if (owner := notes.get(claim)) != call_id:
        return {"owner": owner}

    def on_step(progress: Data) -> None:
        notes.put(f"{job} progress", progress)

    volume.reload()
    report = train(Path(MOUNT, job), on_step, volume.commit)
    volume.commit()
    return report


# A preempted or failed try starts again, and finds the last checkpoint that was committed.
app.function(
    image=modal.Image.debian_slim().pip_install(*PACKAGES),
    volumes={MOUNT: volume},
    retries=2,
)(train_job)
