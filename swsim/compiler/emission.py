"""The back end's last step: a module as assembly, which is both the listing and the object code."""

import re
import struct
from collections.abc import Iterator, Sequence
from typing import Final

from swsim.compiler import liveness, scheduling
from swsim.compiler.allocation import Allocator
from swsim.compiler.calls import VARIADIC_BYTES
from swsim.compiler.code import CALLER, LOCALS, SPILLS, Op, Run, displacement
from swsim.compiler.integers import OPPOSITES
from swsim.compiler.ir import Function, Global, Linkage, Module, Place, Term, Unsupported
from swsim.compiler.selection import Selector
from swsim.hardware.ldm import aligned
from swsim.isa.assembler import COMPILED, SIGNATURE
from swsim.isa.instructions import FRAME_POINTER, OPCODES, VECTOR_BYTES, Opcode
from swsim.isa.source import CompileError
from swsim.isa.units import Side
from swsim.records.events import Site

_SECTIONS: Final = {"main": ".data", "constant": ".rodata", "ldm": ".ldm", "private": ".private"}
_ANCHOR: Final = re.compile(rf"({LOCALS}|{SPILLS}|{CALLER})([-+]\d+)?")
_DIRECTIVES: Final = {1: ".byte", 2: ".short", 4: ".long", 8: ".quad"}
_MAIN_ALIGNMENT_BYTES: Final = 256
"""Of an array of main memory that is at least so large."""


def assembly_of(module: Module, side: Side) -> str:
    """Raises `CompileError` for what is not supported."""
    listing = _Listing()
    for number, function in enumerate(module.functions):
        listing.add_function(function, Selector(function, f".L{number}_", module.globals, side))
    for name, variable in module.globals.items():
        listing.add_variable(name, variable)
    for name, (linkage, target) in module.aliases.items():
        listing.lines += [*_exports(name, linkage), f"{name} = {target.symbol}+{target.number}"]
    return "\n".join([*listing.lines, "\t.text", *module.assembly, ""])


