"""What HRX0's arithmetic loses on a trained model, beside the CPU's."""

import tempfile
from pathlib import Path

from tools.bench import hosts
from tools.launch import programs
from tools.models.accuracy import STEADY_SAMPLE, Verdict, Yardstick, requantize
from tools.results.page import Options, Sections, chosen, table

TITLE = "Accuracy"
FORMATS = "q8_0", "q4_0"
METHOD = (
    "Figures are **measured**: the mean KL divergence from the CPU's logits for the same weights "
    "dequantized to F32. [Testing](../testing.md#accuracy) has the method and the limit."
)
HEADINGS = [
    "Weights",
    "CPU, one token a step",
    "Limit",
    "HRX0, one token a step",
    "HRX0, one batch",
]


def verdicts(name: str, device: str = programs.DEVICE) -> tuple[Verdict, Verdict]:
    """Of the model in this format: at one token a step, and in one batch."""
    with tempfile.TemporaryDirectory() as folder:
        original = programs.configured("TEST_MODEL")
        model = requantize(original, Path(folder, "model.gguf"), name, "--pure")
        yardstick = Yardstick(model, Path(folder), STEADY_SAMPLE)
        return yardstick.judge(1, device), yardstick.judge(STEADY_SAMPLE.tokens, device)


def row(name: str) -> list[str]:
    single, batch = verdicts(name)
    return [name.upper(), f"{single.cpu:.5f}", f"{single.limit:.5f}", single.cell, batch.cell]


def sections(options: Options) -> Sections:
    release = hosts.default().name
    yield METHOD
    yield (
        f"The model is `{programs.configured('TEST_MODEL').name}`, requantized, in llama.cpp "
        f"{release}. The second halves of {STEADY_SAMPLE.chunks} chunks of {STEADY_SAMPLE.tokens} "
        "tokens are scored. [Another page](format-accuracy.md) has the other formats."
    )
    yield table(HEADINGS, map(row, chosen(options, FORMATS)))
