"""A program's result in the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from swkit.inputs.units import counted
from swkit.output.terminal import facts_table
from swsim.records.results import Result
from swsim.reports.terminal import critical_path_tables, cycle_tables, time_facts


def summary(result: Result) -> RenderableType:
    settings = result.settings
    facts = time_facts(result.cycles, result.simulated_seconds)
    peaks = [core.ldm_peak_bytes for core in result.cores if core.ldm_peak_bytes is not None]
    if peaks:
        facts["LDM"] = f"{max(peaks):,} of {settings.machine.cpe.ldm_bytes:,} bytes at the peak"
    groups = counted(len({core.core_group for core in result.cores}), "core group")
    whose = "mean CPE" if peaks else "mean MPE"
    return Group(
        Text(f"{settings.program} on {groups} of {settings.machine.name}", style="bold"),
        "",
        facts_table(facts),
        "",
        cycle_tables(result.cycles, phases_of=whose, causes_of=whose),
        *critical_path_tables(result.critical_path),
    )
