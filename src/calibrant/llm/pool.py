"""The models of one run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from calibrant.domain.model import Combine, ModelSpec
from calibrant.errors import InputError
from calibrant.llm.access import read_key
from calibrant.llm.chat import ChatModel
from calibrant.llm.presets import is_local, members_of, resolve_model
from calibrant.llm.protocols import Cache, Ledger
from calibrant.llm.shelf import Shelf
from calibrant.net.client import HttpClient

if TYPE_CHECKING:
    from calibrant.llm.embeddings import Embedder


class Panel(NamedTuple):
    """The models of a jury, by alias or preset."""

    members: dict[str, ChatModel]
    combine: Combine


class ModelPool:
    """Hands out one model for each alias or preset, all on the same ledger, cache and shelf."""

    def __init__(
        self,
        models: Mapping[str, ModelSpec],
        http: HttpClient,
        ledger: Ledger | None = None,
        cache: Cache | None = None,
        shelf: Shelf | None = None,
    ) -> None:
        self._models = models
        self._http = http
        self._ledger = ledger
        self._cache = cache
        self._shelf = shelf
        self.in_use: dict[str, ChatModel] = {}
        """The chat models handed out, by the reference that they were asked for under."""
        self.embedders: dict[str, Embedder] = {}

    def get(self, reference: str) -> ChatModel:
        if reference not in self.in_use:
            spec = resolve_model(reference, self._models)
            if is_local(spec):
                raise InputError(
                    f"The model {reference!r} cannot answer or judge: `local:` is for embedding "
                    "models. Serve a chat model with Ollama, llama.cpp or vLLM, and name it as "
                    "ollama:MODEL, llamacpp:MODEL or vllm:MODEL. To grade with a local model "
                    "and no server, give `grounded` or `semantic-match` the option `nli: true`."
                )
            self.in_use[reference] = ChatModel(spec, self._http, self._ledger, self._cache)
        return self.in_use[reference]

    def judge(self, reference: str) -> ChatModel | Panel:
        members = members_of(reference, self._models)
        if members == [reference]:
            return self.get(reference)
        return Panel({name: self.get(name) for name in members}, self._models[reference].combine)

    def embedder(self, reference: str) -> "Embedder":
        """Checks what it can, and loads nothing."""
        if reference not in self.embedders:
            from calibrant.llm.hosted_embeddings import HostedEmbedder
            from calibrant.llm.local import LocalEmbedder

            spec = resolve_model(reference, self._models)
            self.embedders[reference] = (
                LocalEmbedder(spec, self._shelf)
                if is_local(spec)
                else HostedEmbedder(spec, self._http, self._ledger, self._shelf)
            )
        return self.embedders[reference]

    def unpriced(self) -> list[ModelSpec]:
        """The models handed out whose price is unknown."""
        return [model.spec for model in self._handed_out() if model.price is None]

    def check_keys(self) -> None:
        """Raises one `InputError` for all the keys that the models in use lack."""
        problems = {}
        for model in self._handed_out():
            try:
                read_key(model.spec)
            except InputError as error:
                problems[model.spec.api_key_env] = error.message
        if problems:
            raise InputError("\n".join(problems.values()))

    def _handed_out(self) -> "list[ChatModel | Embedder]":
        return [*self.in_use.values(), *self.embedders.values()]
