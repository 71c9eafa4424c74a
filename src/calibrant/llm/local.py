"""Models that run in this process, through sentence-transformers: the `local` extra."""

import logging
import re
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from calibrant.domain.model import ModelSpec
from calibrant.domain.progress import Progress
from calibrant.domain.record import well_formed
from calibrant.domain.system import DEFAULT_RERANKER
from calibrant.errors import InputError, RunStoppedError
from calibrant.llm.embeddings import Embedder
from calibrant.llm.model_thread import in_model_thread
from calibrant.llm.presets import LOCAL_PREFIX
from calibrant.llm.shelf import Shelf
from calibrant.llm.usage import Forecast
from calibrant.net.bodies import excerpt

if TYPE_CHECKING:
    from calibrant.llm.embeddings import Vectors

DEFAULT_ENTAILMENT = "cross-encoder/nli-deberta-v3-small"

_TEXTS_PER_BATCH = 32
_PAIRS_PER_BATCH = 8
_TYPICAL_CHARS_PER_SECOND = 30_000
_LIBRARIES = ("sentence_transformers", "transformers", "huggingface_hub", "torch")

_loaded: dict[Any, Any] = {}
"""Touched only by the model thread."""


class LocalModel:
    """A model on the Hugging Face hub or in a folder. It is loaded by its first use."""

    def __init__(self, name: str, loader: str, folder: Path | None = None) -> None:
        self.name = name.removeprefix(LOCAL_PREFIX).strip()
        if find_spec("sentence_transformers") is None:
            raise InputError(
                f"The local model {self.name} needs the `local` extra. "
                'In a clone of Calibrant, run `pip install ".[local]"`; '
                "elsewhere, `pip install sentence-transformers`."
            )
        self._loader = loader
        path = (folder or Path()) / Path(self.name).expanduser()
        self._folder = path.resolve() if self.name and path.is_dir() else None
        if self._folder is None and not _may_be_on_hub(self.name):
            raise InputError(
                f"The local model {self.name!r} is neither a folder nor a name on the "
                "Hugging Face hub, such as sentence-transformers/all-MiniLM-L6-v2."
            )

    @cached_property
    def identity(self) -> tuple[Any, ...]:
        """Changes when a folder's model is trained again."""
        if self._folder is None:
            return (self.name,)
        files = sorted(path for path in self._folder.iterdir() if path.is_file())
        return tuple((file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files)

    async def run(self, work: Callable[[Any], Any]) -> Any:
        """What `work` makes of the loaded model, off the event loop."""
        return await in_model_thread(lambda: work(self._load()))

    def _load(self) -> Any:
        key = (self._loader, self._folder, self.identity)
        if key not in _loaded:
            try:
                with warnings.catch_warnings(action="ignore"):
                    _loaded[key] = self._read()
            except Exception as error:
                raise RunStoppedError(
                    f"The local model {self.name} cannot be loaded: {excerpt(str(error))} "
                    "Check its name, and that huggingface.co can be reached; "
                    "or name a folder that holds the model."
                ) from error
        return _loaded[key]

    def _read(self) -> Any:
        import sentence_transformers
        from huggingface_hub import try_to_load_from_cache
        from huggingface_hub.utils import disable_progress_bars
        from transformers.utils import logging as transformers_logging

        disable_progress_bars()
        transformers_logging.disable_progress_bar()
        for library in _LIBRARIES:
            logging.getLogger(library).setLevel(logging.ERROR)
        if self._folder is None and try_to_load_from_cache(self.name, "config.json") is None:
            logging.getLogger("calibrant").warning("Downloading the local model %s.", self.name)
        load = getattr(sentence_transformers, self._loader)
        return load(str(self._folder or self.name), trust_remote_code=False)


class LocalEmbedder(Embedder):
    def __init__(self, spec: ModelSpec, shelf: Shelf | None = None) -> None:
        super().__init__(spec, shelf, _TEXTS_PER_BATCH)
        self._model = LocalModel(spec.model, "SentenceTransformer")

    def _identity(self) -> Any:
        return [LOCAL_PREFIX, self._model.identity]

    async def _compute(self, texts: list[str], progress: Progress) -> "Vectors":
        readable = [*map(well_formed, texts)]
        rows: Vectors = await self._model.run(
            lambda model: model.encode(readable, batch_size=len(texts), show_progress_bar=False)
        )
        return rows

    def _forecast(self, texts: list[str]) -> Forecast:
        return Forecast(0.0, 0.0, sum(map(len, texts)) / _TYPICAL_CHARS_PER_SECOND, 0)


class Reranker:
    """A cross-encoder that reads a query and a text together."""

    def __init__(self, name: str = DEFAULT_RERANKER, folder: Path | None = None) -> None:
        self.model = LocalModel(name, "CrossEncoder", folder)
        self.name = self.model.name

    async def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """How well each text answers the query, from 0 to 1."""
        rows = await _classify(self.model, [(query, text) for text in texts], self._check)
        return [row[-1] for row in rows]

    def _check(self, model: Any) -> None:
        # The library would give a bare encoder, such as a BertModel, a head of random weights.
        is_bare = any("For" not in name for name in model.config.architectures or ())
        if is_bare or model.config.num_labels > 2:
            raise RunStoppedError(
                f"The local model {self.name} is no reranker: it was not trained to give a "
                f"query and a text one score. Name one such as {DEFAULT_RERANKER}."
            )


class Inference(NamedTuple):
    """The chances that a premise entails a hypothesis, and that it contradicts it."""

    entailment: float
    contradiction: float


class Entailment:
    """A cross-encoder for natural language inference (NLI)."""

    def __init__(self, name: str = DEFAULT_ENTAILMENT, folder: Path | None = None) -> None:
        self.model = LocalModel(name, "CrossEncoder", folder)
        self.name = self.model.name
        self._columns: dict[str, int] = {}

    async def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """For each (premise, hypothesis)."""
        rows = await _classify(self.model, pairs, self._read_labels)
        against = self._columns.get("contradiction")
        return [
            Inference(row[self._columns["entailment"]], 0.0 if against is None else row[against])
            for row in rows
        ]

    def _read_labels(self, model: Any) -> None:
        """Models differ in the order of their labels."""
        self._columns = {name.lower(): int(at) for at, name in model.config.id2label.items()}
        if "entailment" not in self._columns:
            raise RunStoppedError(
                f"The local model {self.name} is no NLI model: its labels are "
                f"{', '.join(self._columns)}, and none is `entailment`. "
                f"Name one such as {DEFAULT_ENTAILMENT}."
            )


async def _classify(
    local: LocalModel, pairs: Sequence[tuple[str, str]], check: Callable[[Any], None]
) -> list[list[float]]:
    """For each pair, the chance of each label."""

    def classify(model: Any, batch: list[int]) -> Any:
        import torch

        check(model)
        logits = model.predict(
            [tuple(map(well_formed, pairs[at])) for at in batch],
            activation_fn=torch.nn.Identity(),
            convert_to_tensor=True,
            show_progress_bar=False,
        ).reshape(len(batch), -1)
        return (logits.sigmoid() if logits.shape[1] == 1 else logits.softmax(dim=1)).tolist()

    by_length = sorted(range(len(pairs)), key=lambda at: sum(map(len, pairs[at])))
    rows: dict[int, list[float]] = {}
    for start in range(0, len(pairs), _PAIRS_PER_BATCH):
        batch = by_length[start : start + _PAIRS_PER_BATCH]
        rows.update(zip(batch, await local.run(partial(classify, batch=batch)), strict=True))
    return [rows[at] for at in range(len(pairs))]


def _may_be_on_hub(name: str) -> bool:
    return re.fullmatch(r"(?:\w[\w.-]*/)?\w[\w.-]*", name) is not None
