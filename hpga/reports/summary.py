"""A result in the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from hpga.problems.catalog import find_problem, list_problems
from hpga.runs.result import Result
from hpga.settings.model import Settings
from swsim.reports.terminal import (
    critical_path_tables,
    cycle_tables,
    facts_table,
    plain_table,
    time_facts,
)
from swsim.support.units import counted, format_seconds


def headline(settings: Settings) -> str:
    title = find_problem(settings.problem, settings.dim).title
    return (
        f"{settings.problem} ({title}) at D = {settings.dim}: "
        f"{counted(settings.islands, 'island')} of {settings.machine.mesh.size}"
    )


def summary(result: Result) -> RenderableType:
    settings, best, counts, host = result.settings, result.best, result.counts, result.host
    error = "" if best.error is None else f"  (error {best.error:,.6g})"
    used_bytes = sum(result.ldm_bytes.values())
    matrices = ""
    if "matrix tiles" in result.ldm_bytes:
        matrices = f"; {'some ' * ('resident matrices' in result.ldm_bytes)}matrices stream by DMA"
    elif "resident matrices" in result.ldm_bytes:
        matrices = "; matrices are resident"
    moved = f"{counted(counts.exchange_packets, 'packet')}, {counted(counts.migrants, 'migrant')}"
    engine = "packet" if result.critical_path else settings.engine
    facts = {
        "Best value": f"{best.value:,.10g}{error}",
        **time_facts(result.cycles, result.simulated_seconds),
        "Work": f"{counted(counts.evaluations, 'evaluation')}, {moved}",
        "LDM": f"{used_bytes:,} of {settings.machine.cpe.ldm_bytes:,} bytes{matrices}",
        "Host": (
            f"{format_seconds(host.seconds)} on the {engine} engine, "
            f"{counted(host.ranks, 'rank')} of {counted(host.threads, 'thread')}"
        ),
    }
    generations = counted(settings.generations, "generation")
    if result.stopped:
        generations = f"stopped by {result.stopped} after {result.generations:,} of {generations}"
    if settings.placement.is_shared:
        facts["Core groups"] = f"{settings.core_groups:,}, on which the islands take turns"
    return Group(
        Text(f"{headline(settings)}, {generations}", style="bold"),
        Text(f"machine {settings.machine.name}, preset {settings.preset}, seed {settings.seed}"),
        "",
        facts_table(facts),
        "",
        cycle_tables(result.cycles, phases_of="last island", causes_of="mean CPE"),
        *critical_path_tables(result.critical_path),
    )


def problems_table() -> RenderableType:
    table = plain_table("problem", "name", "kind", "optimum", "matrices", numbers=(3, 4))
    for each in list_problems():
        table.add_row(each.name, each.title, each.category, f"{each.optimum:g}", str(each.matrices))
    return table
