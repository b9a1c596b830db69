"""Measure the host's speed and memory, each beside a peer in the same run. Leave the machine idle.

    python experiments/benchmark.py                  all but `largest`: about 35 minutes
    python experiments/benchmark.py packet largest   only these

It needs the `benchmark` extra (pygmo), the `mpi` extra for two ranks, gcc, and a git clone.
"""

import argparse
import gc
import io
import json
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import plain_simpy
import register_exchange

import hpga
import swsim

CELLS = 64
ROOT = Path(__file__).resolve().parent.parent
C_FOLDER = ROOT / "experiments" / "c"
FIRST_RELEASE = "cc92481"
HELLO = ROOT / "examples" / "c" / "hello"
SCRIPTS = sysconfig.get_path("scripts")


def seconds_of(work: Callable[[], object]) -> float:
    gc.collect()  # So that no rival pays for the garbage of the one before.
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def by_turns(turns: int, *rivals: Callable[[], float]) -> list[list[float]]:
    """Each one's times. They take turns, so that a busy spell falls on all alike."""
    times = [[rival() for rival in rivals] for _ in range(turns)]
    return [list(column) for column in zip(*times, strict=True)]


def speedup(slow: list[float], fast: list[float]) -> str:
    """The median of each turn's ratio, and the quartiles."""
    ratios = [a / b for a, b in zip(slow, fast, strict=True)]
    low, median, high = statistics.quantiles(ratios, method="inclusive")
    return f"{median:.2f} ({low:.2f} to {high:.2f})"


def command(*words: object, ranks: int = 1, **environment: object) -> tuple[str, float, int]:
    """Its output, its wall seconds and its peak resident bytes."""
    launcher = [shutil.which("mpiexec", path=SCRIPTS) or "mpiexec", "-n", ranks] * (ranks > 1)
    line = [*launcher, shutil.which(str(words[0]), path=SCRIPTS), *words[1:]]
    env = os.environ | {name: str(value) for name, value in environment.items()}
    began = time.perf_counter()
    with subprocess.Popen([*map(str, line)], stdout=subprocess.PIPE, text=True, env=env) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{line} failed")
    return (
        output,
        time.perf_counter() - began,
        usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    )


def hpga_run(islands: int, generations: int, *more: object, **how: Any) -> dict[str, Any]:
    words = "hpga", "run", "--islands", islands, "--generations", generations, "--json", *more
    output, seconds, peak_bytes = command(*words, **how)
    return json.loads(output) | {"wall_seconds": seconds, "peak_mb": peak_bytes / 1e6}


@contextmanager
def first_release() -> Iterator[Path]:
    """Its source, for PYTHONPATH. This needs a git clone."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", FIRST_RELEASE])
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        yield Path(folder)


def evolution() -> None:
    """Individuals a second on one thread at D = 100, against pygmo's sga."""
    import pygmo

    def sga_seconds(function: int, generations: int) -> float:
        population = pygmo.population(pygmo.cec2013(function, 100), CELLS, seed=1)
        sga = pygmo.sga(
            generations, cr=0.8, m=0.005, crossover="single", mutation="uniform", seed=1
        )
        return seconds_of(lambda: pygmo.algorithm(sga).evolve(population)) / generations / CELLS

    def our_seconds(function: int, generations: int, islands: int = 128) -> float:
        """The whole call: checks, evolution, pricing, the result. A process times steps once."""
        settings = {"problem": f"cec2013:{function}", "islands": islands, "threads": 1}
        work = partial(hpga.run, generations=generations, **settings)
        return seconds_of(work) / generations / islands / CELLS

    ratios = {}
    print("function  sga ns  fast ns  ratio")
    for function in range(1, 29):
        our_seconds(function, 1, islands=2)  # Compile.
        rough = sga_seconds(function, 5)
        # About half a second of sga, and a few seconds of ours.
        theirs = partial(sga_seconds, function, max(10, int(0.5 / rough / CELLS)))
        ours = partial(our_seconds, function, min(2000, max(50, int(2e-3 / rough))))
        sga, fast = map(min, by_turns(2, theirs, ours))
        ratios[function] = sga / fast
        print(
            f"{f'F{function}':8} {sga * 1e9:7.0f} {fast * 1e9:8.0f} {sga / fast:6.1f}", flush=True
        )
    least = min(ratios, key=ratios.__getitem__)
    print(f"geometric mean {statistics.geometric_mean(ratios.values()):.1f} (target 25)")
    print(f"least {ratios[least]:.1f}, on F{least} (target 5.5)")


