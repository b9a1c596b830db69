"""How much host memory a run will take, so that one that cannot fit is refused at once.

The constants are measured peaks, rounded up.
"""

from typing import Final

import numpy as np

from hpga.algorithms.plan import Plan
from hpga.settings.graphs import max_routes
from hpga.settings.model import HostOptions, Settings
from swkit.host.ranks import Ranks
from swkit.inputs.units import counted, format_bytes
from swsim import InputError
from swsim.internal import BYTES_PER_SIMULATED_CPE

# With a first compile.
_LIBRARIES_BYTES: Final = 350_000_000
# A simulated core group has its own copy of the routines, and each CPE a thread to run them.
_ROUTINE_BYTES_PER_GROUP: Final = 3_000_000
_ROUTINE_BYTES_PER_CPE: Final = 30_000
# Every rank holds the topology, the timeline and a block of records for all the islands.
_BYTES_PER_ISLAND: Final = 1000
_BYTES_PER_ROUTE: Final = 500
# A row of the history, as it is written out and plotted.
_BYTES_PER_GENERATION: Final = 1500
# The same, for each further machine or placement that one evolution is priced for.
_BYTES_PER_VARIANT: Final = 500_000
_VARIANT_BYTES_PER_ISLAND: Final = 400
_VARIANT_BYTES_PER_ROUTE: Final = 100
_VARIANT_BYTES_PER_GENERATION: Final = 150


def estimate_bytes(settings: Settings, plan: Plan, options: HostOptions, ranks: Ranks) -> int:
    """The peak of this rank."""
    hosted = -(-settings.islands // ranks.size)
    gene_bytes, size = np.dtype(plan.gene_type).itemsize, settings.migration.size
    routes = max_routes(settings.migration.topology, settings.islands)
    migrants = size + min(routes.into_one * size, plan.max_immigrants)
    # Genes and fitness, of the population and the migrants; then the best point.
    island_bytes = (plan.cells + migrants) * (gene_bytes * settings.dim + 8) + 24 * settings.dim
    copies = 1
    if options.resume or ranks.size > 1:
        copies += 1  # On its way to or from a checkpoint.
    if plan.objective.is_foreign:
        copies += 1  # Kept in case the objective hangs.
    total = _LIBRARIES_BYTES + hosted * island_bytes * copies
    group_bytes, width = _group_bytes(plan), plan.placement.width
    if settings.engine == "packet" or options.trace:
        total += hosted * (width * group_bytes + 5 * island_bytes)
    else:
        total += (width - 1) * group_bytes  # The helpers of the island that is timed.
    # Each thread's trials, with their points, are at least an island's.
    total += (options.threads or 2) * 4 * island_bytes
    if options.save_population and ranks.is_root:
        total += settings.islands * island_bytes * min(2, ranks.size)
    total += settings.islands * _BYTES_PER_ISLAND + routes.in_all * _BYTES_PER_ROUTE
    return total + settings.generations * _BYTES_PER_GENERATION


def variant_bytes(settings: Settings, plan: Plan) -> int:
    """What a plan adds to another that evolves alike: its own clocks, prices and history."""
    routes = max_routes(settings.migration.topology, settings.islands)
    timed_island_bytes = plan.placement.width * _group_bytes(plan)
    return (
        _BYTES_PER_VARIANT
        + timed_island_bytes
        + settings.islands * plan.placement.width * _VARIANT_BYTES_PER_ISLAND
        + routes.in_all * _VARIANT_BYTES_PER_ROUTE
        + settings.generations * _VARIANT_BYTES_PER_GENERATION
    )


def _group_bytes(plan: Plan) -> int:
    cpes = plan.machine.mesh.size
    routine_bytes = _ROUTINE_BYTES_PER_GROUP + cpes * _ROUTINE_BYTES_PER_CPE
    cpe_bytes = sum(plan.ldm.sizes.values()) + BYTES_PER_SIMULATED_CPE
    return cpes * cpe_bytes + (routine_bytes if plan.uses_cpes else 0)


def check_fits(needed_bytes: int, free_bytes: int, settings: Settings) -> None:
    """Raises `InputError`, with the estimate, if the run needs more than is free."""
    if needed_bytes > free_bytes:
        engine = "the fast engine, " if settings.engine == "packet" else ""
        raise InputError(
            f"{counted(settings.islands, 'island')} at dim = {settings.dim} for "
            f"{counted(settings.generations, 'generation')} need about "
            f"{format_bytes(needed_bytes)} of memory in this process, and "
            f"{format_bytes(free_bytes)} is free. "
            f"Use {engine}a smaller run, or MPI ranks on more hosts."
        )
