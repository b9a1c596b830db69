"""From a profile to its report: the summary, then each section in turn."""

from collections.abc import Mapping

from swkit.output.blocks import ReportSection
from swkit.output.tables import Column, Table
from swsim.records.bottleneck import bottleneck
from swsim.records.counters import COUNTERS
from swsim.reports.profiles.critical_path import critical_path_section
from swsim.reports.profiles.cycles import cycles_section
from swsim.reports.profiles.document import Report
from swsim.reports.profiles.energy import energy_section
from swsim.reports.profiles.hardware import ldm_section, mesh_section, resources_section
from swsim.reports.profiles.profile import Profile
from swsim.reports.profiles.settings import assumed_section, machine_section, settings_section


def build_report(profile: Profile, *own_sections: ReportSection) -> Report:
    """The report of a run. `own_sections` follow those on the hardware."""
    result = profile.result
    sections = [
        _summary(profile),
        cycles_section(profile),
        *profile.code_sections,
        *([critical_path_section(result.critical_path)] if result.critical_path else []),
        *([resources_section(result)] if result.utilisation else []),
        mesh_section(profile),
        *([_counters(result.counters)] if result.counters else []),
        *([ldm_section(profile)] if profile.cpes else []),
        *energy_section(result),
        *own_sections,
        assumed_section(profile),
        settings_section(profile),
        machine_section(result.settings.machine),
    ]
    findings = [profile.headline, bottleneck(result), *profile.findings]
    return Report(profile.title, findings, profile.command.text, profile.machine_file, sections)


def _summary(profile: Profile) -> ReportSection:
    cycles, machine = profile.result.cycles, profile.result.settings.machine
    seconds = float(f"{cycles.total / machine.clock_hz:.6g}")
    rows = [
        ("total", cycles.total, "cycles", "From the start until the last core finishes."),
        (
            "simulated time",
            seconds,
            "s",
            f"The total at a clock of {machine.clock_hz / 1e9:g} GHz.",
        ),
        *profile.summary_rows,
    ]
    meaning = "Of the chain of events that set the total, the cycles priced by assumed parameters."
    rows.append(("assumed share", round(100 * cycles.assumed_share, 1), "%", meaning))
    if cycles.declared_share is not None:
        meaning = "Of that chain, the cycles from counts or cycles that the program states."
        rows.append(("declared share", round(100 * cycles.declared_share, 1), "%", meaning))
    if profile.cpes:
        meaning = f"The most in use on one CPE, of its {machine.cpe.ldm_bytes:,}."
        rows.append(("LDM peak", profile.ldm_peak_bytes, "bytes", meaning))
    meaning = "Of the timing model. Another version may give other cycles for the same run."
    rows.append(("model", profile.result.model_version, "version", meaning))
    columns = [Column("metric"), Column("value", ",.12g"), Column("unit")]
    return ReportSection(
        "Summary", [Table("Totals", [*columns, Column("meaning", width=0.52)], rows)]
    )


def _counters(counters: Mapping[str, int]) -> ReportSection:
    rows = [(name, count, COUNTERS.get(name, "")) for name, count in counters.items()]
    columns = [Column("counter"), Column("count", ",d"), Column("meaning", width=0.52)]
    return ReportSection("Counters", [Table("What happened, on all cores", columns, rows)])
