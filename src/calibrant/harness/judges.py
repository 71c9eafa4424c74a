"""Finding the judge of a strategy."""

from functools import cached_property
from pathlib import Path

from calibrant.domain.model import ModelSpec
from calibrant.domain.suite import SharedSpec
from calibrant.errors import InputError
from calibrant.files.project import PROJECT_FILE, read_project
from calibrant.llm.chat import ChatModel
from calibrant.llm.pool import ModelPool, Panel
from calibrant.llm.presets import PRESETS
from calibrant.net.client import HttpClient


class Judges:
    """Reads calibrant.toml, and looks at the alias, only once a strategy asks for a judge."""

    def __init__(self, http: HttpClient, model_alias: str | None = None) -> None:
        self._http = http
        self._model_alias = model_alias

    def get(self, judge: str | ModelSpec | None) -> ChatModel | Panel:
        """The judge that a strategy names, or else the settings', or else the project's."""
        if isinstance(judge, ModelSpec):
            aliases = self._project.models if judge.jury else {}
            pool, reference = ModelPool(aliases | {judge.model: judge}, self._http), judge.model
        else:
            pool, reference = ModelPool(self._project.models, self._http), judge or self._default()
        model = pool.judge(reference)
        pool.check_keys()
        return model

    def _default(self) -> str:
        alias = self._model_alias
        if alias and (alias in self._project.models or alias.partition(":")[0] in PRESETS):
            return alias
        if self._project.judge:
            return self._project.judge
        only_a_label = f" The model_alias {alias!r} is no preset, nor under `models`." * bool(alias)
        raise InputError(
            f"A strategy needs a judge, and there is none.{only_a_label} Give the strategy one, "
            f'such as judge="openai:gpt-5-mini", or set `judge` in {PROJECT_FILE}.',
            field="judge",
        )

    @cached_property
    def _project(self) -> SharedSpec:
        return read_project(Path.cwd())
