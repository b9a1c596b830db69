"""Loops under which simulated time stands still. The patience is cut, and the loops never end."""

import inspect
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import swsim
from commands import command
from helpers import run_small
from swsim.records.faults import OverBudget
from swsim.runtime.python import standstill

IMPATIENT = "from swsim.runtime.python import standstill; standstill.MAX_STANDSTILL_SECONDS = 0.1"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(standstill, "MAX_STANDSTILL_SECONDS", 0.1)


def spin(*_):
    while True: pass  # noqa: E701  # fmt: skip


async def in_a_kernel(cpe):
    await cpe.compute(7)
    while cpe.id == 3: pass  # noqa: E701  # fmt: skip


async def in_main(mpe):
    await mpe.compute(7)
    while True: pass  # noqa: E701  # fmt: skip


async def in_a_helper(mpe):
    spin()


async def in_a_job(mpe):
    job = await swsim.submit(mpe, spin, np.ones(1), cost=1)
    await job.collect()


async def in_a_library(mpe):
    while True: np.unique(np.arange(100))  # noqa: E701  # fmt: skip


async def in_no_cycles(cpe):
    while True:
        await cpe.compute(0)


async def in_free_messages(mpe):
    while True: await mpe.send(b"", 0), await mpe.receive()  # noqa: E701  # fmt: skip


async def catching_exceptions(mpe):
    while True:
        try:
            spin()
        except Exception:
            continue


async def catching_everything_once(mpe):
    try:
        spin()
    except BaseException:
        spin()


FREE_NETWORK = {f"network.{key}": 0 for key in ("send_cycles", "receive_cycles")} | {
    "network.on_chip_latency_ns": 0
}


def last_line_of(function):
    lines, first = inspect.getsourcelines(function)
    return f"{Path(__file__).name}:{first + len(lines) - 1}: "


def watch_only_within(function, monkeypatch):
    """So that a slow host is not stopped on its way to the loop."""

    def is_elsewhere(dog):
        stack = traceback.walk_stack(sys._current_frames()[dog._simulating_thread])
        reached.extend(1 for frame, _ in stack if frame.f_code is function.__code__)
        return not reached

    reached = [1] if function in (in_no_cycles, in_free_messages) else []
    monkeypatch.setattr(standstill.StandstillWatch, "_is_excused", is_elsewhere)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("program", "culprit", "phrase"),
    [
        (in_a_kernel, in_a_kernel, "on CPE 3 at"),
        (in_main, in_main, "on MPE at cycle 7:"),
        (in_a_helper, spin, "without an await"),
        (in_a_job, spin, "on CPE 0 at"),
        (in_a_library, in_a_library, "without an await"),
        (in_no_cycles, in_no_cycles, "take no cycles"),
        (in_free_messages, in_free_messages, "take no cycles"),
        (catching_exceptions, spin, "without an await"),
        (catching_everything_once, spin, "without an await"),
    ],
)
def test_an_endless_loop_is_a_fault_at_its_line(program, culprit, phrase, monkeypatch):
    watch_only_within(culprit, monkeypatch)
    threads = threading.active_count()
    with pytest.raises(OverBudget) as caught:
        run_small(program, max_cycles=1e6, changes=FREE_NETWORK, trace=True)
    assert phrase in str(caught.value)
    assert last_line_of(culprit) in str(caught.value)
    assert threading.active_count() == threads


def test_it_is_stopped_in_any_thread():
    with ThreadPoolExecutor(1) as pool, pytest.raises(OverBudget, match="Endless loop on MPE"):
        pool.submit(run_small, in_main, max_cycles=1e6).result()


def test_an_outer_budget_stops_a_simulation_within():
    async def main(mpe):
        run_small(in_main)

    with pytest.raises(OverBudget, match="Endless loop on MPE at cycle 0"):
        run_small(main, max_cycles=1e6)


def test_a_loop_that_catches_everything_still_runs_out_of_cycles():
    async def kernel(cpe):
        while True:
            try:
                await cpe.compute(100)
            except BaseException:
                continue

    with pytest.raises(OverBudget, match="still runs after 10,000 cycles"):
        run_small(kernel, max_cycles=10_000)


def test_the_patience_is_for_each_turn_and_not_for_their_sum(monkeypatch):
    """Each turn lasts for a third of the watchdog's looks, however slow the host is."""
    looks = threading.Semaphore(0)
    monkeypatch.setattr(standstill.StandstillWatch, "_is_excused", lambda _: looks.release())

    async def kernel(cpe):
        for _ in range(2):
            while looks.acquire(blocking=False):
                pass
            for _ in range(standstill._LOOKS // 3):
                looks.acquire(timeout=1)
            await cpe.compute(0)
        return cpe.id

    assert run_small(kernel, max_cycles=1e6).value == list(range(8))


@pytest.mark.thorough
@pytest.mark.parametrize("module", ["bdb", "numba.core.compiler", "swkit.compiling"])
def test_nothing_is_watched_without_a_budget_nor_in_a_debugger_or_a_compiler(module):
    async def main(mpe, pause):
        pause(0.3)
        return "done"

    assert run_small(main, time.sleep).value == "done"
    prompt = eval("lambda seconds: sleep(seconds)", {"__name__": module, "sleep": time.sleep})
    assert run_small(main, prompt, max_cycles=1e6).value == "done"


@pytest.mark.thorough
def test_the_command_exits_with_3(tmp_path):
    (tmp_path / "loop.py").write_text("async def kernel(cpe):\n    while True: pass\n")
    words = "run", "loop.py", "--max-cycles", "1e6"
    done = command("swsim", *words, prelude=IMPATIENT, status=3, cwd=tmp_path)
    assert "loop.py:2: while True: pass" in done.stderr


@pytest.mark.thorough
def test_ctrl_c_names_the_line_that_was_running(tmp_path):
    source = "import signal\nasync def main(mpe):\n    signal.raise_signal(signal.SIGINT)\n"
    (tmp_path / "loop.py").write_text(source)
    prelude = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    done = command("swsim", "run", "loop.py", prelude=prelude, status=130, cwd=tmp_path)
    assert done.stderr.startswith("Interrupted on MPE at cycle 0\n  loop.py:3: ")
