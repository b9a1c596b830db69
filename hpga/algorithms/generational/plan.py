"""The plan of Algorithm 1: what its offload takes of the LDM, and the settings that it refuses."""

import math
from dataclasses import replace
from typing import Final

import numpy as np

from hpga.algorithms.ldm import FLOAT_BYTES, NO_LDM, LdmPlan, Needs, padding, plan_ldm
from hpga.algorithms.plan import GRID_ROW, BinaryPlan
from hpga.problems.objective import Objective
from hpga.settings.algorithms import ALGORITHMS
from hpga.settings.model import Offload, Settings
from swkit.inputs.units import format_bytes
from swsim import InputError
from swsim.internal import Layout, TilePlan, aligned

FLIPS: Final = "flips"
TIMED_CYCLES: Final = "timed_cycles"
"""What the evaluations took, where the objective is itself a program's time."""
_BUFFERS: Final = "individuals and values"


class GenerationalPlan(BinaryPlan):
    """Settles who evaluates: the MPE, the CPEs, or a program that takes the whole core group.

    Raises InputError if the population outgrows main memory, or cannot be offloaded as asked.
    """

    facts = FLIPS, TIMED_CYCLES

    def __init__(self, settings: Settings, objective: Objective) -> None:
        super().__init__(settings, objective)
        self.best_bytes = (1 + objective.dim) * FLOAT_BYTES  # No LDM holds it, so none pads it.
        self.is_timing_a_program = objective.stated.cycles_per_value is not None
        offloads = ALGORITHMS[settings.algorithm].offloads
        self.uses_cpes = offloads and not self.is_timing_a_program
        if offloads:
            _check_offload(self)
        self.ldm = _plan_offload_ldm(self) if self.uses_cpes else NO_LDM
        if (needed_bytes := 2 * self.cells * self.record_bytes) > self.machine.memory.bytes:
            raise InputError(
                f"{self.cells:,} parents and children need {format_bytes(needed_bytes)}, and a "
                f"core group has {format_bytes(self.machine.memory.bytes)}. Use more islands."
            )

    @property
    def evaluations_in_step(self) -> tuple[int, int]:
        """Teams of CPEs meet at the join, or after each evaluation if a table streams."""
        if not self.uses_cpes:
            return 1, self.cells
        offload = self.settings.offload
        teams = self.machine.mesh.size // offload.cpes_per_item * offload.core_groups
        busy = min(teams, math.ceil(self.cells / (offload.items_per_task or 1)))
        return busy, 1 if self.ldm.tile_rows else math.ceil(self.cells / busy)


def _check_offload(plan: GenerationalPlan) -> None:
    settings, objective, offload = plan.settings, plan.objective, plan.settings.offload
    if objective.stated.cycles_per_value is not None and offload != Offload():
        raise InputError(
            f"one evaluation of {objective.name} is a program that takes its island's whole core "
            "group. Leave out the offload settings."
        )
    if offload.core_groups > settings.individuals:
        raise InputError(
            f"offload.core_groups = {offload.core_groups:,}: an island has only "
            f"{settings.individuals:,} individuals to share out"
        )
    if offload.cpes_per_item > 1 and (obstacle := _obstacle_to_teams(plan)):
        raise InputError(f"offload.cpes_per_item = {offload.cpes_per_item:,}: {obstacle}")


def _plan_offload_ldm(plan: GenerationalPlan) -> LdmPlan:
    """The objective is placed beside two individuals, or one. Larger tasks get what is left."""
    settings, machine, wire = plan.settings, plan.machine, plan.wire
    offload, team = settings.offload, settings.offload.cpes_per_item
    shape = (wire.record_bytes,) if team == 1 else (wire.genes, wire.bits_per_gene)
    items = Layout(shape, np.dtype(np.uint8), machine)
    values = Layout((), np.dtype(np.float64), machine)
    part_bytes = max(items.part(place, team).window_bytes for place in range(team))
    evaluation, padded = plan.evaluation, padding(machine)
    if team > 1:  # A member decodes only its own part.
        genes, grid = math.ceil(wire.genes / team), evaluation.grid
        grid = grid and replace(grid, rows=math.ceil(genes / GRID_ROW))
        packed_bytes = math.ceil(genes * wire.bits_per_gene / 8)
        evaluation = replace(evaluation, dim=genes, packed_bytes=packed_bytes, grid=grid)

    def beside(individuals: int) -> LdmPlan:
        value_buffers = individuals + 1 if team > 1 else individuals  # one more for a teammate's
        unit_bytes = machine.cpe.vector_bytes
        sizes = [padded(part_bytes)] * individuals + [padded(FLOAT_BYTES)] * value_buffers
        outside = {_BUFFERS: sum(aligned(size, unit_bytes) for size in sizes)}
        return plan_ldm(machine, plan.objective, Needs(evaluation, outside=outside))

    try:
        least = beside(2)
    except InputError:
        least = beside(1)
    job = TilePlan(machine, items, values, [], offload.items_per_task, team, reserved_bytes(least))
    largest_share = math.ceil(settings.individuals / offload.core_groups)
    return replace(least, sizes=least.sizes | {_BUFFERS: job.buffer_bytes(largest_share)})


def reserved_bytes(ldm: LdmPlan) -> int:
    """The LDM that an offload needs apart from the buffers through which individuals stream."""
    return sum(ldm.sizes.values()) - ldm.sizes[_BUFFERS]


def _obstacle_to_teams(plan: GenerationalPlan) -> str | None:
    settings, objective = plan.settings, plan.objective
    team, cpes = settings.offload.cpes_per_item, settings.machine.mesh.size
    if team > cpes:
        return f"a core group has only {cpes:,} CPEs"
    if team > objective.dim:
        return f"each CPE of a team needs a gene, and there are {objective.dim:,}"
    if any(table.purpose == "matrices" for table in plan.evaluation.tables):
        return (
            f"{objective.name} multiplies the whole point by a matrix, so it cannot be divided "
            "by variables. Choose a problem that is not rotated."
        )
    if settings.wire == "packed":
        return "packed genes share bytes, so DMA cannot divide them. Set wire=byte-per-bit."
    return None
