import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

from calibrant.domain.model import ModelSpec
from calibrant.domain.system import DEFAULT_EMBEDDING, DEFAULT_RERANKER
from calibrant.errors import InputError, RunStoppedError
from calibrant.llm import local
from calibrant.llm.local import (
    DEFAULT_ENTAILMENT,
    Entailment,
    LocalModel,
    Reranker,
)
from calibrant.llm.pool import ModelPool
from calibrant.llm.presets import resolve_model
from calibrant.llm.shelf import MemoryShelf
from tests.support.local_models import local_extra

__all__ = ["local_extra"]


def embedder(reference=DEFAULT_EMBEDDING, shelf=None):
    return ModelPool({}, None, shelf=shelf).embedder(reference)


@pytest.mark.parametrize("build", [embedder, Reranker, Entailment])
def test_a_missing_extra_gives_the_install_command(build, monkeypatch):
    monkeypatch.setattr(local, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[local\]"'):
        build()


def test_a_local_model_is_free_and_resolves_to_itself(tmp_path):
    (tmp_path / "tuned").mkdir()
    spec = resolve_model("mine", {"mine": ModelSpec(model="local:tuned")}, tmp_path)
    assert spec.model == f"local:{(tmp_path / 'tuned').resolve()}"
    assert spec.price.input == 0
    assert resolve_model("mine", {"mine": spec}) == spec


def test_a_local_model_cannot_judge():
    with pytest.raises(InputError, match=r"cannot answer or judge.*ollama:MODEL.*nli: true"):
        ModelPool({}, None).get("local:HuggingFaceTB/SmolLM2-135M-Instruct")


def test_a_folder_that_is_not_there_is_named_at_once(local_extra):
    with pytest.raises(InputError, match="neither a folder nor"):
        Reranker("./models/tuned")


def test_a_model_trained_again_is_another(local_extra, tmp_path):
    (tmp_path / "tuned").mkdir()
    identities = set()
    for weights in ("old", "newer"):
        (tmp_path / "tuned" / "model.safetensors").write_text(weights)
        identities.add(LocalModel("tuned", "CrossEncoder", tmp_path).identity)
    assert len(identities) == 2


def test_building_loads_nothing(local_extra):
    program = (
        "import sys; from calibrant.llm import local, pool;"
        f"pool.ModelPool({{}}, None).embedder({DEFAULT_EMBEDDING!r}).forecast(['a']);"
        "local.Reranker(); local.Entailment();"
        "assert not {'torch', 'numpy'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.local_models
@pytest.mark.usefixtures("local_extra")
class TestRealModels:
    async def test_embeddings_follow_meaning_and_are_shelved(self, capfd):
        shelf = MemoryShelf()
        texts = ["How do I get my money back?", "Refunds take a week.", "Cats purr.", ""]
        rows = await embedder(shelf=shelf).embed(texts)
        assert (rows.shape, rows.dtype) == ((4, 384), np.float32)
        np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
        assert rows[0] @ rows[1] > rows[0] @ rows[2] + 0.2
        assert embedder(shelf=shelf).forecast(texts).seconds == 0
        assert capfd.readouterr() == ("", "")

    async def test_the_reranker_keeps_the_order_of_its_texts(self, capfd):
        texts = ["Cats purr. " * 400, "Paris is the capital of France.", *["Tax law."] * 8]
        scores = await Reranker().score("What is the capital of France?", texts)
        assert 0.9 < scores[1] <= 1
        assert all(0 <= score < 0.1 for score in scores[:1] + scores[2:])
        assert await Reranker().score("Anything?", []) == []
        assert capfd.readouterr() == ("", "")

    async def test_inference(self):
        premise = "The shop opens at nine."
        same, other = await Entailment().infer(
            [(premise, "The store opens at 9."), (premise, "The shop never opens.")]
        )
        assert same.entailment > 0.9 > 0.1 > same.contradiction
        assert other.contradiction > 0.9 > 0.1 > other.entailment

    async def test_labels_are_read_from_the_config_and_no_code_is_run(self, tmp_path):
        reranker = await Reranker().model.run(lambda model: model)
        reranker.save_pretrained(str(tmp_path))
        config = json.loads((tmp_path / "config.json").read_text())
        config |= {"id2label": {"0": "ENTAILMENT"}, "label2id": {"ENTAILMENT": 0}}
        config["auto_map"] = {"AutoModelForSequenceClassification": "own.Model"}
        (tmp_path / "config.json").write_text(json.dumps(config))
        (tmp_path / "own.py").write_text("raise SystemExit('The model ran its own code.')")
        pair = ("What is the capital of France?", "Paris is the capital of France.")
        [inference] = await Entailment(str(tmp_path)).infer([pair])
        assert inference.entailment > 0.9
        shutil.rmtree(tmp_path)

    async def test_a_model_of_the_wrong_kind_stops_the_run(self):
        with pytest.raises(RunStoppedError, match="no NLI model"):
            await Entailment(DEFAULT_RERANKER).infer([("a", "b")])
        for name in (DEFAULT_ENTAILMENT, DEFAULT_EMBEDDING):
            with pytest.raises(RunStoppedError, match="no reranker"):
                await Reranker(name).score("a", ["b"])

    async def test_a_model_that_cannot_be_loaded_stops_the_run(self, tmp_path):
        with pytest.raises(RunStoppedError, match="cannot be loaded"):
            await embedder(f"local:{tmp_path}").embed(["a"])
