"""What Algorithm 1's work costs the MPE, from running its routines on a stand-in population.

A cache makes an MPE's time depend on where its data lies, and so on the parents that are chosen. So
the routines run once, for a second generation of stand-ins, and every generation is charged that.
"""

import math
from typing import Final

import numpy as np

from hpga.algorithms.cell import routines_of, write_loaded_part
from hpga.algorithms.generational.plan import GenerationalPlan
from hpga.algorithms.ldm import (
    FLOAT_BYTES,
    Buffer,
    Needs,
    block_bytes,
    loaded_buffers,
    scratch_buffers,
)
from hpga.evolution.streams import EMIGRATE, MAKE_ROOM
from swsim.internal import Measured, Rehearsal, TimingCache, aligned

# The parents then fill the L2 twice, so a larger population misses no more often.
_CACHES_OF_STAND_INS: Final = 2
_MAX_STAND_INS: Final = 4096
_UNIT_BYTES: Final = 64
# With a rate, the stand-ins' time would depend on it, though a real generation's hardly does.
_RATES: Final = {"crossover_rate": 1.0, "mutation_rate": 0.5, "log_of_no_mutation": math.log(0.5)}


def mpe_work(plan: GenerationalPlan) -> dict[str, Measured]:
    """By what is done: to the whole population, but for "flip" and "copy"."""
    cache = TimingCache(plan.machine)

    def rehearse() -> dict[str, Measured]:
        settings = plan.settings.model_copy(update={"machine": cache.machine})
        return _rehearse(GenerationalPlan(settings, plan.objective))

    return cache.once((plan.cost_key, mpe_work), rehearse)


def _rehearse(plan: GenerationalPlan) -> dict[str, Measured]:
    machine, evaluation, routines = plan.machine, plan.evaluation, routines_of(plan, "mpe")
    slot_bytes, cache_bytes = aligned(plan.record_bytes, _UNIT_BYTES), machine.mpe.l2_bytes
    enough = max(2, math.ceil(_CACHES_OF_STAND_INS * cache_bytes / slot_bytes))
    size = min(plan.cells, enough, _MAX_STAND_INS)
    buffers = [
        *loaded_buffers(machine, Needs(evaluation), streamed=()),
        *scratch_buffers(evaluation, machine.mpe),
        Buffer("own", "", slot_bytes),
        Buffer("wheel", "", block_bytes(size, machine.mpe)),
        Buffer("others", "", size * slot_bytes),
        Buffer("child", "", size * slot_bytes),
    ]
    places, end = {}, 0
    for name, _, size_bytes in buffers:
        places[name], end = slice(end, end + size_bytes), end + aligned(size_bytes, _UNIT_BYTES)
    mpe = Rehearsal(machine, routines, end)
    address, memory = mpe.allocate(end)
    cell = write_loaded_part(memory, plan, evaluation, places, address, streamed={})
    cell.population, cell.slot_words = size, slot_bytes // 8
    for name, rate in _RATES.items():
        setattr(cell, name, rate)
    cell.lower_bound = cell.lower_bound if math.isnan(cell.lower_bound) else 0.0

    def whole(routine: str, *arguments: int) -> Measured:
        measured = mpe.measure(getattr(routines, routine), [address, *arguments])
        return measured.times(plan.cells / size)

    work = {"initialise": whole("draw_population")}
    for cell.generation in (1, 2):
        work["breed"], work["mutate"] = whole("breed_population"), whole("begin_mutations")
        cell.next_unit = 0
        work["flip"] = mpe.measure(routines.flip_next, [address, cell.child])
        if plan.code and not plan.uses_cpes:
            steps = cell.child, slot_bytes, cell.wheel, FLOAT_BYTES
            work["evaluate"] = whole("evaluate_records", size, *steps)
        elif not plan.uses_cpes:
            work["evaluate"] = whole("decode_population")
        if (data := places.get("table 1")) and not (plan.code or plan.uses_cpes):
            words = (data.stop - data.start) // 8
            reading = mpe.measure(routines.read_through, [address + data.start, words])
            work["read"] = reading.times(plan.cells)
        memory[places["wheel"]].view(np.float64)[:size] = 1.0
        work["rank"] = whole("rank_population")
        cell.others, cell.child = cell.child, cell.others
    cell.child = cell.others
    work["emigrant"] = whole("find_migrant", EMIGRATE)
    work["replaced"] = whole("find_migrant", MAKE_ROOM)
    work["copy"] = mpe.measure(routines.copy, [cell.own, cell.child, cell.record_words])
    return work
