"""From the counts of each instruction to a profile by function, loop and line."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Final

import numpy as np

from swsim.isa.instructions import Kind
from swsim.isa.linker import Image
from swsim.isa.state import CODE_BASE
from swsim.isa.units import Side
from swsim.machine.description import Machine
from swsim.machine.pricing import WORD_BYTES
from swsim.records import counters
from swsim.records.events import Site
from swsim.records.ledger import CAUSES
from swsim.records.results import CodeProfile, ProfileRow
from swsim.runtime.athread.code import Code
from swsim.runtime.measured import INSTRUCTIONS, RoutineTotals

# The columns that follow those of the causes.
_EXECUTED, _FLOPS, _SPILLS, _DIRECT, _ACCESSES, _WORDS, _FLOATS, _IMPLIED = range(
    len(CAUSES), len(CAUSES) + 8
)
_MOST_LINES: Final = 200
"""For each kind of core."""

_Place = tuple[Side, str, str, int, int]
"""With the function, its file, and the first and the last line."""


def profile_of(codes: Sequence[Code], machine: Machine) -> CodeProfile:
    """It keeps the lines with the most cycles, and all the functions and loops that ran."""
    functions, loops, lines = _Table(machine), _Table(machine), _Table(machine)
    for code in codes:
        counts, instructions = _counts(code, slice(None)), code.image.instructions
        for side, numbers in code.image.sides.items():
            by_function, by_line = defaultdict(list), defaultdict(list)
            for number in numbers:
                _, site, function, *_ = instructions[number]
                by_function[function, site and site.file].append(number)
                by_line[function, site].append(number)
            for table, groups in ((functions, by_function), (lines, by_line)):
                for group in groups.values():
                    table.add(code, _place(code, side, group, group[0]), group, counts)
            # Loops with the same lines may nest or overlap, and no instruction may count twice.
            by_loop: dict[_Place, set[int]] = defaultdict(set)
            for first, last in _loops(code, numbers):
                body = range(first, last + 1)
                if counts[last, _EXECUTED]:
                    by_loop[_place(code, side, body, last)].update(body)
            for place, members in by_loop.items():
                loops.add(code, place, list(members), counts)
    return CodeProfile(
        functions=functions.rows(), loops=loops.rows(), lines=lines.rows(_MOST_LINES)
    )


def instruction_counters(code: Code, side: Side) -> np.ndarray:
    """The counters that only the profile has, for all that one kind of core has run."""
    more, numbers = np.zeros(len(counters.COUNTERS), np.int64), code.image.sides[side]
    _add_to_counters(more, side, _counts(code, slice(numbers.start, numbers.stop)).sum(axis=0))
    return more


def take_totals(code: Code, core_counters: np.ndarray) -> RoutineTotals:
    """By linked function, with what was inlined into it. The code's counts then start again."""
    records, (starts, names) = code.records, _functions_of(code.image)
    ran = np.flatnonzero(records["executed"])
    functions, firsts = np.unique(np.searchsorted(starts, ran, "right") - 1, return_index=True)
    sums = np.add.reduceat(_counts(code, ran), firsts)
    totals = RoutineTotals()
    for function, row in zip(functions.tolist(), sums, strict=True):
        side: Side = "cpe" if starts[function] in code.image.sides["cpe"] else "mpe"
        _add_to_counters(core_counters, side, row)
        for column, count in zip((*CAUSES, INSTRUCTIONS), row.tolist(), strict=False):
            if count:
                totals[side, names[function], column] += count
    for field in ("cycles", "executed", "direct"):
        records[field][ran] = 0
    code.waits[ran] = 0
    return totals


def _add_to_counters(totals: np.ndarray, side: Side, counts: np.ndarray) -> None:
    totals[counters.FLOAT_OPERATIONS] += counts[_FLOATS]
    totals[counters.IMPLIED_INSTRUCTIONS] += counts[_IMPLIED]
    totals[counters.WORD_ACCESSES] += counts[_WORDS] - (counts[_DIRECT] if side == "cpe" else 0)
    if side == "mpe":
        totals[counters.MPE_INSTRUCTIONS] += counts[_EXECUTED]
    else:
        totals[counters.INSTRUCTIONS] += counts[_EXECUTED]
        totals[counters.FLOPS] += counts[_FLOPS]
        totals[counters.LDM_ACCESSES] += counts[_ACCESSES] - counts[_DIRECT]


