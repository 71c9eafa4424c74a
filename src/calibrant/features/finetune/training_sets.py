"""Writing a training set to the storage, and reading it back."""

import codecs
import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, get_args

from calibrant.domain.finetune import ExampleOrigin, SkipReason, TrainingSet
from calibrant.domain.record import new_id
from calibrant.errors import NotFoundError
from calibrant.features.finetune.examples import Example
from calibrant.features.tasks.managing import LAST
from calibrant.features.workspaces.storage import open_storage
from calibrant.files.remarks import excerpt
from calibrant.store.finetune.training_sets import TrainingSets
from calibrant.store.workspaces import Workspace

Part = Literal["examples", "provenance"]


class DraftSet(ExitStack):
    """A training set in temporary files. Nothing is kept until it is published."""

    def __init__(self) -> None:
        super().__init__()
        self.exported = 0
        self.skipped: Counter[SkipReason] = Counter()
        self._folder = Path(self.enter_context(TemporaryDirectory()))
        self._examples = self.enter_context((self._folder / "examples").open("wb"))
        self._origins = self.enter_context((self._folder / "origins").open("w+b"))
        self._hash = hashlib.sha256()

    def add(self, example: Example, origin: ExampleOrigin) -> None:
        text = json.dumps(example, ensure_ascii=False, default=str)
        # Some readers of JSONL end a line at these too.
        text = text.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})
        line = f"{text}\n".encode(errors="replace")
        self._examples.write(line)
        self._hash.update(line)
        self.exported += 1
        self._note(origin.model_copy(update={"line": self.exported}))

    def skip(self, reason: SkipReason, origin: ExampleOrigin) -> None:
        self.skipped[reason] += 1
        self._note(origin.model_copy(update={"reason": reason}))

    def origins(self) -> Iterator[ExampleOrigin]:
        self._origins.seek(0)
        return map(ExampleOrigin.model_validate_json, self._origins)

    def record(self, **fields: Any) -> TrainingSet:
        return TrainingSet(
            id=new_id("set"),
            exported=self.exported,
            skipped=self.skipped.total(),
            skipped_by_reason={reason: self.skipped[reason] for reason in get_args(SkipReason)},
            sha256=self._hash.hexdigest(),
            created_at=datetime.now(UTC),
            **fields,
        )

    def publish(self, workspace: Workspace, record: TrainingSet) -> None:
        self._examples.flush()
        self._origins.seek(0)
        with (self._folder / "provenance").open("wb") as file:
            file.write(record.model_dump_json().encode() + b"\n")
            file.writelines(self._origins)
        storage = open_storage()
        for part in get_args(Part):
            storage.put(key_of(workspace, record.id, part), self._folder / part)
        TrainingSets(workspace).add(record)

    def _note(self, origin: ExampleOrigin) -> None:
        self._origins.write(origin.model_dump_json(exclude_none=True).encode() + b"\n")


def key_of(workspace: Workspace, set_id: str, part: Part) -> str:
    return f"training-sets/{workspace.id}/{set_id}/{part}.jsonl"


def find_training_set(workspace: Workspace, reference: str) -> TrainingSet:
    """By its id, or `last`."""
    sets = TrainingSets(workspace)
    if found := sets.latest(1) if reference == LAST else sets.latest(id=reference):
        return found[0]
    raise NotFoundError(
        f"There is no training set {excerpt(reference)}. `calibrant finetunes sets` lists them.",
        field="trainingSet",
    )


def read_part(workspace: Workspace, record: TrainingSet, part: Part) -> Iterator[str]:
    return codecs.iterdecode(open_storage().read(key_of(workspace, record.id, part)), "utf-8")


def origins_of(workspace: Workspace, record: TrainingSet) -> Iterator[ExampleOrigin]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "provenance")
        open_storage().download(key_of(workspace, record.id, "provenance"), path)
        with path.open("rb") as lines:
            next(lines)
            yield from map(ExampleOrigin.model_validate_json, lines)


def delete_training_set(workspace: Workspace, record: TrainingSet) -> None:
    workspace.tasks.require_unneeded(record.id)
    open_storage().delete(key_of(workspace, record.id, "examples").rpartition("/")[0])
    TrainingSets(workspace).delete(record)
