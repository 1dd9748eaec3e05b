"""What each fusion saves in a layer of a real model's shape."""

import tempfile
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tools.bench.trace import total, trace
from tools.launch import programs
from tools.models.entries import Sizes
from tools.models.make_model import make_model
from tools.results.page import MODELLED, Options, Sections, chosen, microseconds, table

TITLE = "Fusions: gains"
WEIGHTS = "q4_0"
Costs = NDArray[np.float64]  # seconds and dispatches


@dataclass(frozen=True)
class Family:
    name: str
    architecture: str
    sizes: Sizes
    kinds: int = 1  # of layer; a fusion that is tried on a hybrid serves only one of them


SMALL = Sizes(width=1024, ffn=3072, heads=16, kv_heads=8)
MIXTURE = Sizes(width=2048, heads=2, kv_heads=1, experts=8, used_experts=8, expert_ffn=768)
QWEN3_06B = Family("Qwen3-0.6B", "qwen3", SMALL)
GEMMA = Family("Gemma 3 at Qwen3-0.6B's sizes", "gemma3", SMALL)
EXPERTS = Family("Qwen3-30B-A3B's eight chosen experts", "qwen3moe", MIXTURE)
ROUTER = Family("8 of 256 experts", "qwen3moe", Sizes(experts=256, used_experts=8, expert_ffn=32))
WIDE_EXPERTS = Family(
    "gpt-oss-20b's width", "gpt-oss", replace(MIXTURE, width=2880, used_experts=4, expert_ffn=64)
)
HYBRID = Family(
    "Qwen3.8-27B's heads",
    "qwen35",
    Sizes(heads=24, kv_heads=4, head=256, delta_key_heads=16, delta_value_heads=48),
    kinds=2,
)


@dataclass(frozen=True)
class Case:
    fusion: str
    family: Family
    tokens: int
    also_off: str = ""  # a longer fusion that would take this one's place
    cache_type: str = "f16"


CASES = [
    Case("all", QWEN3_06B, 1),
    Case("qkv", QWEN3_06B, 1),
    Case("glu", QWEN3_06B, 1),
    Case("residual_norm", QWEN3_06B, 1),
    Case("residual", QWEN3_06B, 1, also_off="residual_norm,norm"),
    Case("expert_glu", EXPERTS, 1),
    Case("expert_sum", EXPERTS, 1, also_off="expert_sum_norm"),
    Case("expert_sum_norm", EXPERTS, 1),
    Case("router", ROUTER, 1),
    Case("router", ROUTER, 512),
    Case("delta_net", HYBRID, 1),
    Case("delta_net", HYBRID, 512),
    Case("rope_cache", QWEN3_06B, 1),
    Case("rope_cache", QWEN3_06B, 512),
    Case("hadamard", QWEN3_06B, 512, cache_type="q8_0"),
    Case("attention_out", QWEN3_06B, 1),
    Case("gated_attention", HYBRID, 1),
    Case("gated_attention", HYBRID, 512),
    Case("norm", GEMMA, 1),
    Case("norm", QWEN3_06B, 512),
    Case("prompt_glu", QWEN3_06B, 512),
    Case("prompt_finish", QWEN3_06B, 512),
    Case("glu_pack", QWEN3_06B, 512, also_off="prompt_glu"),
    Case("slot_sum", WIDE_EXPERTS, 256),
    Case("hoist", QWEN3_06B, 128),
    Case("strands", QWEN3_06B, 1, also_off="rope_cache"),
]


@cache
def model_of(family: Family, folder: Path, layers: int) -> Path:
    path, sizes = folder / f"{family.name}{layers}.gguf", replace(family.sizes, layers=layers)
    return make_model(path, family.architecture, WEIGHTS, sizes)


def costs(model: Path, disabled: str, *work: programs.Argument) -> Costs:
    bench = programs.llama("bench", "-m", model, "-t", 1, "-r", 1, "--no-warmup", "-fa", 1, *work)
    # One thread fixes the order of workgroups, so that the small gains repeat.
    settings = "HRX_SIM_THREADS=1", f"GGML_HRX_DISABLE_DISPATCH={disabled}"
    launches = trace(["env", *settings, *bench]).launches
    return np.array([total(launches, "modelled_seconds"), len(launches)])


def step_costs(model: Path, tokens: int, cache_type: str, disabled: str) -> Costs:
    """A single token is the second, since the first also clears recurrent states."""
    run = partial(costs, model, disabled, "-ctk", cache_type, "-ctv", cache_type)
    if tokens == 1:
        return run("-p", 0, "-n", 2) - run("-p", 0, "-n", 1)
    return run("-p", tokens, "-n", 0)


@cache
def layer_costs(family: Family, folder: Path, tokens: int, cache_type: str, disabled: str) -> Costs:
    """The first and last layers are special, so this is what one more adds between them."""
    fewer, more = (model_of(family, folder, layers) for layers in (2, 2 + family.kinds))
    step = tokens, cache_type, disabled
    return step_costs(more, *step) - step_costs(fewer, *step)


def row(case: Case, folder: Path) -> list[object]:
    on, off = (
        layer_costs(case.family, folder, case.tokens, case.cache_type, disabled)
        for disabled in (case.also_off, f"{case.fusion},{case.also_off}")
    )
    if np.array_equal(on, off):
        raise RuntimeError(f"{case.fusion} changes nothing in {case.family.name}")
    notes = [case.family.name]
    if case.cache_type != "f16":
        notes.append(f"{case.cache_type.upper()} cache")
    if case.also_off:
        notes.append(f"without `{case.also_off}`")
    saved = f"{off[1] - on[1]:g}", microseconds(off[0] - on[0])
    return [f"`{case.fusion}`", ", ".join(notes), case.tokens, *saved]


def sections(options: Options) -> Sections:
    yield (
        "A gain is a layer's cost with [the fusion](../fusions.md) turned off, less its cost with "
        f"it, in llama.cpp's graph for random weights in {WEIGHTS.upper()}, from an empty cache. "
        f"Dispatches are **counted**, and times {MODELLED}. Parts of a model that the fusion does "
        "not touch are cut down, to spare the simulator."
    )
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(case, Path(folder)) for case in chosen(options, CASES, lambda c: c.fusion)]
    yield table(["Fusion", "Model", "Tokens", "Dispatches saved", "Gain, µs"], rows, words=2)
