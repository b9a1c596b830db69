"""The plan of Algorithm 1: what its offload takes of the LDM, and the settings that it refuses."""

import math
from dataclasses import replace
from typing import Final

import numpy as np

from hpga.algorithms.ldm import FLOAT_BYTES, NO_LDM, LdmPlan, padding, plan_ldm
from hpga.algorithms.plan import BinaryPlan
from hpga.evolution.wire import Wire
from hpga.problems.objective import Objective
from hpga.settings.algorithms import ALGORITHMS
from hpga.settings.model import Offload, Settings
from swkit.inputs.units import format_bytes
from swsim import InputError
from swsim.internal import Layout, TilePlan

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
        self.is_timing_a_program = objective.cost.cycles_per_value is not None
        offloads = ALGORITHMS[settings.algorithm].offloads
        self.uses_cpes = offloads and not self.is_timing_a_program
        if offloads:
            _check_offload(settings, objective)
        self.ldm = _plan_offload_ldm(settings, objective, self.wire) if self.uses_cpes else NO_LDM
        if (needed_bytes := 2 * self.cells * self.record_bytes) > self.machine.memory.bytes:
            raise InputError(
                f"{self.cells:,} parents and children need {format_bytes(needed_bytes)}, and a "
                f"core group has {format_bytes(self.machine.memory.bytes)}. Use more islands."
            )


def _check_offload(settings: Settings, objective: Objective) -> None:
    offload = settings.offload
    if objective.cost.cycles_per_value is not None and offload != Offload():
        raise InputError(
            f"one evaluation of {objective.name} is a program that takes its island's whole core "
            "group. Leave out the offload settings."
        )
    if offload.core_groups > settings.individuals:
        raise InputError(
            f"offload.core_groups = {offload.core_groups:,}: an island has only "
            f"{settings.individuals:,} individuals to share out"
        )
    if offload.cpes_per_item > 1 and (obstacle := _obstacle_to_teams(settings, objective)):
        raise InputError(f"offload.cpes_per_item = {offload.cpes_per_item:,}: {obstacle}")


def _plan_offload_ldm(settings: Settings, objective: Objective, wire: Wire) -> LdmPlan:
    """The objective is placed beside two individuals. Larger tasks get the room that is left."""
    machine, offload, padded = settings.machine, settings.offload, padding(settings.machine)
    team = offload.cpes_per_item
    shape = (wire.record_bytes,) if team == 1 else (wire.genes, wire.bits_per_gene)
    items = Layout(shape, np.dtype(np.uint8), machine)
    values = Layout((), np.dtype(np.float64), machine)
    part_bytes = max(items.part(place, team).window_bytes for place in range(team))
    value_buffers = 3 if team > 1 else 2  # one more for a teammate's
    own_sizes = {
        _BUFFERS: 2 * padded(part_bytes) + value_buffers * padded(FLOAT_BYTES),
        "point": padded(objective.dim * FLOAT_BYTES),
    }
    least = plan_ldm(machine, objective, own_sizes)
    job = TilePlan(machine, items, values, [], offload.items_per_task, team, reserved_bytes(least))
    largest_share = math.ceil(settings.individuals / offload.core_groups)
    return replace(least, sizes=least.sizes | {_BUFFERS: job.buffer_bytes(largest_share)})


def reserved_bytes(ldm: LdmPlan) -> int:
    """The LDM that an offload needs apart from the buffers through which individuals stream."""
    return sum(ldm.sizes.values()) - ldm.sizes[_BUFFERS]


def _obstacle_to_teams(settings: Settings, objective: Objective) -> str | None:
    team, cpes = settings.offload.cpes_per_item, settings.machine.mesh.size
    if team > cpes:
        return f"a core group has only {cpes:,} CPEs"
    if team > objective.dim:
        return f"each CPE of a team needs a gene, and there are {objective.dim:,}"
    if objective.cost.matrix_products:
        return (
            f"{objective.name} multiplies the whole point by a matrix, so it cannot be divided "
            "by variables. Choose a problem that is not rotated."
        )
    if settings.wire == "packed":
        return "packed genes share bytes, so DMA cannot divide them. Set wire=byte-per-bit."
    return None
