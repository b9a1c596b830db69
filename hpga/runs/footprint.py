"""How much host memory a run will take, so that one that cannot fit is refused at once.

The constants are measured peaks, rounded up.
"""

from typing import Final

from hpga.algorithms.cellular.plan import Plan
from hpga.settings.model import HostOptions, Settings
from swsim import InputError
from swsim.support.ranks import Ranks
from swsim.support.units import counted, format_bytes

# With a first compile.
_LIBRARIES_BYTES: Final = 350_000_000
# Every rank holds the topology, the timeline and a block of records for all the islands.
_BYTES_PER_ISLAND: Final = 1500
# A row of the history, as it is written out and plotted.
_BYTES_PER_GENERATION: Final = 1500
# A simulated CPE's coroutines, ports and ledger, beside its LDM.
_BYTES_PER_SIMULATED_CPE: Final = 24_000


def estimate_bytes(settings: Settings, plan: Plan, options: HostOptions, ranks: Ranks) -> int:
    """The peak of this rank."""
    hosted = -(-settings.islands // ranks.size)
    # Genes and fitness; then the best point and two migrants.
    island_bytes = plan.cells * (4 * settings.dim + 8) + 32 * settings.dim
    copies = 1 + (options.resume or ranks.size > 1)
    total = _LIBRARIES_BYTES + hosted * island_bytes * copies
    if settings.engine == "packet" or options.trace:
        total += hosted * plan.cells * (sum(plan.ldm.sizes.values()) + _BYTES_PER_SIMULATED_CPE)
    if options.save_population and ranks.is_root:
        total += settings.islands * island_bytes * min(2, ranks.size)
    total += settings.islands * _BYTES_PER_ISLAND
    return total + settings.generations * _BYTES_PER_GENERATION


def check_fits(needed_bytes: int, free_bytes: int, settings: Settings) -> None:
    if needed_bytes > free_bytes:
        engine = "the fast engine, " * (settings.engine == "packet")
        raise InputError(
            f"{counted(settings.islands, 'island')} at dim = {settings.dim} for "
            f"{counted(settings.generations, 'generation')} need about "
            f"{format_bytes(needed_bytes)} of memory in this process, and "
            f"{format_bytes(free_bytes)} is free. "
            f"Use {engine}a smaller run, or MPI ranks on more hosts."
        )
