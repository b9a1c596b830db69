"""The report of a program's result."""

import math
import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from statistics import fmean

from swkit.inputs.units import counted, format_seconds
from swkit.output.blocks import Listing
from swkit.output.commands import shell_command
from swkit.output.printing import as_argument
from swsim.hardware.core import NO_PROGRAM_PHASE, UNNAMED_PHASE
from swsim.records.events import CoreId
from swsim.records.results import CSettings, ProgramSettings, Result
from swsim.reports.profiles.building import build_report
from swsim.reports.profiles.document import Report
from swsim.reports.profiles.instruction_findings import instruction_findings
from swsim.reports.profiles.instructions import instruction_sections
from swsim.reports.profiles.machine_recipe import MachineRecipe, machine_recipe
from swsim.reports.profiles.profile import LdmUse, Profile, short_location
from swsim.runtime.python.programs import ARGUMENT_PREFIX

_C_SETTINGS = {
    "include": "Folders of headers.",
    "arguments": "What main was given.",
    "spawns": "The joins after which the run was to stop.",
    "ranks_per_chip": "The most ranks on one chip.",
}
_MOST_NAMES = 4
_KERNEL_PHASE = "A function that the program spawns, with all that it calls."
_PHASE_MEANINGS = {
    UNNAMED_PHASE: "The program's code outside any phase that it names.",
    NO_PROGRAM_PHASE: "Before the core's program starts, and after it ends.",
}


def program_report(result: Result) -> Report:
    """The report of a run of `swsim.run`."""
    settings, machine, peak = result.settings, result.settings.machine, result.ldm_peak
    by_id: dict[int | None, list[Mapping[str, int]]] = {}
    for core in result.cores:
        by_id.setdefault(core.cpe, []).append({**core.ledger, **core.packets_sent})
    groups = counted(len(by_id[None]), "core group")
    mpe, *cpes = map(_mean, by_id.values())
    if cpes:
        groups += f" of {machine.mesh.rows} x {machine.mesh.cols} CPEs"
    time = f"{counted(result.cycles.total, 'cycle')}, or {format_seconds(result.simulated_seconds)}"
    buses = next((core.packets_sent for core in result.cores if core.cpe is not None), {})
    packets = sum(sum(core.packets_sent.values()) for core in result.cores)
    recipe = machine_recipe(machine)
    totals = [("bus traffic", packets, "packets", "Sent by all CPEs, 32 bytes each.")]
    if result.exit_status is not None:
        totals.append(("exit status", result.exit_status, "", "Of the program. 0 is success."))
    files = [*settings.c.host, *settings.c.slave] if settings.c else [settings.program]
    names = [PurePath(file).name for file in files]
    if len(names) > _MOST_NAMES:
        names[_MOST_NAMES - 1 :] = [f"and {len(names) - _MOST_NAMES + 1} more"]
    profile = Profile(
        result=result,
        title=f"{' '.join(names)} on {machine.name}",
        headline=f"The program takes {time}, on {groups}.",
        summary_rows=totals,
        phase_meanings=_PHASE_MEANINGS | {spawn.function: _KERNEL_PHASE for spawn in result.spawns},
        mpe=mpe,
        cpes=cpes,
        packets_sent={bus: [cpe[bus] for cpe in cpes] for bus in buses},
        ldm=[
            LdmUse(short_location(each.file, each.line), each.bytes, each.offset, each.text)
            for each in (peak.regions if peak else ())
        ],
        ldm_note=f"No LDM is fuller than that of {CoreId(peak.core_group, peak.cpe)}, shown here."
        if peak
        else "",
        settings=_settings(settings),
        command=_command(settings, recipe, is_traced=bool(result.critical_path)),
        machine_file=recipe.file,
        findings=instruction_findings(result),
        code_sections=instruction_sections(result),
    )
    return build_report(profile)


def _mean(counts: Sequence[Mapping[str, int]]) -> dict[str, float]:
    return {name: fmean(each[name] for each in counts) for name in counts[0]}


def _settings(settings: ProgramSettings) -> list[tuple[str, object, str]]:
    kind = "A macro" if settings.c else "An argument"
    return [
        ("program", settings.program, "The file or function that was run."),
        ("core_groups", settings.core_groups, "Core groups that each run the program."),
        *(
            (ARGUMENT_PREFIX + name, value, f"{kind} of the program.")
            for name, value in settings.arguments.items()
        ),
        *(
            (name, shlex.join(value) if isinstance(value, list) else value, meaning)
            for name, meaning in _C_SETTINGS.items()
            if (value := getattr(settings.c, name, None))
        ),
    ]


def _c_command(
    settings: ProgramSettings, made_of: CSettings, recipe: MachineRecipe, is_traced: bool
) -> Listing:
    repeated = {"--host": made_of.host, "--slave": made_of.slave, "-I": made_of.include}
    options = [(flag, as_argument(path)) for flag, paths in repeated.items() for path in paths]
    options += [("-D", f"{name}={value}") for name, value in settings.arguments.items()]
    limits = {"spawns": made_of.spawns, "ranks-per-chip": made_of.ranks_per_chip}
    flags = {"machine": recipe.name_or_file, "core-groups": settings.core_groups}
    flags |= {flag: value for flag, value in limits.items() if value}
    start = ["swsim", "run", "--trace"] if is_traced else ["swsim", "run"]
    ending = [("--", *made_of.arguments)] if made_of.arguments else []
    return shell_command(start, flags, recipe.changes, before=options, after=ending)


def _command(settings: ProgramSettings, recipe: MachineRecipe, is_traced: bool) -> Listing:
    if settings.c:
        return _c_command(settings, settings.c, recipe, is_traced)
    changes = recipe.changes | {
        ARGUMENT_PREFIX + name: value
        for name, value in settings.arguments.items()
        # Only a default can be infinite.
        if value is not None and (not isinstance(value, float) or math.isfinite(value))
    }
    if settings.is_file and not settings.positional_arguments:
        flags = {"machine": recipe.name_or_file, "core-groups": settings.core_groups}
        start = ["swsim", "run", as_argument(settings.program)]
        return shell_command([*start, "--trace"] if is_traced else start, flags, changes)
    words, given = [repr(settings.program) if settings.is_file else settings.program], ""
    if settings.positional_arguments:
        words, given = [*words, "*args"], ", given the same args"
    words += [f"machine={recipe.name_or_file!r}", f"core_groups={settings.core_groups}"]
    if changes:
        words.append(f"set={changes!r}")
    if is_traced:
        words.append("trace=True")
    return Listing(f"This call repeats the run{given}:", f"swsim.run({', '.join(words)})")
