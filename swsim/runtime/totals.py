"""From a finished simulation's ledgers and counters to the parts of a result."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from swsim.hardware.core import Core
from swsim.hardware.network_load import network_tallies
from swsim.machine.area import chip_mm2
from swsim.machine.recording import plain
from swsim.records.counters import COUNTERS, PACKET_COUNTERS
from swsim.records.energy import energy_of
from swsim.records.ledger import CAUSES, COMPUTE, Ledger, computing_cycles
from swsim.records.resources import limit_of, utilisation_of
from swsim.records.results import CoreLedger, Cycles, LdmPeak, LdmRegion
from swsim.runtime.holdups import Integers, busiest, group_tallies, kernel_cycles
from swsim.runtime.simulation import Simulation


def cycles_of(simulation: Simulation[Any]) -> Cycles:
    """The total, and how the mean CPE spent it; the mean MPE, if nothing was spawned."""
    (total, assumed_cycles, declared_cycles), cores = simulation.elapsed, simulation.cores
    workers = [core for core in cores if core.id.cpe is not None] or cores
    summed = Ledger()
    for core in workers:
        for phase, counts in core.ledger.items():
            if any(counts):
                summed[phase] = [sum(pair) for pair in zip(summed[phase], counts, strict=True)]

    def mean(counts: Sequence[int]) -> dict[str, float]:
        return {cause: count / len(workers) for cause, count in zip(CAUSES, counts, strict=True)}

    return Cycles(
        total=total,
        by_phase={phase: cycles / len(workers) for phase, cycles in summed.by_phase().items()},
        by_cause=mean(summed.by_cause() or [0] * len(CAUSES)),
        by_phase_and_cause={phase: mean(counts) for phase, counts in summed.items()},
        busiest_compute=max(computing_cycles(_by_cause(core)) for core in workers),
        assumed_share=assumed_cycles / max(total, 1),
        declared_share=declared_cycles / max(total, 1),
        in_kernels=kernel_cycles(_ledgers(workers)) if workers is not cores else 0,
    )


def limits_of(simulation: Simulation[Any], cycles: Cycles) -> dict[str, Any]:
    """A result's `utilisation` and `limit`, each from the core group in which it is largest."""
    total, in_kernels = cycles.total, cycles.in_kernels or 0
    tallies = busiest(
        group_tallies(group, _ledgers(group.cpes), np.array([cpe.counters for cpe in group.cpes]))
        for group in simulation.groups.values()
        if group.has("cpes")
    )
    waits = (_by_cause(group.mpe)["network"] for group in simulation.groups.values())
    most_cycles = min(max(waits), total - in_kernels)
    tallies |= network_tallies(simulation.network.load, plain(simulation.machine), most_cycles)
    return {
        "utilisation": utilisation_of(tallies, total),
        "limit": limit_of(tallies, total, in_kernels),
    }


def counts_of(simulation: Simulation[Any], instructions: Mapping[str, Integers]) -> dict[str, Any]:
    """A result's `counters`, `energy` and `area_mm2`. `instructions` are more counts, by phase."""
    rows = defaultdict[str, list[Sequence[int]]](list)
    for core in simulation.cores:
        for phase, counts in core.counters_by_phase().items():
            rows[phase].append(counts)
    for phase, more in instructions.items():
        rows[phase].append(more.tolist())
    by_phase = {
        phase: dict(zip(COUNTERS, map(sum, zip(*each, strict=True)), strict=True))
        for phase, each in rows.items()
    }
    machine = plain(simulation.machine)
    seconds = simulation.clock.now / machine.clock_hz
    return {
        "counters": {name: sum(each[name] for each in by_phase.values()) for name in COUNTERS},
        "energy": energy_of(by_phase, seconds, len(simulation.groups), machine),
        "area_mm2": chip_mm2(machine),
    }


def shared_by_computing(simulation: Simulation[Any], counts: Integers) -> dict[str, Integers]:
    """Counts that no phase is known for, shared out as the CPEs' cycles of `compute` are."""
    cycles = Counter[str]()
    for core in simulation.cores:
        if core.id.cpe is not None:
            cycles.update({phase: each[COMPUTE] for phase, each in core.ledger.items()})
    total, ends = cycles.total() or 1, accumulate(cycles.values(), initial=0)
    reached = (np.array([count * end // total for count in counts.tolist()]) for end in ends)
    return {phase: b - a for phase, (a, b) in zip(cycles, pairwise(reached), strict=True)}


def core_ledgers(simulation: Simulation[Any]) -> list[CoreLedger]:
    """By core group: the MPE, and then the CPEs."""
    ledgers = []
    for _, group in sorted(simulation.groups.items()):
        ledgers.append(_core_ledger(group.mpe, None, {}))
        for ldm in group.ldms if group.has("cpes") else ():
            sent = {bus: ldm.core.counters[counter] for bus, counter in PACKET_COUNTERS.items()}
            ledgers.append(_core_ledger(ldm.core, ldm.peak_bytes, sent))
    return ledgers


def ldm_peak(simulation: Simulation[Any]) -> LdmPeak | None:
    """The first of the fullest LDMs. None if nothing was spawned."""
    groups = (group for _, group in sorted(simulation.groups.items()) if group.has("cpes"))
    ldms = (ldm for group in groups for ldm in group.ldms)
    if (fullest := max(ldms, key=lambda ldm: ldm.peak_bytes, default=None)) is None:
        return None
    regions = [
        LdmRegion(
            offset=start,
            bytes=end - start,
            arrays=arrays,
            file=site.short_file,
            line=site.line,
            text=site.text,
        )
        for start, end, arrays, site in fullest.regions_at_peak()
        if site
    ]
    return LdmPeak(**fullest.core.id._asdict(), regions=regions)


def _ledgers(cores: Sequence[Core]) -> Integers:
    return np.array([core.ledger.by_cause() or [0] * len(CAUSES) for core in cores], np.int64)


def _by_cause(core: Core) -> dict[str, int]:
    return dict(zip(CAUSES, core.ledger.by_cause(), strict=True))


def _core_ledger(core: Core, peak_bytes: int | None, packets_sent: dict[str, int]) -> CoreLedger:
    return CoreLedger(
        **core.id._asdict(),
        ledger=_by_cause(core),
        by_phase=core.ledger.by_phase(),
        ldm_peak_bytes=peak_bytes,
        packets_sent=packets_sent,
    )
