"""The report of a run of HPGA."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Final

import numpy as np

from hpga.problems.catalog import is_own_problem
from hpga.reports.evaluation_cost import data_place, evaluation_cost
from hpga.reports.routines import routine_findings, routines_section
from hpga.reports.summary import best_point, headline, model_changes, uses_cpes
from hpga.runs.result import Result
from hpga.settings.algorithms import ALGORITHMS
from hpga.settings.model import Settings
from hpga.settings.resolving import as_layer, resolve
from hpga.settings.unused import unused_settings
from swkit.inputs.settings import dotted_fields
from swkit.inputs.units import counted, format_seconds
from swkit.output.blocks import Listing, Plot, ReportSection
from swkit.output.commands import shell_command
from swkit.output.tables import Column, Table
from swsim.internal import LdmUse, Profile, Report, build_report, machine_recipe

_PHASE_MEANINGS: Final = {
    "setup": "Broadcasting the settings, the spawn, loading constants, the random generation.",
    "exchange": "Passing chromosomes and fitness to neighbours.",
    "breed": "Roulette and crossover.",
    "evaluate": "Decoding, the objective and keeping the better; again if there is a mutant.",
    "mutate": "Mutation, and the reduction that finds out whether there was any.",
    "reduce": "Finding the island's best and worst.",
    "migrate": "Moving migrants between CPE and MPE; the MPE's work to send and receive them.",
    "migration_wait": "Waiting for a migrant to arrive.",
    "swap": "Moving islands out of and into the LDM, to take turns or to go to a master.",
    "spawn": "Joining and spawning again. The LDM keeps its data.",
    "finish": "Handing in the population, the join, gathering the best, and waiting for the end.",
}
_OFFLOADED: Final = "The offload: a spawn, DMA, decoding and the objective on the CPEs, and a join."
_FLAGS: Final = ("problem", "dim", "islands", "generations", "seed", "algorithm", "preset")
_HISTORY_ROWS: Final = 11


def run_report(result: Result) -> Report:
    """The report of a run, with a section on convergence if the result has its history."""
    settings, ledgers = result.settings, result.ledgers
    core_groups, recipe = settings.placement.core_groups, machine_recipe(settings.machine)

    def mean(sums: Mapping[str, int]) -> dict[str, float]:
        return {cause: cycles / core_groups for cause, cycles in sums.items()}

    profile = Profile(
        result=result,
        title=f"HPGA on {headline(result)}",
        headline=_outcome(result),
        summary_rows=_summary_rows(result),
        phase_meanings=_phase_meanings(result),
        mpe=mean(ledgers.mpe),
        cpes=[mean(cpe) for cpe in ledgers.cpes if uses_cpes(result)],
        packets_sent={
            bus: [packets / core_groups for packets in sent]
            for bus, sent in ledgers.packets_sent.items()
        },
        ldm=[LdmUse(*use) for use in result.ldm_bytes.items() if use[1]],
        ldm_note=(
            "Every CPE sets aside the same, for the whole run. An evaluation first borrows the "
            "room of what it does not need, such as the neighbours, and is listed with the rest."
        ),
        settings=_used_settings(settings),
        command=_command(result, recipe.name_or_file, recipe.changes),
        machine_file=recipe.file,
        findings=[*routine_findings(result), *result.notes],
        code_sections=routines_section(result),
    )
    # The results within a sweep keep no history.
    return build_report(profile, *([_convergence(result)] if len(result.history) else []))


def _used_settings(settings: Settings) -> list[tuple[str, object, str]]:
    implied = {"core_groups": settings.placement.core_groups, "population": settings.individuals}
    values, unused = as_layer(settings) | implied, unused_settings(settings)
    return [
        (key, values[key], (field.description or "").replace("`", ""))
        for key, field in dotted_fields(Settings)
        if values.get(key) is not None and key not in unused
    ]


def _phase_meanings(result: Result) -> dict[str, str]:
    algorithm = ALGORITHMS[result.settings.algorithm]
    meanings = {**_PHASE_MEANINGS, **algorithm.phase_meanings}
    if algorithm.offloads and uses_cpes(result):
        meanings["evaluate"] = _OFFLOADED
    return meanings


def _outcome(result: Result) -> str:
    settings, best = result.settings, result.best
    generations = counted(result.generations, "generation")
    if result.stopped:
        generations += f" (of {settings.generations:,}; stopped by {result.stopped})"
    reached = (
        f"a value of {best.value:,.6g}" if best.error is None else f"an error of {best.error:,.6g}"
    )
    if point := best_point(result):
        reached += f" at ({point})"
    outcome = (
        f"The run reaches {reached} after {generations}, in {result.cycles.total:,} cycles, or "
        f"{format_seconds(result.simulated_seconds)}, on "
        f"{counted(settings.placement.core_groups, 'core group')} of {settings.machine.name}."
    )
    if cost := evaluation_cost(result):
        outcome += f" The cost of an evaluation is {cost}."
    if place := data_place(result):
        outcome += f" The objective's {place}."
    if changes := model_changes(result):
        outcome += f" The timing model was {changes}."
    return outcome


def _summary_rows(result: Result) -> list[tuple[str, float, str, str]]:
    best, counts = result.best, result.counts
    rows = [("best value", best.value, "objective", "The lowest that any island saw.")]
    if best.error is not None:
        rows.append(("error", best.error, "objective", "The best value less the optimum."))
    rate = round(counts.evaluations / result.simulated_seconds)
    return [
        *rows,
        ("generations", result.generations, "count", "Done, after the random one."),
        ("evaluations", counts.evaluations, "count", "Of the objective, on all islands."),
        ("NaN", counts.nan_evaluations, "count", "Evaluations that gave it."),
        ("throughput", rate, "1/s", "Evaluations in a simulated second."),
        ("exchange", counts.exchange_packets, "packets", "Delivered to neighbours."),
        ("migrants", counts.migrants, "count", "Individuals copied between islands."),
    ]


def _convergence(result: Result) -> ReportSection:
    def draw_svg(is_narrow: bool = False) -> bytes:
        from hpga.reports.convergence import convergence_svg

        return convergence_svg(result, is_narrow)

    history = result.history
    shown = np.unique(np.linspace(0, len(history) - 1, _HISTORY_ROWS).round().astype(int))
    columns = {
        "generation": Column("generation", ",d"),
        "evaluations": Column("evaluations", ",d"),
        "cycles": Column("cycles", ",d"),
        "simulated_seconds": Column("simulated time (s)", ".3e"),
        "best_value": Column("best value", ",.7g"),
        "mean_value": Column("mean value", ",.7g"),
    }
    note = (
        "The best value is the lowest seen so far, and the mean is over all individuals of that "
        "generation. A generation's time is when the last island ends it. Generation 0 is the "
        "random one."
    )
    description = "Convergence against generations, evaluations and simulated time"
    plot = Plot(description, draw_svg, partial(draw_svg, is_narrow=True))
    table = Table("Progress", list(columns.values()), history[list(columns)][shown].tolist())
    return ReportSection("Convergence", [note, plot, table])


def _command(result: Result, machine: str, machine_changes: dict[str, Any]) -> Listing:
    """A run that stopped is repeated as far as it went."""
    values: dict[str, Any] = as_layer(result.settings) | {"generations": result.generations}
    flags = {key: values[key] for key in _FLAGS}
    # A report must not run the user's file, whose defaults are any problem's but for the bounds.
    is_own = is_own_problem(result.settings.problem)
    implied = as_layer(resolve(None, flags | {"problem": None} if is_own else flags)[0])
    implied["problem"] = flags["problem"]
    if bounds := result.settings.bounds:
        flags["bounds"] = implied["bounds"] = values["bounds"] = ",".join(
            f"{low!r}:{high!r}" for low, high in (bounds if len(set(bounds)) > 1 else bounds[:1])
        )
    changes = {
        key: values[key] for key in values if key != "machine" and values[key] != implied[key]
    }
    flags["machine"] = machine
    start = ["hpga", "run", "--trace"] if result.critical_path else ["hpga", "run"]
    return shell_command(start, flags, changes | machine_changes)
