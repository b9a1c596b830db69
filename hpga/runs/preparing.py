"""The checks of settings against each other and the host. Only a C objective loads Numba."""

import math
from typing import Final

from hpga.algorithms.catalog import make_plan
from hpga.algorithms.plan import Plan
from hpga.algorithms.stated import stated_work
from hpga.runs.footprint import check_fits, estimate_bytes
from hpga.settings.algorithms import ALGORITHMS
from hpga.settings.model import HostOptions, Offload, Settings
from swkit.host.ranks import Ranks
from swkit.host.resources import memory_share_bytes
from swsim import InputError
from swsim.internal import MAX_CYCLES, TRACE, TraceRequest, trace_request

# Some minutes on the packet simulator, at D = 100.
_MAX_TRACED_ISLAND_GENERATIONS: Final = 1024


def prepare(settings: Settings, options: HostOptions, ranks: Ranks) -> Plan:
    """All ranks call this, and all refuse the run if any does."""
    free_bytes = memory_share_bytes(ranks)
    with ranks.sharing_errors():
        plan = make_plan(settings)
        check_fits(estimate_bytes(settings, plan, options, ranks), free_bytes, settings)
        _check_placement(settings)
        _check_cycles(plan)
        _check_start(plan)
    return plan


def _check_placement(settings: Settings) -> None:
    machine, core_groups = settings.machine, settings.placement.core_groups
    topology = settings.migration.topology
    last = 0 if isinstance(topology, str) else max(map(max, topology), default=0)
    if last >= settings.islands:
        raise InputError(
            f"migration.topology names island {last}, and they are 0 to {settings.islands - 1}"
        )
    width = settings.offload.core_groups
    if settings.offload != Offload() and not ALGORITHMS[settings.algorithm].offloads:
        raise InputError(
            f"the algorithm {settings.algorithm} offloads nothing. Leave out the offload settings, "
            "or use --algorithm master-slave."
        )
    if core_groups % width:
        raise InputError(
            f"core_groups = {core_groups:,}: should be a multiple of "
            f"offload.core_groups = {width:,}"
        )
    if core_groups > settings.islands * width:
        raise InputError(
            f"core_groups = {core_groups:,}: {settings.islands:,} islands cannot use that many"
        )
    if core_groups > machine.core_groups:
        each = f" (offload.core_groups = {width:,} for an island)" if width > 1 else ""
        raise InputError(
            f"the run needs {core_groups:,} core groups{each}, and {machine.name} has "
            f"{machine.core_groups:,}. Raise machine.network.supernodes, or let islands take "
            "turns by setting core_groups."
        )


def _check_start(plan: Plan) -> None:
    settings, objective = plan.settings, plan.objective
    first = settings.islands * plan.cells + (settings.x0 is not None)
    if settings.max_evaluations and settings.max_evaluations < first:
        raise InputError(
            f"max_evaluations = {settings.max_evaluations:,}: the random generation alone takes "
            f"{first:,}. Use fewer islands."
        )
    if settings.x0 is not None and len(settings.x0) != objective.dim:
        raise InputError(f"x0 has {len(settings.x0):,} numbers, and dim is {objective.dim:,}")
    for j, (low, x, high) in enumerate(
        zip(objective.lower, settings.x0 or (), objective.upper, strict=False)
    ):
        if not low <= x <= high:
            raise InputError(f"x0[{j}] = {x:g} is outside its bounds, {low:g}:{high:g}")


def _check_cycles(plan: Plan) -> None:
    """The ledgers add up each core's cycles over all islands, in 64 bits."""
    settings, cycles = plan.settings, stated_work(plan).cost.cycles
    turns = math.ceil(plan.cells / plan.machine.mesh.size) if plan.uses_cpes else plan.cells
    if (total := cycles * turns * settings.islands * (settings.generations + 1)) > MAX_CYCLES:
        raise InputError(
            f"at {cycles:.3g} cycles an evaluation, the islands would take {total:.3g} cycles "
            f"between them, and the limit is {MAX_CYCLES:.0e}. Use a lower cost or a smaller run."
        )


def prepare_trace(settings: Settings, options: HostOptions, ranks: Ranks) -> TraceRequest | None:
    """What to trace, if anything. Raises `InputError` for a run that cannot be traced."""
    trace = options.out / TRACE if options.trace is True and options.out else options.trace
    filters = options.trace_cores, options.trace_window, options.trace_limit
    sizes = settings.placement.core_groups, settings.machine.mesh.size
    # One island in full, and the migrations between them all.
    default_cores = f"0-{settings.placement.width - 1}:all,all:mpe"
    request = trace_request(trace, *filters, *sizes, default_cores)
    if request is None:
        return None
    if ranks.size > 1:
        raise InputError("--trace needs a single process: run it without mpiexec or srun")
    if options.resume:
        raise InputError("--trace follows a run from its start, so it cannot go with --resume")
    work = settings.islands * max(1, settings.generations)
    if work > _MAX_TRACED_ISLAND_GENERATIONS:
        raise InputError(
            f"--trace simulates every packet, so islands times generations may be at most "
            f"{_MAX_TRACED_ISLAND_GENERATIONS:,}, and here it is {work:,}. Generations are much "
            "alike: try --islands 4 --generations 2"
        )
    return request