class _Table:
    """Rows that add up what several images have for one place."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._sums: dict[_Place, np.ndarray] = {}
        self._cores: dict[Side, set[object]] = defaultdict(set)

    def add(self, code: Code, place: _Place, numbers: Sequence[int], counts: np.ndarray) -> None:
        total = counts[numbers].sum(axis=0)
        if total.any():
            self._sums[place] = self._sums.get(place, 0) + total
            self._cores[place[0]] |= code.cores[place[0]]

    def rows(self, most_of_a_side: int | None = None) -> list[ProfileRow]:
        ranked = sorted(self._sums, key=lambda place: -self._sums[place][: len(CAUSES)].sum())
        kept = {
            place
            for side in self._cores
            for place in [each for each in ranked if each[0] == side][:most_of_a_side]
        }
        return [self._row(*place, self._sums[place].tolist()) for place in ranked if place in kept]

    def _row(
        self, side: Side, function: str, file: str, first: int, last: int, total: list[int]
    ) -> ProfileRow:
        spec, site, cycles = self._machine[side], Site(file, first), sum(total[: len(CAUSES)])
        per_cycle = total[_FLOPS] / max(cycles, 1)
        peak_per_cycle = 2 * spec.vector_bytes // 8 * ((spec.issue_width + 1) // 2)
        return ProfileRow(
            core=side,
            function=function,
            file=site.short_file if file else "",
            line=first,
            last_line=last,
            text=site.text if file else "",
            cycles=cycles,
            by_cause={cause: each for cause, each in zip(CAUSES, total, strict=False) if each},
            instructions=total[_EXECUTED],
            flops=total[_FLOPS],
            spills=total[_SPILLS],
            direct_accesses=total[_DIRECT],
            instructions_per_cycle=total[_EXECUTED] / max(cycles, 1),
            gflops=per_cycle * len(self._cores[side]) * self._machine.clock_hz / 1e9,
            share_of_peak=per_cycle / peak_per_cycle,
        )


def _place(code: Code, side: Side, numbers: Sequence[int], named_by: int) -> _Place:
    """The lines are those of the function that has the instruction `named_by`."""
    _, site, function, *_ = code.image.instructions[named_by]
    file, own = site.file if site else "", (code.image.instructions[number] for number in numbers)
    lines = [x.site.line for x in own if x.site and (x.site.file, x.function) == (file, function)]
    # Programs know the library's __real_athread_spawn by the macro that calls it.
    name = function if site else function.removeprefix("__real_")
    return side, name, file, min(lines, default=0), max(lines, default=0)


def _counts(code: Code, numbers: slice | np.ndarray) -> np.ndarray:
    """A row for each of these instructions."""
    records, weights = code.records, _weights_of(code.image, code.slow_steps)[numbers]
    cycles = records["cycles"][numbers] + code.waits[numbers]
    counts = np.hstack([cycles, weights * records["executed"][numbers, None]])
    counts[:, _DIRECT] = records["direct"][numbers]
    return counts


@lru_cache(maxsize=32)
def _weights_of(image: Image, slow_steps: tuple[tuple[str, int], ...]) -> np.ndarray:
    """What one execution adds to the columns. The put of a broadcasting load is no instruction."""
    steps_by_key, rows = dict(slow_steps), []
    for number, each in enumerate(image.instructions):
        opcode, side = each.opcode, "cpe" if number in image.sides["cpe"] else "mpe"
        is_memory = opcode.kind in (Kind.LOAD, Kind.STORE)
        is_access = is_memory or opcode.name == "updt"
        words = -(-opcode.access_bytes // WORD_BYTES) if is_memory else is_access
        is_float = bool(opcode.flops) or opcode.kind is Kind.ROUTINE
        steps = steps_by_key.get(f"{side}.{opcode.latency}", 1)
        floats = is_float * steps * opcode.lanes(opcode.writes)
        is_own, is_spill = "fused" not in each.notes, "spill" in each.notes
        rows.append((is_own, opcode.total_flops, is_spill, 0, is_access, words, floats, steps - 1))
    return np.array(rows)


@lru_cache(maxsize=32)
def _functions_of(image: Image) -> tuple[list[int], list[str]]:
    starts = sorted(image.entries)
    return starts, [image.entries[start] for start in starts]


def _loops(code: Code, numbers: range) -> Iterator[tuple[int, int]]:
    """From each target of a backward branch to the last such branch."""
    ends = {}
    for number in numbers:
        instruction = code.image.instructions[number]
        target = (instruction.c.value.number - CODE_BASE) // 4
        if instruction.opcode.kind is Kind.BRANCH and target <= number:
            ends[target] = number
    return iter(ends.items())
