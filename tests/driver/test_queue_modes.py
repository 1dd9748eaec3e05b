"""The op tests again, with the queue's other settings.  "make check-slow" runs those left out."""

import os
import re
from pathlib import Path

import pytest

from tests.hosts import programs

OP_TESTS = [Path(path) for path in os.environ["OP_TESTS"].split()]
SHORT = {"attention_options", "copies", "recurrent", "router"}
LONG = {"gate_up_pairs", "products", "random_graphs"}


def case(test, queue, full_flush):
    quick = test.stem in SHORT if full_flush else test.stem not in LONG
    return pytest.param(test, queue, full_flush, marks=[] if quick else [pytest.mark.slow])


@pytest.mark.parametrize(
    "test, queue, full_flush",
    [case(test, *mode) for mode in [("aql", 0), ("pm4", 1), ("aql", 1)] for test in OP_TESTS],
    ids=lambda value: getattr(value, "stem", None),
)
def test_ops(test, queue, full_flush):
    settings = {"GGML_HRX_QUEUE": queue, "GGML_HRX_FULL_FLUSH": str(full_flush)}
    command = programs.preloaded([programs.BUILD / test])
    output = programs.run(command, CMOCKA_MESSAGE_OUTPUT="TAP", **settings).stdout
    assert re.search("^ok 1 ", output, re.MULTILINE)