def parallel() -> None:
    """Two threads, and two ranks, against one."""

    def loop_seconds(case: tuple[str, int, int], threads: int, ranks: int) -> float:
        problem, islands, generations = case
        more = "--problem", problem, "--threads", threads
        return hpga_run(islands, generations, *more, ranks=ranks)["host"]["seconds"]

    def unrelated_seconds(case: tuple[str, int, int]) -> float:
        """Two separate runs at once show what this host's two cores can give."""
        with ThreadPoolExecutor(2) as pool:
            return statistics.fmean(pool.map(loop_seconds, [case] * 2, [1, 1], [1, 1])) / 2

    for case in (("cec2013:1", 1024, 400), ("cec2013:12", 256, 200)):
        hosts = [partial(loop_seconds, case, *host) for host in ((1, 1), (2, 1), (1, 2))]
        one, threads, ranks, apart = by_turns(7, *hosts, partial(unrelated_seconds, case))
        print(f"{case}, target 1.7")
        print(f"    2 threads {speedup(one, threads)}, 2 ranks {speedup(one, ranks)}")
        print(f"    two unrelated runs at once {speedup(one, apart)}", flush=True)


def growth() -> None:
    """Time and memory against islands and generations."""
    print("islands  generations  ns an individual  peak MB")
    for islands, generations in (
        (2, 100),
        (800, 100),
        (4000, 100),
        (8000, 100),
        (800, 400),
        (800, 1600),
    ):
        run = hpga_run(islands, generations, "--threads", 1)
        each_ns = run["host"]["seconds"] / islands / generations / CELLS * 1e9
        print(f"{islands:7} {generations:12} {each_ns:17.0f} {run['peak_mb']:8.0f}", flush=True)


def packet() -> None:
    """The neighbour exchange at D = 100, against a plain SimPy model."""
    packets = plain_simpy.exchange()
    assert register_exchange.exchange() == packets
    works = plain_simpy.exchange, register_exchange.exchange
    plain, ours = by_turns(41, *(partial(seconds_of, work) for work in works))
    print(f"plain SimPy: {packets / statistics.median(plain):,.0f} packets/s")
    rate = packets / statistics.median(ours)
    print(f"put_row and get_row: {rate:,.0f} packets/s, ratio {speedup(plain, ours)}, target 5")


def instructions() -> None:
    """C programs: the same exchange against plain SimPy, a sort against gcc, and the start."""
    host, sort, exchange = (C_FOLDER / name for name in ("host.c", "sort.c", "exchange.c"))
    rounds, packets = 500, plain_simpy.exchange()

    def call(slave: Path, **define: int) -> swsim.Result:
        with redirect_stdout(io.StringIO()):
            return swsim.run(swsim.CProgram(host, slave, define))

    def whole(*words: object) -> float:
        return command("swsim", "run", *words)[1]

    counters = call(exchange, ROUNDS=rounds).counters
    assert counters["row_packets"] + counters["col_packets"] == rounds * packets
    plain, *ours = by_turns(
        5,
        lambda: seconds_of(plain_simpy.exchange) * rounds,
        partial(seconds_of, partial(call, exchange, ROUNDS=rounds)),
        partial(whole, "--host", host, "--slave", exchange, "-D", f"ROUNDS={rounds}"),
    )
    for name, times, target in zip(("swsim.run", "the command"), ours, (100, 60), strict=True):
        rate = rounds * packets / statistics.median(times)
        ratio = f"ratio {speedup(plain, times)}, target {target}"
        print(f"exchange, {name}: {rate:,.0f} packets/s, {ratio}")

    with tempfile.TemporaryDirectory() as folder:
        native, trivial = Path(folder, "sort"), Path(folder, "trivial.py")
        subprocess.run(["gcc", "-O2", "-DNATIVE", host, sort, "-o", native], check=True)
        run_native = partial(subprocess.run, [native], capture_output=True, text=True, check=True)
        output = command("swsim", "run", "--host", host, "--slave", sort)[0]
        assert output.startswith(run_native().stdout)
        slow, fast = by_turns(
            7, *(partial(seconds_of, x) for x in (partial(call, sort), run_native))
        )
        rate = call(sort).counters["cpe_instructions"] / statistics.median(slow)
        print(
            f"sort: {rate:,.0f} instructions/s, {speedup(slow, fast)} times gcc's time, target 80"
        )
        trivial.write_text("async def kernel(cpe):\n    pass\n")
        hello = "--host", HELLO / "host.c", "--slave", HELLO / "slave.c"
        in_c, in_python = by_turns(9, partial(whole, *hello), partial(whole, trivial))
    seconds = statistics.median(in_c)
    print(f"warm start: {seconds:.2f} s, {speedup(in_c, in_python)} times Python's, target 3")


def checking() -> None:
    """`swsim.check` of programs without races, against a traced run of each."""
    host, slave = C_FOLDER / "host.c", C_FOLDER / "exchange.c"
    programs = {
        "examples/matmul.py": ROOT / "examples" / "matmul.py",
        "examples/stencil.py": ROOT / "examples" / "stencil.py",
        "the exchange in C": swsim.CProgram(host, slave, {"ROUNDS": 2}),
    }
    for name, program in programs.items():
        with redirect_stdout(io.StringIO()):
            assert swsim.check(program).verdict == "proved"
            works = partial(swsim.check, program), partial(swsim.run, program, trace=True)
            checked, traced = by_turns(5, *(partial(seconds_of, work) for work in works))
        seconds = statistics.median(checked)
        print(f"{name}: {seconds:.2f} s, {speedup(checked, traced)} traced runs (target 3)")


