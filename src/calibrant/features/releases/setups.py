"""Pinning a system down: its models, its documents and its code as they are now."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from calibrant.domain.collection import COLLECTION_PREFIX
from calibrant.domain.index import IndexInfo
from calibrant.domain.model import ModelSpec
from calibrant.domain.record import text_digest
from calibrant.domain.release import Setup
from calibrant.domain.system import ChatSpec, PythonSpec, RagSpec, SystemSpec
from calibrant.errors import InputError, choices_hint
from calibrant.features.releases.collections import texts_of
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.workspaces.boundary import check_alias
from calibrant.features.workspaces.caller import Caller
from calibrant.files.user_code import load_object
from calibrant.llm.presets import members_of, resolve_model

if TYPE_CHECKING:
    from calibrant.rag.library import Library


def library_of(caller: Caller) -> "Library":
    from calibrant.rag.library import Library

    return Library(caller.workspace.archive, caller.workspace.shelf, caller.listener)


def resolve_models(
    references: Iterable[str | None], models: Mapping[str, ModelSpec], folder: Path | None = None
) -> dict[str, ModelSpec]:
    return {
        reference: resolve_model(reference, models, folder) for reference in references if reference
    }


def resolve_judges(
    references: Iterable[str | None], models: Mapping[str, ModelSpec]
) -> dict[str, ModelSpec]:
    """A jury stays a jury, and its members stand beside it."""
    named = [reference for reference in references if reference]
    members = [member for reference in named for member in members_of(reference, models)]
    return resolve_models(members, models) | {
        reference: models[reference] for reference in named if reference not in members
    }


def system_names(caller: Caller, suite: LoadedSuite) -> Sequence[str]:
    """The suite's own systems or, if it has none, those of `calibrant.toml`."""
    names = list(suite.spec.systems or caller.project.systems)
    if not names and caller.is_remote:
        raise InputError(
            f"{suite.source} has no system. Give it `systems`, or name releases or model aliases "
            "in this request's `releases` or `systems`.",
            field="systems",
        )
    if not names:
        raise InputError(
            f"{suite.source} names no system. Add one under `systems:`, or ask a model directly "
            "with --system openai:MODEL. To grade answers that a file already holds, use "
            "`calibrant grade`.",
            field="systems",
        )
    return names


def set_up(caller: Caller, suite: LoadedSuite, name: str) -> Setup:
    """`name` is one of the suite's systems, or a model to be asked directly."""
    shared = suite.spec.with_shared(caller.project)
    spec = shared.systems.get(name)
    if spec is None and (name in shared.models or ":" in name):
        check_alias(caller, name, "systems", shared.models)
        spec = ChatSpec(type="chat", model=name)
    if spec is None:
        hint = choices_hint(name, shared.systems)
        raise InputError(f"{suite.source} has no system {name!r}. {hint}", field="systems")
    folder = suite.folder if name in suite.spec.systems else caller.folder
    try:
        return pin_down(caller, spec, shared.models, folder)
    except InputError as error:
        message = f"{suite.source}, system {name!r}: {error.message}"
        raise InputError(message, field=error.field or f"systems.{name}") from error


def pin_down(
    caller: Caller, spec: SystemSpec, models: Mapping[str, ModelSpec], folder: Path
) -> Setup:
    for reference in spec.model_references:
        if reference in models and models[reference].jury:
            raise InputError(f"{reference!r} is a jury, which can only judge. Name one model.")
    return Setup(
        spec=spec,
        models=resolve_models(spec.model_references, models, folder),
        indexes=build_indexes(caller, spec, folder) if isinstance(spec, RagSpec) else [],
        code_version=code_version(spec, folder),
        folder=str(folder),
    )


def build_indexes(caller: Caller, spec: RagSpec, folder: Path) -> list[IndexInfo]:
    uploaded = {
        source: texts_of(caller.workspace, source.removeprefix(COLLECTION_PREFIX))
        for source in spec.sources
        if source.startswith(COLLECTION_PREFIX)
    }
    return library_of(caller).build(spec, folder, uploaded)


def code_version(spec: SystemSpec, folder: Path) -> str | None:
    if not isinstance(spec, PythonSpec):
        return None
    load_object(spec.target, folder)  # For its errors, which name the whole target.
    module_file = load_object(f"{spec.target.rpartition(':')[0]}:__spec__.origin", folder)
    if not module_file or not Path(module_file).is_file():
        return None
    return text_digest(Path(module_file).read_text(encoding="utf-8", errors="replace"))


def has_other_code(setup: Setup) -> bool:
    """Whether the function's file has changed since it was pinned down."""
    return code_version(setup.spec, Path(setup.folder)) != setup.code_version
