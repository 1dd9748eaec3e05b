"""Faults of the GPU, and the ways in which a process ends."""

import signal
import subprocess
import time

import pytest

from tests.hosts import programs
from tests.runtime.harness import client, each_machine, each_protocol, launch, scenario, simulate

FINDINGS_STATUS = 70
FAULTS = {
    "page_fault=3": "GPU page fault on a read at 0xdead000",
    "reset=3": "the GPU was reset",
    "stuck=3": "the GPU did not finish its work in 1 s",
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("machine, protocol", [("gtt", "pm4"), ("card", "aql")])
def test_a_fault_fails_its_graph_and_all_later_calls(fault, machine, protocol):
    timeout = "1" if "stuck" in fault else "0"
    run = scenario("steps", 5, machine, fault, GGML_HRX_QUEUE=protocol, GGML_HRX_TIMEOUT=timeout)
    assert run.lines == ["right"] * 2 + ["failed"] * 3 + ["cannot allocate"]
    assert run.stats["submissions"] == 3
    (message,) = run.messages
    assert message.startswith(f"HRX0 has failed: {FAULTS[fault]}")


def test_a_fault_that_nothing_waited_for_is_told_too():
    run = scenario("free_at_exit", driver="page_fault=1,delay_ms=20")
    assert run.lines == ["busy", "freed"]
    (message,) = run.messages
    assert message.startswith("HRX0 has failed: GPU page fault")


def test_a_page_fault_names_the_tensor():
    run = scenario("overrun", status=FINDINGS_STATUS)
    assert run.lines == ["failed"] and "leak" not in run.result.stderr
    (message,) = run.messages
    assert ", in source 0 of MUL_MAT 'culprit'; GGML_HRX_PROFILE=1 would" in message


@each_protocol
def test_a_profiled_fault_names_the_kernel(protocol):
    run = scenario("overrun", status=FINDINGS_STATUS, GGML_HRX_PROFILE="1", GGML_HRX_QUEUE=protocol)
    assert run.messages[0].endswith("the first kernel that did not finish is matvec1_f32")


@pytest.mark.parametrize("fault", ["page_fault=3", "reset=3"])
def test_llama_cpp_stops_at_a_fault(tiny_model, fault):
    """The cache is cleared, the prompt gives a token, and nothing is read from the next graph."""
    command = programs.completion(tiny_model, "-n", 4)
    run = simulate(command, driver=fault, status=1, metered=True)
    assert len(run.messages) == 1 and "failed to eval" in run.result.stderr
    assert len(run.graphs) == 2 and run.graphs[1]["digest"] == 0


@pytest.mark.parametrize(
    "driver", ["evict_ms=1600", "eintr=2,eagain=1,stale_wakeups,delay_ms=5", "lost_interrupts"]
)
def test_survives(driver):
    run = scenario("steps", 3, driver=driver, GGML_HRX_TIMEOUT="1")
    assert (run.lines, run.messages) == (["right"] * 3 + ["allocates"], [])


def test_waiting_takes_a_few_wake_ups_and_resting_none():
    """The driver interrupts each call, and ends every other wait for no reason."""
    driver = "skip_kernels,delay_ms=80,stale_wakeups,eintr=1"
    brief, long = (scenario("stay_idle", rest, driver=driver).stats for rest in (0, 1000))
    unhindered = scenario("stay_idle", 0, driver="skip_kernels,eintr=1").stats
    assert abs(long["ioctls"] - brief["ioctls"]) <= 2
    assert long["ioctls"] - unhindered["ioctls"] <= 8


def test_exit_does_not_wait_for_work():
    assert simulate(client("exit_busy"), driver="stuck=1").lines == ["busy"]


@each_machine
def test_a_backend_can_be_freed_at_exit(machine):
    assert scenario("free_at_exit", 0, machine, "delay_ms=50").lines == ["busy", "freed"]


@pytest.mark.parametrize("handled, status", [(0, -signal.SIGTERM), (1, signal.SIGTERM)])
def test_sigterm_ends_a_wait_for_a_stuck_queue(handled, status):
    """The wait has no deadline.  The handler exits, and so frees the backend from within it."""
    words, settings = launch(client("exit_on_signal", handled), "gtt", "stuck=1", {})
    environment = programs.environment_with(**settings)
    with subprocess.Popen(map(str, words), env=environment, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"busy\n"
            time.sleep(0.2)
            process.terminate()
            assert process.wait(60) == status
        finally:
            process.kill()
        assert process.stdout.read() == b"freed\n" * handled


@each_machine
def test_a_forked_child_is_refused_and_harms_nothing(machine):
    run = scenario("fork_busy", 0, machine, "delay_ms=100")
    assert run.lines == ["busy", "freed", "freed"]
    assert run.messages == ["HRX0 has failed: a forked process cannot use its parent's GPU"]


@each_machine
def test_two_threads_with_two_contexts(machine):
    assert scenario("two_threads", 24, machine).messages == []
