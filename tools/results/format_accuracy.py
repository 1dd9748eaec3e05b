"""The accuracy test on a trained model whose layers are requantized to each format in turn."""

import re
import tempfile
from pathlib import Path

from tools.bench import hosts
from tools.bench.products import FORMATS
from tools.launch import programs
from tools.models.accuracy import Sample, Yardstick, requantize
from tools.results.accuracy import HEADINGS, METHOD
from tools.results.page import Options, Sections, chosen, table

TITLE = "Weight formats: accuracy"
FLOATS = ("f32", "f16", "bf16")
SAMPLE = Sample(tokens=64)


def convert(model: Path, folder: Path, name: str, importance: Path) -> Path:
    output = folder / "model.gguf"
    if name in FLOATS:
        return requantize(model, output, name.upper())
    options = ("--imatrix", importance, "--tensor-type", f"blk={name.lower()}")
    return requantize(model, output, "Q8_0", *options)


def row(original: Path, folder: Path, name: str, importance: Path) -> list[str]:
    try:
        model = convert(original, folder, name, importance)
    except RuntimeError:
        return [name.upper(), "not run: llama-quantize refuses it", "", "", ""]
    yardstick = Yardstick(model, folder, SAMPLE)
    single, batch = yardstick.judge(1), yardstick.judge(SAMPLE.tokens)
    tiles = r"f32_matmul_\d+" if name == "f32" else rf"matmul\w+_{name}"
    for verdict, kernel in (single, f"matvec1_{name}"), (batch, tiles):
        if not any(re.fullmatch(kernel, ran) for ran in verdict.dispatches or {}):
            raise RuntimeError(f"{kernel} did not run: the rows must be multiples of 256 long")
    return [name.upper(), f"{single.cpu:.5f}", f"{single.limit:.5f}", single.cell, batch.cell]


def sections(options: Options) -> Sections:
    release = hosts.default().name
    yield METHOD
    yield (
        f"The model is `{options.model.name}`, given as `RESULTS_FLAGS='--model FILE'`, with its "
        f"layers in each format, in llama.cpp {release}. The second half of {SAMPLE.tokens} tokens "
        "is scored. In each row the format's own kernels ran."
    )
    with tempfile.TemporaryDirectory() as name:
        folder, importance = Path(name), Path(name, "importance.gguf")
        flags = ("-f", SAMPLE.text, "-o", importance, "--no-ppl")
        programs.run(programs.with_model("imatrix", options.model, *flags, context=128))
        rows = [row(options.model, folder, name, importance) for name in chosen(options, FORMATS)]
    yield table(HEADINGS, rows)
