"""The rates of flash attention, for the head sizes that models have."""

import gguf

from tools.bench.nodes import Heads, attention_command, without_transfers
from tools.bench.trace import total, trace
from tools.results.page import MODELLED, Options, Sections, chosen, microseconds, table

TITLE = "Attention: speed"
SHAPES = {
    "64": Heads(64, 64, 8, 8),
    "128": Heads(128, 128, 8, 4),
    "128, no sharing": Heads(128, 128, 32, 1),
    "192/128": Heads(192, 128, 4, 16),
    "256": Heads(256, 256, 4, 6),
    "512": Heads(512, 512, 2, 8),
    "576/512, V within K": Heads(576, 512, 1, 20),
}
CACHE_TYPES = "f16", "q8_0", "q4_0"
DECODE_CELLS, PROMPT_TOKENS, PROMPT_CELLS = 32768, 512, 4096


def seconds(heads: Heads, cache_type: str, tokens: int, cells: int, in_use: int = 0) -> float:
    command = attention_command(heads, cache_type, tokens, cells, in_use)
    return total(without_transfers(trace(command).launches), "modelled_seconds")


def decode_gb_per_s(heads: Heads, cache_type: str) -> float:
    values = heads.k_values + (0 if heads.k_values == 576 else heads.v_values)
    block, block_bytes = gguf.GGML_QUANT_SIZES[gguf.GGMLQuantizationType[cache_type.upper()]]
    size = DECODE_CELLS * heads.cache_heads * values // block * block_bytes
    return size / seconds(heads, cache_type, 1, DECODE_CELLS) / 1e9


def prompt_tflop_per_s(heads: Heads) -> float:
    seen = sum(range(PROMPT_CELLS - PROMPT_TOKENS + 1, PROMPT_CELLS + 1))
    work = 2 * seen * heads.cache_heads * heads.sharing * (heads.k_values + heads.v_values)
    return work / seconds(heads, "f16", PROMPT_TOKENS, PROMPT_CELLS) / 1e12


def row(name: str) -> list[str]:
    heads = SHAPES[name]
    decode = (f"{decode_gb_per_s(heads, cache_type):.0f}" for cache_type in CACHE_TYPES)
    counts = f"{heads.cache_heads * heads.sharing}/{heads.cache_heads}"
    return [name, counts, *decode, f"{prompt_tflop_per_s(heads):.1f}"]


def sections(options: Options) -> Sections:
    yield (
        f"Figures are {MODELLED}, for one node of [attention](../attention.md) with cold "
        "inputs. To run one, give the tokens, the type, the K and V sizes, the cache's heads, the "
        "ratio of heads, the cells and those in use:"
    )
    yield (
        "    bin/hrx-run --sim --stats stats.json -- \\\n"
        "        tools/bench/run_node FLASH_ATTN_EXT 1 f16 128 128 8 4 32768 32768"
    )
    yield (
        f"Decode is one token on {DECODE_CELLS:,} cells: the cache's bytes over the time. A prompt "
        f"is the last {PROMPT_TOKENS} tokens of {PROMPT_CELLS:,}, and only unmasked cells count as "
        "work."
    )
    decode = (f"Decode, {cache_type.upper()}, GB/s" for cache_type in CACHE_TYPES)
    headings = "Head size", "Heads, query/cache", *decode, "Prompt, F16, TFLOP/s"
    yield table(headings, map(row, chosen(options, SHAPES)), words=2)
    yield (
        "A token on a short cache, with 16/8 heads of 128 and a view of 256 cells in F16. "
        "[Attention](../attention.md#gfx1151) says what limits it."
    )
    in_use = 32, 64, 128, 256
    times = (microseconds(seconds(Heads(128, 128, 8, 2), "f16", 1, 256, n)) for n in in_use)
    yield table(["Cells in use", *in_use], [["µs", *times]])
