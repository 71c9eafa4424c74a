"""Download SmolLM2-135M-Instruct and write it in llama.cpp's format, without PyTorch.

python scripts/convert_to_gguf.py OUT.gguf
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import hf_hub_download

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def convert(folder: Path, out: Path) -> None:
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(out, "llama")
    add_architecture(writer, config)
    add_tokenizer(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_name(REPOSITORY.partition("/")[2])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    # Merges, the ids of the start and end tokens, and the chat template.
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in read_weights(folder / "model.safetensors"):
        if name.endswith("q_proj.weight"):
            weights = interleave_halves(weights, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weights = interleave_halves(weights, config["num_key_value_heads"])
        # Matrices at 8 bits run faster on a CPU; llama.cpp wants the norms as floats.
        kind = gguf.GGMLQuantizationType["Q8_0" if weights.ndim == 2 else "F32"]
        writer.add_tensor(
            names.get_name(name, try_suffixes=[".weight"]),
            gguf.quantize(weights, kind),
            raw_dtype=kind,
        )


def read_weights(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    for name, tensor in safetensors.deserialize(path.read_bytes()):
        if tensor["dtype"] != "BF16":
            sys.exit(f"{name} is stored as {tensor['dtype']}; this converter reads only BF16.")
        # NumPy has no bfloat16, which is the upper half of a float32.
        bits = np.frombuffer(tensor["data"], dtype="<u2").astype(np.uint32) << 16
        yield name, bits.view(np.float32).reshape(tensor["shape"])


def interleave_halves(weights: np.ndarray, heads: int) -> np.ndarray:
    """Rotary embedding pairs row i of a head with row i + half; llama.cpp pairs neighbours."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def main(out: Path) -> None:
    # Beside the target, so that the finished file appears there in one rename.
    with TemporaryDirectory(dir=out.parent) as scratch:
        folder = Path(scratch)
        for name in FILES:
            hf_hub_download(REPOSITORY, name, local_dir=folder)
        convert(folder, folder / out.name)
        (folder / out.name).replace(out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