def startup() -> None:
    """Whole commands, with a warm compile cache, beside Python doing nothing."""
    small = "hpga", "run", "--islands", 4, "--generations", 100
    for words in (("python", "-c", "pass"), ("hpga", "--help"), ("swsim", "--help"), small):
        seconds = min(command(*words)[1] for _ in range(4))
        print(f"{seconds:5.2f} s  {' '.join(map(str, words))}")


def sweeping() -> None:
    """A 50-point machine sweep of 128 islands and 200 generations, against one such run."""
    run = "--islands", 128, "--generations", 200
    one = min(command("hpga", "run", *run)[1] for _ in range(3))
    for vary in (
        "network.latency_ns=100:5000:100",
        "cpe.chained_flop_cycles=1:50",
        "regbus.latency_cycles=1:50",
    ):
        seconds = command("hpga", "sweep", *run, "--vary", f"machine.{vary}")[1]
        print(
            f"{vary}: {seconds:.1f} s, {seconds / one:.1f} times one run of {one:.1f} s (target 10)"
        )


def dma() -> None:
    """The host's time for a DMA command, against the first release's."""

    def microseconds(source: Path, language: str, chunk_bytes: int) -> float:
        line = [sys.executable, ROOT / "experiments" / "dma_loop.py", language, str(chunk_bytes)]
        return float(subprocess.check_output(line, env=os.environ | {"PYTHONPATH": str(source)}))

    with first_release() as then_source:
        rivals = (then_source, "python"), (ROOT, "python"), (ROOT, "c")
        for size in (128, 2048, 8192, 32768):
            then, python, c = by_turns(7, *(partial(microseconds, *each, size) for each in rivals))
            print(f"{size:,} bytes: {statistics.median(then):.0f} µs in the first release")
            for name, now in {"Python": python, "C": c}.items():
                print(f"  {name}: {statistics.median(now):.1f} µs, {speedup(then, now)} (target 3)")


def release() -> None:
    """Whole commands of HPGA, as a share of the time that they took in the first release."""

    def first_seconds(source: Path) -> float:
        with tempfile.TemporaryDirectory() as empty:
            caches = {"NUMBA_CACHE_DIR": empty, "SWSIM_CACHE_DIR": empty}
            return hpga_run(4, 100, PYTHONPATH=source, **caches)["wall_seconds"]

    def whole_seconds(*run: Any) -> Callable[[Path], float]:
        return lambda source: hpga_run(*run, PYTHONPATH=source)["wall_seconds"]

    def loop_seconds(*run: Any) -> Callable[[Path], float]:
        return lambda source: hpga_run(*run, PYTHONPATH=source)["host"]["seconds"]

    cases = {
        "a warm small run": (whole_seconds(4, 100), 9, 2),
        "evolution, F1": (loop_seconds(512, 400, "--threads", 1), 9, 1.05),
        "evolution, F12": (
            loop_seconds(128, 200, "--threads", 1, "--problem", "cec2013:12"),
            9,
            1.05,
        ),
        "the packet engine, F1": (loop_seconds(2, 20, "--engine", "packet"), 5, 0.33),
        "a first run": (first_seconds, 3, 2),
    }
    with first_release() as then_source:
        for name, (seconds, turns, target) in cases.items():
            rivals = partial(seconds, then_source), partial(seconds, ROOT)
            if seconds is not first_seconds:
                by_turns(1, *rivals)  # Compile.
            then, now = by_turns(turns, *rivals)
            times = f"{statistics.median(then):.2f} s, and now {statistics.median(now):.2f} s"
            print(f"{name}: {times}: {speedup(now, then)}, target {target}", flush=True)


def largest() -> None:
    """The paper's largest run, which took 633 s on 2,048 chips, beside the first release's."""
    with first_release() as then_source:
        for name, source in {"the first release": then_source, "now": ROOT}.items():
            hpga_run(2, 2, PYTHONPATH=source)  # Compile.
            run = hpga_run(8192, 2000, "--set", "crossover.rate=0.9", PYTHONPATH=source)
            host = f"{run['wall_seconds']:.0f} s on {run['host']['threads']} threads"
            print(f"{name}: {host}, {run['peak_mb']:.0f} MB")
            print(f"    error {run['best']['error']:.4g}; {run['counts']}")
            print(f"    {run['simulated_seconds']:.4f} simulated seconds", flush=True)


def main() -> None:
    every = evolution, parallel, growth, packet, instructions, dma, checking, startup
    parts = {part.__name__: part for part in (*every, sweeping, release, largest)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    names = parser.parse_args().parts or [name for name in parts if name != "largest"]
    if unknown := set(names) - set(parts):
        parser.error(f"no part is called {unknown.pop()}")
    if len(names) == 1:
        print(f"\n== {names[0]}: {parts[names[0]].__doc__}", flush=True)
        parts[names[0]]()
        return
    # A child's peak memory starts from its parent's, so no part may swell the process of another.
    for name in names:
        subprocess.run([sys.executable, __file__, name], check=True)


if __name__ == "__main__":
    main()
