"""Counts and times of single matrix products, for every format, through hrx-probe bench.

Run it from the top of the tree as "python -m tests.bench.products".
"""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.hosts import programs

UNIT_WEIGHTS = 256
WMMA_COST = 32  # instructions, as it holds the SIMD for about that many cycles

# Wave instructions for 256 weights at K=4096, for 1 and for 8 tokens: at most half of what
# llama.cpp's ROCm kernels were counted at, and below its Vulkan ones.
CEILINGS = {
    "f16": (16, 62), "bf16": (16, 62), "q1_0": (14, 46), "q2_0": (14, 49), "q4_0": (12, 48),
    "q4_1": (12, 50), "q5_0": (22, 58), "q5_1": (24, 61), "q8_0": (12, 44), "q2_K": (18, 52),
    "q3_K": (30, 57), "q4_K": (16, 45), "q5_K": (28, 53), "q6_K": (28, 53), "iq1_s": (14, 39),
    "iq1_m": (18, 50), "iq2_xxs": (30, 52), "iq2_xs": (31, 57), "iq2_s": (34, 57),
    "iq3_xxs": (34, 54), "iq3_s": (35, 59), "iq4_nl": (20, 52), "iq4_xs": (17, 41),
    "tq1_0": (20, 42), "tq2_0": (12, 40), "mxfp4": (25, 57), "nvfp4": (24, 63),
}  # fmt: skip


@dataclass(frozen=True)
class Product:
    format_name: str
    tokens: int
    microseconds: float
    gb_per_s: float
    tflop_per_s: float
    instructions: float  # for each UNIT_WEIGHTS, without the launch that prepares the activations
    counts: dict[str, Any]  # the simulator's, of the last launch


def measure(
    rows: int, columns: int, tokens: list[int], *options: str | int
) -> dict[tuple[str, int], Product]:
    """By format and tokens.  The options go to hrx-probe bench."""
    shape = ("--rows", rows, "--columns", columns, "--tokens", ",".join(map(str, tokens)))
    probe = [programs.BUILD / "bin/hrx-probe", "bench", "--json", *shape, *options]
    with tempfile.NamedTemporaryFile() as trace:
        settings = {"HRX_SIM_TRACE": trace.name, "HRX_SIM_RACES": "0", "GGML_HRX_SKIP_CHECK": "1"}
        report = json.loads(programs.run(programs.simulated(probe), **settings).stdout)
        launches = map(json.loads, Path(trace.name).read_text().splitlines())
    products = {}
    for entry in report["sections"]["bench"].values():
        if "format" not in entry:
            continue
        launch = next(each for each in launches if each["name"].startswith(("matvec", "matmul")))
        instructions = launch["wave_instructions"] + (WMMA_COST - 1) * launch["wmma_instructions"]
        matrices = entry.get("experts", 1)
        products[entry["format"], entry["tokens"]] = Product(
            entry["format"],
            entry["tokens"],
            entry["us"],
            entry["gb_per_s"],
            entry["tflop_per_s"],
            instructions * UNIT_WEIGHTS / (matrices * rows * columns),
            launch,
        )
    return products


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=17408)
    parser.add_argument("--columns", type=int, default=5120)
    parser.add_argument("--tokens", type=int, nargs="+", default=[1])
    options, rest = parser.parse_known_args()
    print("format   tokens  modelled: us     GB/s  TFLOP/s  limit   counted: instructions  waves")
    for p in measure(options.rows, options.columns, options.tokens, *rest).values():
        print(
            f"{p.format_name:8} {p.tokens:6} {p.microseconds:13.1f} {p.gb_per_s:8.1f}"
            f" {p.tflop_per_s:8.1f}  {p.counts['limit']:7} {p.instructions:21.1f}"
            f" {p.counts['waves_per_simd']:6.1f}"
        )


if __name__ == "__main__":
    main()
