"""A result in the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from hpga.problems.catalog import list_problems
from hpga.reports.evaluation_cost import data_place, evaluation_cost
from hpga.reports.routines import routine_tables
from hpga.runs.result import Result
from swkit.inputs.units import counted, format_seconds
from swkit.output.terminal import plain_table
from swsim.internal import result_summary

_MAX_COORDINATES_SHOWN = 4


def uses_cpes(result: Result) -> bool:
    """Whether the run put anything on the CPEs. If not, all its work was the MPEs'."""
    return any(result.ldm_bytes.values())


def best_point(result: Result) -> str:
    """The coordinates of the best point as text. It is empty if they are too many to read."""
    is_short = result.settings.dim <= _MAX_COORDINATES_SHOWN
    return ", ".join(f"{each:.7g}" for each in result.best.x) if is_short else ""


def model_changes(result: Result) -> str:
    """Which timing model gave which generations. Empty if one gave them all."""
    if not result.model_changes:
        return ""
    later = (
        f"version {change.to_version} from generation {change.generation:,}"
        for change in result.model_changes
    )
    return f"version {result.model_changes[0].from_version} at first, then {', '.join(later)}"


def headline(result: Result) -> str:
    """The problem, its dimension and the islands, in one line."""
    settings, title = result.settings, result.problem.title
    name = title if settings.problem.endswith(title) else f"{settings.problem} ({title})"
    return (
        f"{name} at D = {settings.dim}: "
        f"{counted(settings.islands, 'island')} of {settings.individuals:,}"
    )


def summary(result: Result) -> RenderableType:
    """What `hpga run` prints."""
    settings, best, counts, host = result.settings, result.best, result.counts, result.host
    error = "" if best.error is None else f"  (error {best.error:,.6g})"
    used_bytes = sum(result.ldm_bytes.values())
    tables = ""
    if "matrix tiles" in result.ldm_bytes:
        which = "some matrices" if "resident matrices" in result.ldm_bytes else "matrices"
        tables = f"; {which} stream by DMA"
    elif "resident matrices" in result.ldm_bytes:
        tables = "; matrices are resident"
    elif place := data_place(result):
        tables = f"; {place}"
    moved = f"{counted(counts.exchange_packets, 'packet')}, {counted(counts.migrants, 'migrant')}"
    worker = "mean CPE" if uses_cpes(result) else "mean MPE"
    engine = "packet" if result.critical_path else settings.engine
    outcome = {"Best value": f"{best.value:,.10g}{error}"}
    if point := best_point(result):
        outcome["Best point"] = point
    is_literal = settings.preset == "paper" and settings.algorithm == "cellular"
    if is_literal and (best.error or 0) > 1:
        outcome["Preset"] = (
            "the paper's, read literally: --preset tuned or --algorithm de does better"
        )
    facts = {
        "Work": f"{counted(counts.evaluations, 'evaluation')}, {moved}",
        "LDM": f"{used_bytes:,} of {settings.machine.cpe.ldm_bytes:,} bytes{tables}",
        "Host": (
            f"{format_seconds(host.seconds)} on the {engine} engine, "
            f"{counted(host.ranks, 'rank')} of {counted(host.threads, 'thread')}"
        ),
    }
    generations = counted(settings.generations, "generation")
    if settings.max_evaluations and not result.stopped:
        budget = counted(settings.max_evaluations, "evaluation")
        generations = f"{counted(result.generations, 'generation')} within {budget}"
    if result.stopped:
        generations = f"stopped by {result.stopped} after {result.generations:,} of {generations}"
    if settings.target is not None:
        verdict = "not reached"
        if result.reached_target:
            generations, verdict = f"{result.generations:,} of {generations}", "reached"
        facts["Target"] = f"{settings.target:,.10g}, {verdict}"
    if counts.nan_evaluations:
        facts["NaN"] = f"from {counted(counts.nan_evaluations, 'evaluation')}, and ranked last"
    if cost := evaluation_cost(result):
        facts["Evaluation cost"] = cost
    if changes := model_changes(result):
        facts["Timing model"] = changes
    if not uses_cpes(result):
        del facts["LDM"]
    if settings.placement.is_shared:
        facts["Core groups"] = f"{settings.core_groups:,}, on which the islands take turns"
    elif (width := settings.placement.width) > 1:
        facts["Core groups"] = f"{settings.placement.core_groups:,}, with {width:,} for each island"
    heading = Group(
        Text(f"{headline(result)}, {generations}", style="bold"),
        Text(
            f"machine {settings.machine.name}, algorithm {settings.algorithm}, "
            f"preset {settings.preset}, seed {settings.seed}"
        ),
    )
    common = result_summary(
        result, heading, outcome, facts, phases_of="last island", causes_of=worker
    )
    notes = [part for note in result.notes for part in ("", Text(note))]
    return Group(common, *routine_tables(result), *notes)


def problems_table() -> RenderableType:
    """What `hpga problems` prints."""
    table = plain_table("name", "title", "category", "optimum", "matrices", "D", numbers=(3, 4))
    for each in list_problems():
        optimum = "" if each.optimum is None else f"{each.optimum:g}"
        dims = [str(dim) for dim in each.dims]
        if len(dims) > 5:
            dims[4:-1] = ["..."]
        row = each.title, each.category, optimum, str(each.matrices), ", ".join(dims) or "any"
        table.add_row(each.name, *row)
    return table
