"""Benchmarks of the network, after OSU's: one MPE on each chip takes part."""

from typing import Final

from swkit.errors import InputError
from swsim.benchmarks.timing import gb_per_s
from swsim.machine.description import Machine
from swsim.machine.limits import MAX_BENCH_MESSAGE_BYTES
from swsim.running import run
from swsim.runtime.python.mpe import Mpe

_WINDOW_MESSAGES: Final = 64


def mpi_gb_per_s(
    machine: Machine, size_bytes: int, across_supernodes: bool = False, both_ways: bool = False
) -> float:
    """The rate of one pair of chips, which sends a window of messages and awaits a reply.

    Across supernodes, every chip of one sends to its match in the next, all at once.
    """
    distance, message = _distance(machine, across_supernodes), _message(size_bytes)
    cycles = []

    async def main(mpe: Mpe) -> None:
        if mpe.id % machine.network.core_groups_per_chip:
            return
        is_first = mpe.id < distance
        other = mpe.id + distance if is_first else mpe.id - distance
        for _ in range(_WINDOW_MESSAGES if is_first or both_ways else 0):
            await mpe.send(message, other)
        for _ in range(_WINDOW_MESSAGES if not is_first or both_ways else 0):
            await mpe.receive(other)
        if is_first:
            await mpe.receive(other, tag=1)
            cycles.append(mpe.now)
        else:
            await mpe.send(b"", other, tag=1)

    run(main, machine=machine, core_groups=2 * distance)
    moved_bytes = size_bytes * _WINDOW_MESSAGES * (2 if both_ways else 1)
    return gb_per_s(machine, moved_bytes, sum(cycles) / len(cycles))


def mpi_latency_us(machine: Machine, size_bytes: int, across_supernodes: bool = False) -> float:
    """Half of a round trip between two chips, with the network otherwise idle."""
    distance, message = _distance(machine, across_supernodes), _message(size_bytes)

    async def main(mpe: Mpe) -> None:
        if mpe.id == 0:
            await mpe.send(message, distance)
            await mpe.receive(distance)
        elif mpe.id == distance:
            await mpe.send(await mpe.receive(0), 0)

    return run(main, machine=machine, core_groups=distance + 1).simulated_seconds / 2 * 1e6


def _distance(machine: Machine, across_supernodes: bool) -> int:
    """In core groups, to the same place on the next chip or in the next supernode."""
    network = machine.network
    chips = network.chips_per_supernode if across_supernodes else 1
    if 2 * chips * network.core_groups_per_chip > machine.core_groups:
        raise InputError(f"{machine.name} has only one {'supernode' if chips > 1 else 'chip'}")
    return chips * network.core_groups_per_chip


def _message(size_bytes: int) -> bytes:
    if not 0 <= size_bytes <= MAX_BENCH_MESSAGE_BYTES:
        raise InputError(f"bytes = {size_bytes:,}: should be from 0 to {MAX_BENCH_MESSAGE_BYTES:,}")
    return bytes(size_bytes)
