"""From a finished simulation's counters to the parts of a result."""

from collections.abc import Sequence

from swsim.hardware.core import Core
from swsim.records.ledger import BUSES, CAUSES, COMPUTE, Ledger
from swsim.records.results import CoreLedger, Cycles, LdmPeak, LdmRegion
from swsim.runtime.simulation import Simulation


def cycles_of(simulation: Simulation) -> Cycles:
    total, cores = simulation.clock.now, simulation.cores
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
        busiest_compute=max(core.ledger.by_cause()[COMPUTE] for core in workers),
        assumed_share=simulation.assumed_cycles / max(total, 1),
    )


def core_ledgers(simulation: Simulation) -> list[CoreLedger]:
    ledgers = []
    for _, group in sorted(simulation.groups.items()):
        ledgers.append(_core_ledger(group.mpe_core, None, {}))
        if group.has_mesh:
            mesh = group.mesh
            for core, ldm, *sent in zip(
                mesh.cores, mesh.ldms, *mesh.buses.packets_sent(), strict=True
            ):
                by_bus = dict(zip(BUSES, sent, strict=True))
                ledgers.append(_core_ledger(core, ldm.peak_bytes, by_bus))
    return ledgers


def ldm_peak(simulation: Simulation) -> LdmPeak | None:
    ldms = {
        (number, cpe): ldm
        for number, group in sorted(simulation.groups.items())
        if group.has_mesh
        for cpe, ldm in enumerate(group.mesh.ldms)
    }
    if not ldms:
        return None
    core_group, cpe = max(ldms, key=lambda core: ldms[core].peak_bytes)
    regions = [
        LdmRegion(
            offset=start,
            bytes=end - start,
            arrays=arrays,
            file=site.short_file,
            line=site.line,
            text=site.text,
        )
        for start, end, arrays, site in ldms[core_group, cpe].regions_at_peak()
        if site
    ]
    return LdmPeak(core_group=core_group, cpe=cpe, regions=regions)


def _core_ledger(core: Core, peak_bytes: int | None, packets_sent: dict[str, int]) -> CoreLedger:
    return CoreLedger(
        core_group=core.id.core_group,
        cpe=core.id.cpe,
        ledger=dict(zip(CAUSES, core.ledger.by_cause(), strict=True)),
        by_phase=core.ledger.by_phase(),
        ldm_peak_bytes=peak_bytes,
        packets_sent=packets_sent,
    )
