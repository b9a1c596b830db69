"""Where the cycles went: by phase and cause."""

from collections.abc import Mapping, Sequence
from typing import Final

from swkit.output.blocks import Bar, Bars, BarSegment, ReportSection
from swkit.output.tables import Cell, Column, Table
from swsim.records.ledger import CAUSE_MEANINGS, CAUSES, listed_causes
from swsim.records.results import Cycles
from swsim.reports.profiles.profile import Profile

Phases = Mapping[str, Mapping[str, float]]

_MAX_BARS: Final = 12


def cycles_section(profile: Profile) -> ReportSection:
    """The cycles by phase and cause: a note, a chart, a table and a glossary.

    A notebook's overview shows only the first two.
    """
    note = (
        "Every cycle of every core has one phase and one cause. These are the cycles of the "
        f"{profile.worker}, and shares are of the total."
    )
    phases = {
        name: row
        for name, row in profile.result.cycles.by_phase_and_cause.items()
        if any(row.values())
    }
    listed = listed_causes(profile.result.cycles.by_cause, profile.mpe)
    terms = [("cause", cause_label(cause), CAUSE_MEANINGS[cause]) for cause in listed] + [
        ("phase", phase, profile.phase_meanings[phase])
        for phase in phases
        if phase in profile.phase_meanings
    ]
    columns = [Column("kind"), Column("name"), Column("meaning", width=0.72)]
    blocks = (
        note,
        _chart(profile.result.cycles, phases),
        _table(profile, phases, listed),
        Table("Causes and phases", columns, terms),
    )
    return ReportSection("Cycles by phase and cause", blocks)


def cause_bar(label: str, causes: Mapping[str, float], total: int) -> Bar:
    """A bar with a segment for the cycles of each cause. Its full width is `total` cycles."""
    shares = {cause: causes.get(cause, 0) / max(total, 1) for cause in CAUSES}
    segments = [BarSegment(cause_label(cause), share, cause) for cause, share in shares.items()]
    return Bar(label, segments, f"{sum(shares.values()):.1%}")


def _chart(cycles: Cycles, phases: Phases) -> Bars:
    longest = sorted(phases, key=lambda phase: -sum(phases[phase].values()))[:_MAX_BARS]
    whole = "all phases"
    if len(phases) > _MAX_BARS:
        whole += f" (the {_MAX_BARS} longest follow)"
    rows = [(whole, cycles.by_cause), *((phase, phases[phase]) for phase in longest)]
    return Bars([cause_bar(label, causes, cycles.total) for label, causes in rows])


def _table(profile: Profile, phases: Phases, listed: Sequence[str]) -> Table:
    def row(label: str, causes: Mapping[str, float]) -> list[Cell]:
        total = sum(causes.values())
        return [label, *(causes[cause] for cause in listed), total, profile.percent(total)]

    rows = [row(phase, causes) for phase, causes in phases.items()]
    rows.append(row("all phases", profile.result.cycles.by_cause))
    if profile.cpes:
        rows.append(row("the mean MPE", profile.mpe))
    columns = [Column("phase"), *(Column(cause_label(name), ",.0f") for name in (*listed, "all"))]
    return Table(f"Cycles of the {profile.worker}", [*columns, Column("%", ".1f")], rows)


def cause_label(cause: str) -> str:
    """A cause as a report prints it: "DMA wait" for `dma_wait`."""
    return cause.replace("_", " ").replace("dma", "DMA")
