"""The cases of ggml's own test-backend-ops that pass, fail and are declined."""

import re
import sys
from collections import Counter, defaultdict

from tools.bench import hosts
from tools.launch import programs, suites
from tools.results.page import Options, Sections, table

TITLE = "ggml's test suite"
CASE = re.compile(r"(\w+)\((.*)\): .*?(OK|FAIL|not supported \[HRX0|not supported)")
OUTCOMES = {
    "OK": "Passed",
    "FAIL": "Failed",
    "not supported [HRX0": "Declined",
    "not supported": "Lacked by the CPU alone",
}
PRODUCTS = "MUL_MAT", "MUL_MAT_ID", "GET_ROWS"
SUITE_TIMEOUT_S = 6 * 3600


def run_suite(options: Options, device: str = programs.DEVICE) -> list[tuple[str, str, str]]:
    """The op, the parameters and the outcome of each case."""
    suite = options.suite or programs.configured("NEW_LLAMA_PREFIX") / "bin/test-backend-ops"
    selection = ("-o", ",".join(options.only)) if options.only else ()
    command = programs.preloaded([suite, "-b", "HRX0", *selection], device=device)
    result = programs.attempt_within(SUITE_TIMEOUT_S, command, suites.ONE_THREAD)
    cases = CASE.findall(result.stdout)
    outcomes = Counter(outcome for _, _, outcome in cases)
    summary = f" {outcomes['OK']}/{outcomes['OK'] + outcomes['FAIL']} tests passed"
    if summary not in result.stdout or bool(result.returncode) != bool(outcomes["FAIL"]):
        raise RuntimeError(
            f"the suite did not end with{summary}:\n{result.stdout[-500:]}{result.stderr[-3000:]}"
        )
    for op, parameters, outcome in cases:
        if outcome == "FAIL":
            print(f"{op}({parameters}) failed", file=sys.stderr)
    return cases


def claims() -> Sections:
    """The suite only asks each backend, which takes seconds."""
    libraries = hosts.newer_with_vulkan().prefix / "bin"
    answers = {name: suites.supported_cases(name) for name in (hosts.HRX, "CPU")}
    answers[hosts.VULKAN] = suites.supported_cases(hosts.VULKAN, libraries)
    ours, rows = answers[hosts.HRX], []
    for name, cases in answers.items():
        if cases.keys() != ours.keys():
            raise RuntimeError(f"the suite did not ask {name} about the same cases")
        claimed = [case for case in cases if cases[case]]
        lacking = Counter(case.partition("(")[0] for case in claimed if not ours[case])
        ops = ", ".join(f"{count:,} of {op}" for op, count in lacking.most_common())
        rows.append([name, ops or "None", f"{len(claimed):,}"])
    yield (
        f"Each backend was asked about the {len(ours):,} different cases of llama-cpp-python's "
        "`test-backend-ops support`, and its claims were **counted**. Vulkan0 is of the same "
        "release, on the same simulated GPU."
    )
    yield table(["Backend", "Its cases that HRX0 declines", "Cases claimed"], rows, words=2)


def sections(options: Options) -> Sections:
    yield "## Claims"
    yield from claims()
    yield "## Results"
    cases = run_suite(options)
    by_op: dict[str, Counter[str]] = defaultdict(Counter)
    by_format: dict[str, Counter[str]] = defaultdict(Counter)
    for op, parameters, outcome in cases:
        by_op[op][outcome] += 1
        weights = re.match(r"type(?:_a)?=(\w+)", parameters)
        if op in PRODUCTS and weights and outcome == "OK":
            by_format[weights[1].upper()][op] += 1
    absent = sorted(op for op, counts in by_op.items() if not counts["OK"] + counts["FAIL"])
    rows = {op: by_op[op] for op in sorted(by_op) if op not in absent}
    if absent:
        rows["All others"] = sum((by_op[op] for op in absent), Counter())
    rows["All"] = sum(by_op.values(), Counter())

    origin = "that `--suite` named" if options.suite else "of llama-cpp-python's ggml"
    yield (
        f"The cases are **counted** in one run of the `test-backend-ops` {origin}, with fusions "
        "on. [Ops](../ops.md#what-is-declined) says why cases are declined."
    )
    yield table(
        ["Op or graph", *OUTCOMES.values()],
        ([op, *(f"{counts[outcome]:,}" for outcome in OUTCOMES)] for op, counts in rows.items()),
    )
    if absent:
        yield f"No case ran of: {', '.join(absent)}."
    yield "The cases that passed, by the weights' format:"
    yield table(
        ["Format", *PRODUCTS],
        ([name, *(counts[op] for op in PRODUCTS)] for name, counts in sorted(by_format.items())),
    )
