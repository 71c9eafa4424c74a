"""The system that a gate asks: one of the suite's, with the candidate for its model."""

from pathlib import Path

from calibrant.domain.finetune import TrainingSet
from calibrant.domain.model import ModelSpec
from calibrant.domain.release import Setup
from calibrant.domain.system import ChatSpec, RagSpec
from calibrant.errors import InputError
from calibrant.features.finetune.exporting import setup_of
from calibrant.features.releases.setups import set_up
from calibrant.features.suites.loading import LoadedSuite
from calibrant.features.workspaces.boundary import check_alias
from calibrant.features.workspaces.caller import Caller
from calibrant.llm.presets import resolve_model

PLAIN_SLUG = "tuned"
_ANY_MODEL = "unset"


def system_for(
    caller: Caller, suite: LoadedSuite, name: str | None, source: TrainingSet | None
) -> tuple[str, Setup]:
    """Its slug and setup. With no `name`, it asks as the examples of `source` do."""
    if name is None and source:
        return source.system or PLAIN_SLUG, _as_trained(caller, source)
    if name is None:
        systems = suite.spec.systems or caller.project.systems
        names = [key for key, spec in systems.items() if isinstance(spec, ChatSpec | RagSpec)]
        if not names:
            return PLAIN_SLUG, _chat(caller.folder, None, None)
        if len(names) > 1:
            raise InputError(
                "Say with --system which system's model the candidate replaces: "
                f"{', '.join(names)}.",
                field="system",
            )
        name = names[0]
    setup = set_up(caller, suite, name)
    if not isinstance(setup.spec, ChatSpec | RagSpec):
        raise InputError(
            f"{name!r} is a {setup.spec.type} system, which has no model to replace. "
            "Name a chat or rag system.",
            field="system",
        )
    return name, setup


def _as_trained(caller: Caller, source: TrainingSet) -> Setup:
    assert source.options and source.run_id
    stored = caller.workspace.runs.get(source.run_id)
    setup = setup_of(caller.workspace, stored) if stored else None
    prompt = source.options.prompt or None
    if not source.options.include_contexts or (setup and isinstance(setup.spec, ChatSpec)):
        return _chat(caller.folder, prompt, setup)
    if setup is None or not isinstance(setup.spec, RagSpec):
        raise InputError(
            "The examples hold contexts, and the gate cannot retrieve as their system did. "
            "Name a rag system with --system.",
            field="system",
        )
    spec = setup.spec.model_copy(update={"prompt": prompt, "model": setup.spec.model or _ANY_MODEL})
    return setup.model_copy(update={"spec": spec})


def _chat(folder: Path, prompt: str | None, like: Setup | None) -> Setup:
    tools = like.spec.tools if like and isinstance(like.spec, ChatSpec) else []
    spec = ChatSpec(type="chat", model=_ANY_MODEL, prompt=prompt, tools=tools)
    return Setup(spec=spec, folder=str(folder))


def model_named(caller: Caller, suite: LoadedSuite, alias: str, field: str) -> ModelSpec:
    models = suite.spec.with_shared(caller.project).models
    check_alias(caller, alias, field, models)
    return resolve_model(alias, models)


def with_model(setup: Setup, alias: str, model: ModelSpec) -> Setup:
    spec = setup.spec.model_copy(update={"model": alias})
    models = setup.models | {alias: model}
    used = {name: models[name] for name in spec.model_references}
    return setup.model_copy(update={"spec": spec, "models": used})
