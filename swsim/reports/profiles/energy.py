"""A report's section on energy and area."""

from swkit.inputs.units import counted, format_si
from swkit.output.blocks import ReportSection
from swkit.output.tables import Cell, Column, Table
from swsim.machine.area import added_wire_bit_mm, chip_mm2, cpe_mm2, cpes_per_chip
from swsim.machine.description import Machine
from swsim.machine.energy import STANDING, counted_terms, standing_terms
from swsim.records.energy import Energy, chip_seconds
from swsim.records.results import TimedResult


def energy_section(result: TimedResult) -> list[ReportSection]:
    """None for a result that an older release began."""
    if not (energy := result.energy):
        return []
    low, high = (format_si(end, "J") for end in energy.range)
    note = (
        f"The run takes {format_si(energy.joules, 'J')}, at {format_si(energy.watts, 'W')} on "
        f"{counted(energy.core_groups, 'core group')}. Of that, {energy.assumed_share:.0%} rests "
        f"on assumed prices. With the chip's standing power at either end of its range, it is "
        f"{low} to {high}. Every price includes the loss in the supplies, and those on the chip "
        "include energy.scale. No energy has been measured on a chip for this program."
    )
    phases: list[list[Cell]] = [
        [name, joules, 100 * joules / (energy.joules or 1)]
        for name, joules in [
            *energy.by_phase.items(),
            ("(standing)", energy.by_component[STANDING]),
        ]
    ]
    columns = [Column("phase"), Column("joules", ".3e"), Column("% of energy", ".1f")]
    blocks = _components(result, energy), Table("Energy by phase", columns, phases)
    return [ReportSection("Energy and area", [note, *blocks, _area(result.settings.machine)])]


def _components(result: TimedResult, energy: Energy) -> Table:
    machine = result.settings.machine
    seconds = chip_seconds(result.simulated_seconds, energy.core_groups, machine)
    terms = counted_terms(result.counters, machine)
    standing = standing_terms(seconds, machine).values()
    terms[STANDING] = next(iter(standing))._replace(
        joules_each=sum(term.joules_each for term in standing),
        is_assumed=any(term.is_assumed for term in standing),
    )
    rows: list[list[Cell]] = [
        [
            name,
            joules := energy.by_component.get(name, 0),
            100 * joules / (energy.joules or 1),
            f"{term.amount:{',.0f' if term.amount >= 100 else '.3g'}} {term.unit}",
            format_si(term.joules_each, "W" if name == STANDING else "J"),
            ("partly assumed" if name == STANDING else "assumed") if term.is_assumed else "derived",
        ]
        for name, term in terms.items()
        if term.amount
    ]
    rows += [[name, "not priced", None, "", "", ""] for name in energy.not_priced]
    columns = [Column("component"), Column("joules", ".3e"), Column("% of energy", ".1f")]
    return Table("Energy by component", [*columns, *map(Column, ("count", "price", "basis"))], rows)


def _area(machine: Machine) -> str:
    text = (
        f"One chip has an area of {chip_mm2(machine):,.1f} mm², of which each of its "
        f"{cpes_per_chip(machine):,} CPEs takes {cpe_mm2(machine):.2f}. Only the CPEs, their LDMs, "
        "vector lanes and buffers are priced. The clock, latencies and bandwidths are not."
    )
    if round(wire := added_wire_bit_mm(machine)):
        amount = f"{abs(wire):,.0f} bit-mm {'more' if wire > 0 else 'less'}"
        text += f" Its buses have {amount} wire than the SW26010's, which is also not priced."
    return text