class _Listing:
    def __init__(self) -> None:
        self.lines = [
            f"\t{COMPILED}\t# [n] is the cycle planned for an instruction, from its block's first",
            "\t.text",
        ]
        self._files: dict[str, int] = {}
        self._place: Place | None = None
        self._plan = scheduling.IssuePlan()
        self._anchors: dict[str, int] = {}

    def add_function(self, function: Function, selection: Selector) -> None:
        runs, builder = selection.runs, selection.builder
        liveness.drop_unused(runs)
        liveness.sink_steps(runs)
        liveness.coalesce(runs, builder.widths)
        scheduling.schedule(runs)
        try:
            spill_bytes = Allocator(runs, builder).spill_bytes
        except Unsupported as what:
            site = function.place and function.place.site
            raise CompileError.at(site, f"{what} is not supported") from None
        if spill_bytes:
            scheduling.schedule(runs)
        spills = selection.calls.outgoing_bytes
        variables = aligned(spills + spill_bytes, VECTOR_BYTES)
        top = variables + selection.addresses.local_bytes
        frame_bytes = aligned(top + (VARIADIC_BYTES if function.is_variadic else 0), VECTOR_BYTES)
        self._anchors = {SPILLS: spills, LOCALS: variables, CALLER: frame_bytes}
        name, self._place, self._plan = function.name, None, scheduling.IssuePlan()
        self.lines += ["", *_exports(name, function.linkage), f"\t.ent {name}"]
        self.lines += [f"\t{SIGNATURE} {name} {' '.join(function.signature)}", f"{name}:"]
        if frame_bytes:
            self._add(OPCODES["ldi"], f"ldi $30, -{frame_bytes}($30)", function.place)
        if builder.frame == FRAME_POINTER:
            self._add(OPCODES["mov"], f"mov $30, ${FRAME_POINTER}", function.place)
        self._add_runs(runs)
        self.lines.append(f"\t.end {name}")

    def add_variable(self, name: str, variable: Global) -> None:
        if variable.value is None:
            return
        size_bytes, alignment_bytes = variable.value.type.size_bytes, variable.alignment_bytes
        if size_bytes >= _MAIN_ALIGNMENT_BYTES and variable.space == "main":
            alignment_bytes = max(alignment_bytes, _MAIN_ALIGNMENT_BYTES)
        elif size_bytes >= VECTOR_BYTES:
            alignment_bytes = max(alignment_bytes, VECTOR_BYTES)
        self.lines.append("")
        if variable.site:
            self._locate(variable.site, "")
        self.lines += [f"\t.section {_SECTIONS[variable.space]}.{name}"]
        self.lines += [
            *_exports(name, variable.linkage),
            f"\t.balign {alignment_bytes}",
            f"{name}:",
        ]
        end = 0
        for offset, length, directive in _data(variable.value, 0, variable.site):
            self.lines += [f"\t.skip {offset - end}"] if offset > end else []
            self.lines.append(f"\t{directive}")
            end = offset + length
        self.lines += [f"\t.skip {size_bytes - end}"] if size_bytes > end else []

    def _add_runs(self, runs: Sequence[Run]) -> None:
        for run in runs:
            run.successors = [_past_empty(successor) for successor in run.successors]
        reached = {runs[0]}.union(*(run.successors for run in runs))
        shown = [
            run for run in runs if run in reached and (run is runs[0] or _past_empty(run) is run)
        ]
        for run, following in zip(shown, [*shown[1:], None], strict=True):
            if run is not runs[0]:
                self.lines.append(f"{run.label}:")
                self._plan = scheduling.IssuePlan()
            for op in run.ops:
                self._add_op(op)
            successors, condition = run.successors, run.condition
            if run.branch:
                # A loop's way back is the branch, since each that is taken costs.
                if successors[0] is following or (
                    successors[1] is not following and _is_deeper(successors[1], successors[0])
                ):
                    successors, condition = successors[::-1], OPPOSITES[condition]
                run.branch.text = f"b{condition} {{0}}, {successors[0].label}"
                self._add_op(run.branch)
            if successors and successors[-1] is not following:
                self._add(OPCODES["br"], f"br {successors[-1].label}", run.place)

    def _add_op(self, op: Op) -> None:
        text = op.text.format(*(f"${register}" for register in (*op.results, *op.sources)))
        text = _ANCHOR.sub(lambda found: str(self._anchors[found[1]] + int(found[2] or 0)), text)
        for line in text.splitlines():
            if line != "ldi $30, 0($30)":
                self._add(op.opcode, line, op.place, op.sources, op.results)

    def _add(
        self,
        opcode: Opcode,
        text: str,
        place: Place | None,
        sources: Sequence[int] = (),
        results: Sequence[int] = (),
    ) -> None:
        if place and place != self._place:
            if not self._place or place.function != self._place.function:
                self.lines.append(f"\t.scope {place.function}")
            self._locate(place.site, place.site.text)
            self._place = place
        mnemonic, _, operands = text.replace("\t", " ").partition(" ")
        cycle = self._plan.issue(opcode, sources, results)
        self.lines.append(f"\t{f'{mnemonic:7} {operands.strip()}':40}# [{cycle}]")

    def _locate(self, site: Site, remark: str) -> None:
        if site.file not in self._files:
            self._files[site.file] = len(self._files) + 1
            name = _quoted(site.file.encode(errors="surrogateescape"))
            self.lines.append(f"\t.file {len(self._files)} {name}")
        # The listing may be preprocessed, and no comment of it may then swallow the next line.
        remark = remark.replace("/*", "/ *").rstrip("\\ ")
        directive = f".loc {self._files[site.file]} {site.line}"
        self.lines.append(
            f"\t{directive:40}# {' '.join(remark.split())}" if remark else f"\t{directive}"
        )


def _exports(name: str, linkage: Linkage) -> list[str]:
    return {"local": [], "global": [f"\t.globl {name}"], "weak": [f"\t.weak {name}"]}[linkage]


def _past_empty(run: Run) -> Run:
    """Where control really goes. An empty loop stays as it is."""
    target, passed = run, set()
    while not (target.ops or target.branch) and target.successors:
        if target in passed:
            return run
        passed.add(target)
        target = target.successors[0]
    return target


def _is_deeper(run: Run, other: Run) -> bool:
    return run.frequency > other.frequency


def _data(value: Term, offset: int, site: Site | None) -> Iterator[tuple[int, int, str]]:
    """The offset, size and directive of each part of a constant that is not zero."""
    own_type, number = value.type, value.number
    if value.expression:
        raise CompileError.at(site, "this initial value is not supported")
    if isinstance(value.items, bytes):
        yield offset, len(value.items), f".ascii {_quoted(value.items)}"
        return
    for index, item in enumerate(value.items):
        yield from _data(item, offset + own_type.member(index)[0], site)
    if own_type.view == "s":
        as_double = struct.unpack("<d", number.to_bytes(8, "little"))
        number = int.from_bytes(struct.pack("<f", *as_double), "little")
    if value.symbol:
        yield offset, 8, f".quad {displacement(value.symbol, number)}"
    elif number:
        size = min(own_type.size_bytes, 8)
        for at in range(0, own_type.size_bytes, size):
            part = number % 2**own_type.bits >> 8 * at
            yield offset + at, size, f"{_DIRECTIVES[size]} {part % 256**size:#x}"


def _quoted(data: bytes) -> str:
    plain = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\' else f"\\{b:03o}" for b in data)
    return f'"{"".join(plain)}"'
