"""What a report says first of C and assembly: a failure, and what is worth mending."""

from collections.abc import Callable, Sequence
from typing import Final

from swkit.inputs.units import counted
from swsim.records.results import CodeProfile, ProfileRow, Result
from swsim.reports.c_wording import main_causes, place, rows_of, spawn_groups, total_cycles
from swsim.reports.profiles.cycles import cause_label

_WORTH_SAYING: Final = 0.05
"""Of the CPEs' cycles, or for spills, of their instructions."""
_STALL_WORTH_SAYING: Final = 0.15
_STALLS: Final = {
    "dependence": ("wait for the results of earlier instructions", "Interleave independent work."),
    "busy_pipe": ("wait for the divider or another busy unit", "Multiply by a reciprocal."),
    "branch": ("are lost after taken branches", "Unroll the loop, or use a select."),
}


def instruction_findings(result: Result) -> list[str]:
    """Sentences. There are none unless C or assembly ran."""
    findings = []
    if result.exit_status:
        findings.append(f"The program reports a failure: its exit status is {result.exit_status}.")
    elif result.exit_status is None and (made_of := result.settings.c) and made_of.spawns:
        findings.append(f"The run was stopped after {counted(made_of.spawns, 'spawn')}, as asked.")
    if result.warnings:
        findings.append(f"The run gave {counted(len(result.warnings), 'warning')}.")
    if result.spawns:
        findings.append(_longest_kernel(result))
    if result.profile and rows_of(result.profile.functions, "cpe"):
        findings += _of_cpes(result.profile)
    return findings


def _longest_kernel(result: Result) -> str:
    """The MPE's own work is often the bottleneck, and seldom the point."""
    function, cycles = spawn_groups(result.spawns)[0]
    causes = result.cycles.by_phase_and_cause.get(function, {})
    mostly = main_causes({cause_label(cause): n for cause, n in causes.items()}, 3)
    return (
        f"The kernel with the most time is {function}: {counted(sum(cycles), 'cycle')} in "
        f"{counted(len(cycles), 'spawn')}{f' ({mostly})' if mostly else ''}."
    )


def _of_cpes(profile: CodeProfile) -> list[str]:
    functions, lines = rows_of(profile.functions, "cpe"), rows_of(profile.lines, "cpe")
    total, findings = total_cycles(profile, "cpe"), []

    def share_and_place(cause: str) -> tuple[float, str]:
        share = sum(row.by_cause.get(cause, 0) for row in functions) / total
        return share, _most_at(lines, lambda row: row.by_cause.get(cause, 0))

    share, where = share_and_place("direct_access")
    if share >= _WORTH_SAYING:
        findings.append(
            f"Direct loads and stores of main memory take {share:.0%} of the CPEs' cycles, most "
            f"{where}. Move that data by DMA, or keep it in the LDM."
        )
    instructions = max(sum(row.instructions for row in functions), 1)
    if (share := sum(row.spills for row in functions) / instructions) >= _WORTH_SAYING:
        findings.append(
            f"Spills are {share:.0%} of the CPEs' instructions, most "
            f"{_most_at(functions, lambda row: row.spills)}. Keep fewer values live at once."
        )
    stall = max(_STALLS, key=lambda cause: share_and_place(cause)[0])
    share, where = share_and_place(stall)
    if share >= _STALL_WORTH_SAYING:
        what, advice = _STALLS[stall]
        findings.append(f"Of the CPEs' cycles, {share:.0%} {what}, most {where}. {advice}")
    return findings


def _most_at(rows: Sequence[ProfileRow], amount: Callable[[ProfileRow], int]) -> str:
    row = max(rows, key=amount)
    return f"at {place(row)}" if row.file else f"in the library's {row.function}"
