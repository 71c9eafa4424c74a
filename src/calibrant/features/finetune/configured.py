"""Finding what the operator configured. A remote caller can name nothing else."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from calibrant.domain.record import Record
from calibrant.errors import InputError, choices_hint
from calibrant.features.finetune.programs.trainer import ADAPTER_FILES
from calibrant.features.workspaces.caller import Caller
from calibrant.files.remarks import excerpt

Entry = TypeVar("Entry")

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class Weights(Record):
    base: str
    """A name on the Hugging Face hub, or the whole path of a folder."""
    adapter: str | None = None
    """The folder of a LoRA adapter."""


def entry_of(
    entries: Mapping[str, Entry], name: str | None, table: str, field: str
) -> tuple[str, Entry]:
    """With no name, the first."""
    chosen = next(iter(entries), "") if name is None else name
    if chosen not in entries:
        what = "nothing" if name is None else f"no {excerpt(name)}"
        raise InputError(
            f"calibrant.toml has {what} under [finetune.{table}]. {choices_hint(chosen, entries)}",
            field=field,
        )
    return chosen, entries[chosen]


def weights_named(caller: Caller, name: str | None, field: str) -> tuple[str, Weights]:
    """An alias under `base_models`; or, on this machine, also a folder or a name on the hub."""
    aliases = caller.project.finetune.base_models
    if name is None and not (aliases or caller.is_remote):
        raise InputError(
            "Name the model to train, as in --base-model HuggingFaceTB/SmolLM2-135M-Instruct.",
            field=field,
        )
    source = name
    if name is None or source is None or name in aliases or caller.is_remote:
        name, source = entry_of(aliases, name, "base_models", field)
    folder = caller.folder / Path(source).expanduser()
    if source and folder.is_dir():
        # The name is shown to remote callers, so it must not be a path.
        folder = folder.resolve()
        return (name if name in aliases else folder.name), _in_folder(folder, field)
    if not _HUB_NAME.fullmatch(source):
        raise InputError(
            f"{excerpt(source)} is no folder, no alias under [finetune.base_models] and no name "
            "on the Hugging Face hub, such as HuggingFaceTB/SmolLM2-135M-Instruct.",
            field=field,
        )
    return name, Weights(base=source)


def _in_folder(folder: Path, field: str) -> Weights:
    settings = folder / ADAPTER_FILES[0]
    if not settings.exists():
        return Weights(base=str(folder))
    try:
        base = json.loads(settings.read_bytes())["base_model_name_or_path"]
        return Weights(base=base, adapter=str(folder))
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(
            f"{settings} does not name the adapter's base model in `base_model_name_or_path`.",
            field=field,
        ) from None
