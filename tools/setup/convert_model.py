"""Download a small Llama or GPT-2 model from Hugging Face and write it as GGUF.

llama.cpp's own converter is not in its binary packages and needs PyTorch.  This one covers only
the models that ./quickstart and the accuracy runs use.
"""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType
from gguf.utility import LocalTensor, SafetensorsLocal
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

Json = dict[str, Any]
Weights = NDArray[np.float32]

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
FILE_TYPES = {
    "f32": gguf.LlamaFileType.ALL_F32,
    "f16": gguf.LlamaFileType.MOSTLY_F16,
    "q8_0": gguf.LlamaFileType.MOSTLY_Q8_0,
}


def describe_llama(writer: gguf.GGUFWriter, config: Json) -> int:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    return int(config["num_hidden_layers"])


def arrange_llama(name: str, weights: Weights, config: Json) -> Weights | None:
    """Transformers rotates row i of a head with row i + half, llama.cpp with its neighbour."""
    if not name.endswith(("q_proj.weight", "k_proj.weight")):
        return weights
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    return weights.reshape(-1, 2, half, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def describe_gpt2(writer: gguf.GGUFWriter, config: Json) -> int:
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    return int(config["n_layer"])


def arrange_gpt2(name: str, weights: Weights, config: Json) -> Weights | None:
    if name.endswith(".attn.bias"):  # the causal mask
        return None
    return weights.T if ".c_" in name else weights  # Conv1D layers are stored transposed


@dataclass(frozen=True)
class Recipe:
    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str  # llama.cpp's name for the rules that split text into words
    describe: Callable[[gguf.GGUFWriter, Json], int]  # returns the number of layers
    arrange: Callable[[str, Weights, Json], Weights | None]  # None drops the tensor


RECIPES = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": Recipe(
        gguf.MODEL_ARCH.LLAMA, "smollm", describe_llama, arrange_llama
    ),
    "openai-community/gpt2": Recipe(gguf.MODEL_ARCH.GPT2, "gpt-2", describe_gpt2, arrange_gpt2),
}


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path, pre_tokenizer: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    control = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens]
    )
    # Merges, the ids of special tokens and the chat template.
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def read_weights(tensor: LocalTensor) -> Weights:
    values = gguf.dequantize(tensor.mmap_bytes(), GGMLQuantizationType[tensor.dtype])
    return values.reshape(tensor.shape)


def convert(model: str, folder: Path, output: Path, matrix_type: str) -> None:
    recipe = RECIPES[model]
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(output, gguf.MODEL_ARCH_NAMES[recipe.architecture])
    writer.add_name(model)
    writer.add_file_type(FILE_TYPES[matrix_type])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    layers = recipe.describe(writer, config)
    writer.add_block_count(layers)
    add_tokenizer(writer, folder, recipe.pre_tokenizer)

    names = gguf.get_tensor_name_map(recipe.architecture, layers)
    for source, tensor in SafetensorsLocal(folder / "model.safetensors").tensors.items():
        weights = recipe.arrange(source, read_weights(tensor), config)
        if weights is None:
            continue
        name = names.get_name(source, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise ValueError(f"llama.cpp has no name for the tensor {source}")
        stored = GGMLQuantizationType[matrix_type.upper() if weights.ndim == 2 else "F32"]
        data = gguf.quantize(np.ascontiguousarray(weights), stored)
        writer.add_tensor(name, data, raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=RECIPES)
    parser.add_argument("output", type=Path)
    parser.add_argument("--type", choices=FILE_TYPES, default="q8_0", help="of the matrices")
    options = parser.parse_args()
    try:
        paths = [hf_hub_download(options.model, name) for name in FILES]
    except Exception as error:  # the client's errors have no narrower base in common
        sys.exit(f"cannot download {options.model}: {str(error).strip().splitlines()[0]}")
    # An interrupted run must leave nothing that passes for a model.
    partial = options.output.with_suffix(".partial")
    convert(options.model, Path(paths[0]).parent, partial, options.type)
    partial.replace(options.output)


if __name__ == "__main__":
    main()
