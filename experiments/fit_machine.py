"""Fit continuous parameters of models/sw26010.toml to the published series. Needs SciPy.

    python experiments/fit_machine.py --only network    under a minute; prints a machine file
    python experiments/fit_machine.py --only memory     some hours
    python experiments/fit_machine.py --hold-out        fits every other size, and tests on the rest

Each group starts from round guesses, and minimises a smoothed mean relative error, in which each
of its points counts alike. The network's shipped values are this script's. The memory's come from
another fit to the same series, which this script has not been run to repeat.
"""

import argparse
import sys
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

import swsim
from swsim.benchmarks.series import SERIES, Measurement

# The series to fit, and a first guess for each parameter. A whole guess asks for a whole value.
GROUPS: dict[str, tuple[list[str], dict[str, float]]] = {
    "memory": (
        [
            "dma_contiguous",
            "dma_strided",
            "dma_sawtooth",
            "stream",
            "stream_small_chunks",
            "stream_strided",
        ],
        {
            "memory.gb_per_s": 28.0,
            "memory.mixed_write_cycles": 5.0,
            "memory.turnaround_cycles": 50,
            "dma.partial_write_cycles": 20.0,
            "dma.revisit_cycles": 2.0,
            "dma.block_cycles": 15.0,
            "dma.same_line_cycles": 100,
            "dma.command_cycles": 30,
            "dma.startup_cycles": 500,
            "dma.link_bytes_per_cycle": 8.0,
            "dma.bus_bytes_per_cycle": 10.0,
            "dma.bridge_bytes_per_cycle": 12.0,
        },
    ),
    "network": (
        ["mpi_bandwidth", "mpi_latency"],
        {
            "network.port_gb_per_s": 5.0,
            "network.latency_ns": 500.0,
            "network.send_cycles": 4000,
            "network.receive_cycles": 2000,
            "network.copy_bytes_per_cycle": 1.0,
            "network.rendezvous_cycles": 10000,
            "network.rendezvous_port_ns": 5000.0,
        },
    ),
}
# Four chips share each link between supernodes, so four behave as 256 do, and run far quicker.
SMALL_SUPERNODES = {"network.chips_per_supernode": 4}


def errors(points: Sequence[Measurement], values: dict[str, float]) -> list[float]:
    machine = swsim.load_machine(set=SMALL_SUPERNODES | values)
    return [point.simulate(machine) / point.measured - 1 for point in points]


def fit(
    points: Sequence[Measurement], guesses: dict[str, float], settled: dict[str, float]
) -> dict[str, float]:
    def values(scales: NDArray[np.float64]) -> dict[str, float]:
        return {
            key: round(guess * scale) if isinstance(guess, int) else float(guess * scale)
            for (key, guess), scale in zip(guesses.items(), scales, strict=True)
        }

    solution = least_squares(
        lambda scales: errors(points, settled | values(scales)),
        np.ones(len(guesses)),
        bounds=(0.1, 10),
        loss="soft_l1",
        f_scale=0.02,
        diff_step=0.02,  # Wide enough to see past whole cycles.
        xtol=1e-3,
        max_nfev=40,
    )
    return {key: type(value)(float(f"{value:.3g}")) for key, value in values(solution.x).items()}


def every_other_size(points: Sequence[Measurement], first: int) -> list[Measurement]:
    sizes = sorted({point.size_bytes for point in points})[first::2]
    return [point for point in points if point.size_bytes in sizes]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--hold-out", action="store_true", help="fit on every other size only")
    parser.add_argument("--only", choices=GROUPS, help="fit one group of parameters")
    options = parser.parse_args()
    fitted: dict[str, float] = {}
    print('extends = "sw26010"')
    for group in [options.only] if options.only else GROUPS:
        names, guesses = GROUPS[group]
        seen = unseen = {name: list(SERIES[name].measurements()) for name in names}
        if options.hold_out:
            seen, unseen = (
                {n: every_other_size(p, first) for n, p in seen.items()} for first in (0, 1)
            )
        print(f"Fitting {group} ...", file=sys.stderr)
        fitted |= fit([point for points in seen.values() for point in points], guesses, fitted)
        for name, points in unseen.items():
            error = fmean(map(abs, errors(points, fitted)))
            print(f"# {name}: mean error {error:.1%}{' on the sizes held out' * options.hold_out}")
        for key in guesses:
            print(f'{key} = {{ value = {fitted[key]}, status = "fitted" }}', flush=True)


if __name__ == "__main__":
    main()
