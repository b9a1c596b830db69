"""How the benchmarks read their clocks."""

import math
from collections.abc import Awaitable, Callable

from swsim.machine.description import Machine
from swsim.running import run
from swsim.runtime.python.cpe import Cpe


def kernel_cycles(machine: Machine, kernel: Callable[[Cpe], Awaitable[None]]) -> int:
    """How long the slowest CPE takes, without the spawn and the join."""

    async def timed(cpe: Cpe) -> int:
        start = cpe.now
        await kernel(cpe)
        return cpe.now - start

    return int(max(run(timed, machine=machine).value))


def gb_per_s(machine: Machine, size_bytes: float, cycles: float) -> float:
    """The rate of moving `size_bytes` in `cycles`, in 10**9 bytes a second."""
    return size_bytes / cycles * machine.clock_hz / 1e9 if cycles else math.inf
