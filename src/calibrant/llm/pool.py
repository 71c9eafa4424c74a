"""The models of one run."""

from collections.abc import Mapping

from calibrant.domain.model import ModelSpec
from calibrant.errors import InputError
from calibrant.llm.chat import ChatModel
from calibrant.llm.presets import resolve_model
from calibrant.llm.protocols import Cache, Ledger
from calibrant.net.client import HttpClient


class ModelPool:
    """Hands out one `ChatModel` for each alias or preset, all on the same ledger and cache."""

    def __init__(
        self,
        models: Mapping[str, ModelSpec],
        http: HttpClient,
        ledger: Ledger | None = None,
        cache: Cache | None = None,
    ) -> None:
        self._models = models
        self._http = http
        self._ledger = ledger
        self._cache = cache
        self.in_use: dict[str, ChatModel] = {}
        """The models handed out, by the reference that they were asked for under."""

    def get(self, reference: str) -> ChatModel:
        if reference not in self.in_use:
            spec = resolve_model(reference, self._models)
            self.in_use[reference] = ChatModel(spec, self._http, self._ledger, self._cache)
        return self.in_use[reference]

    def check_keys(self) -> None:
        """Raises one `InputError` for all the keys that the models in use lack."""
        problems = {}
        for model in self.in_use.values():
            try:
                model.read_key()
            except InputError as error:
                problems[model.spec.api_key_env] = error.message
        if problems:
            raise InputError("\n".join(problems.values()))
