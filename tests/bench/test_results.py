"""The results pages that name fusions and kernels can still be written."""

from argparse import Namespace

import pytest

from tools.models.make_model import make_model
from tools.results import format_accuracy, fusions

pytestmark = pytest.mark.slow


def rows(page, **options):
    *_, table = page.sections(Namespace(**options))
    return [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]


def test_no_fusion_adds_a_dispatch():
    """The page stops at a case in which its fusion changes nothing."""
    saved = [float(row[3]) for row in rows(fusions, only=None)]
    assert len(saved) == len(fusions.CASES)
    assert min(saved) >= 0


def test_a_formats_own_kernels_are_found(tmp_path):
    """The page stops at a format whose kernels did not run."""
    model = make_model(tmp_path / "tiny.gguf", "qwen3")
    found = rows(format_accuracy, only=["f32", "q4_K"], model=model)
    assert [row[0] for row in found] == ["F32", "Q4_K"]
    assert all(float(cell) <= float(row[2]) for row in found for cell in row[3:])
