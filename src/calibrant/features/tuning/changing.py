"""Reading what can be tuned in a setup, and making a changed one. Nothing here makes a release."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from calibrant.domain.index import Exclusion, IndexInfo, Patch
from calibrant.domain.model import ModelSpec
from calibrant.domain.parameter import PROMPT
from calibrant.domain.release import Setup
from calibrant.domain.system import ChatSpec, HttpSpec, PythonSpec, RagSpec, SystemSpec
from calibrant.errors import InputError
from calibrant.features.releases.setups import library_of, resolve_models
from calibrant.features.workspaces.caller import Caller
from calibrant.files.validation import explain
from calibrant.rag.prompting import DEFAULT_PROMPT

_DECIDE_THE_INDEX = ("chunk_size", "overlap", "exclusions", "patches")


def prompt_of(setup: Setup) -> str | None:
    """The prompt in force: "" if it is empty, and None if the system has no place for one."""
    spec = setup.spec
    if isinstance(spec, ChatSpec):
        return spec.prompt or ""
    if isinstance(spec, RagSpec):
        return (spec.prompt or DEFAULT_PROMPT) if spec.model else None
    prompt = parameters_of(setup).get(PROMPT)
    return prompt if isinstance(prompt, str) else None


def parameters_of(setup: Setup) -> dict[str, Any]:
    """The values that a `python` or `http` system receives."""
    return setup.spec.values if isinstance(setup.spec, PythonSpec | HttpSpec) else {}


def with_prompt(setup: Setup, prompt: str) -> Setup:
    current = prompt_of(setup)
    if current is None:
        raise InputError(
            "This system has no prompt. Give a `rag` system a `model`, or declare `prompt` under "
            "the `parameters` of a `python` or `http` system.",
            field="system",
        )
    if prompt == current:
        return setup
    return setup.model_copy(update={"spec": changed_spec(setup.spec, {PROMPT: prompt})})


def with_edits(
    caller: Caller,
    setup: Setup,
    exclusions: Iterable[Exclusion] = (),
    patches: Iterable[Patch] = (),
) -> Setup:
    """A `rag` setup with these added to its own. Raises `InputError` if edits collide."""
    if not isinstance(spec := setup.spec, RagSpec):
        raise InputError("Only a `rag` system has chunks to exclude or rewrite.", field="system")
    changes = {
        "exclusions": list(dict.fromkeys([*spec.exclusions, *exclusions])),
        "patches": list(dict.fromkeys([*spec.patches, *patches])),
    }
    return with_settings(caller, setup, changes)


def with_settings(
    caller: Caller,
    setup: Setup,
    changes: Mapping[str, Any],
    models: Mapping[str, ModelSpec] | None = None,
) -> Setup:
    """`changes` are keys of the system, or for a `python` or `http` one its parameters' values.

    `models` holds any alias that they newly name. The documents stay as the setup pinned them.
    """
    before, spec = setup.spec, changed_spec(setup.spec, changes)
    known = {**(models or {}), **setup.models}
    unknown = [each for each in spec.model_references if each not in setup.models]
    known |= resolve_models(unknown, known, Path(setup.folder))
    update: dict[str, Any] = {
        "spec": spec,
        "models": {each: known[each] for each in spec.model_references},
    }
    if isinstance(spec, RagSpec) and any(
        getattr(spec, name) != getattr(before, name) for name in _DECIDE_THE_INDEX
    ):
        update["indexes"] = _indexed_anew(caller, setup, spec)
    return setup.model_copy(update=update)


def changed_spec(
    spec: SystemSpec, changes: Mapping[str, Any], source: str = "the changed system"
) -> SystemSpec:
    fields = spec.model_dump(exclude_unset=True)
    if isinstance(spec, PythonSpec | HttpSpec):
        for name, value in changes.items():
            fields["parameters"][name]["value"] = value
    else:
        fields |= changes
    try:
        return type(spec).model_validate(fields)
    except ValidationError as error:
        raise explain(error, source) from None


def documents_of(caller: Caller, setup: Setup) -> dict[str, dict[str, str]]:
    """By source and then by `doc`, the texts as they were read, before any exclusion or patch."""
    library = library_of(caller)
    return {
        index.source: dict(library.texts(index.id, list(library.documents(index.id))))
        for index in setup.indexes
    }


def _indexed_anew(caller: Caller, setup: Setup, spec: RagSpec) -> list[IndexInfo]:
    documents = documents_of(caller, setup)
    pinned = spec.model_copy(update={"documents": list(documents)})
    indexes = library_of(caller).build(pinned, Path(setup.folder), documents)
    return [
        index.model_copy(update={"skipped": earlier.skipped})
        for index, earlier in zip(indexes, setup.indexes, strict=True)
    ]
