"""A linked program in a simulation: its records, the line of each, and its warnings."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from swsim.isa.instructions import ATOMICS, Kind
from swsim.isa.linker import Image
from swsim.isa.loading import load
from swsim.isa.state import CODE_BASE, INSTRUCTION_BYTES
from swsim.isa.units import Instruction, Side
from swsim.machine.description import Machine
from swsim.machine.pricing import slow_steps
from swsim.machine.recording import plain
from swsim.records.events import CoreId, Site
from swsim.records.ledger import CAUSES
from swsim.records.results import ProgramWarning

_WAYS_OUT = (Kind.JUMP, Kind.CALL, Kind.HOST, Kind.PUT, Kind.GET)


class Code:
    """All the cores that run one image share this, and so its profile."""

    def __init__(self, image: Image, machine: Machine) -> None:
        self.image, self.records = image, load(image, machine)
        self.address: int = self.records.ctypes.data
        self.slow_steps = slow_steps(plain(machine))
        self.sites, self.lines, self.records["line"] = _sites_of(image)
        """The site of each instruction; and the sites, each once."""
        self.waits = np.zeros((len(self.records), len(CAUSES)), np.int64)
        """The cycles that each instruction waited while the front end carried it out."""
        self.cores: dict[Side, set[CoreId]] = {"mpe": set(), "cpe": set()}
        """Those that have run any of it."""

    def number_at(self, pc: int) -> int:
        """Of the instruction whose record has this address."""
        return (pc - self.address) // INSTRUCTION_BYTES

    def entry(self, side: Side, function: int) -> int | None:
        """The number of the instruction at a simulated address, if that side may run it."""
        number, rest = divmod(function - CODE_BASE, 4)
        return number if not rest and number in self.image.sides[side] else None

    def has_no_way_out(self, start: int, counts_stores: bool) -> bool:
        """Whether no call, return or transfer can be reached from here, and perhaps no store."""
        waiting, seen = [start], {start}
        while waiting:
            number = waiting.pop()
            instruction = self.image.instructions[number]
            is_store = instruction.opcode.kind is Kind.STORE or instruction.opcode.name in ATOMICS
            if instruction.opcode.kind in _WAYS_OUT or (counts_stores and is_store):
                return False
            following = set() if instruction.opcode.name == "br" else {number + 1}
            if instruction.opcode.kind is Kind.BRANCH:
                following.add((instruction.c.value.number - CODE_BASE) // 4)
            waiting += following - seen
            seen |= following
        return True

    def instruction(self, pc: int) -> Instruction:
        """The one whose record has this address."""
        return self.image.instructions[self.number_at(pc)]


@lru_cache(maxsize=32)
def _sites_of(image: Image) -> tuple[list[Site | None], list[Site | None], NDArray[np.int64]]:
    sites = [instruction.site for instruction in image.instructions]
    numbers: dict[Site | None, int] = {None: 0}
    lines = np.array([numbers.setdefault(site, len(numbers)) for site in sites])
    return sites, list(numbers), lines


class Warnings:
    """Each kind is kept once for each line, with a count."""

    def __init__(self) -> None:
        self._first: dict[tuple[str, Site | None], tuple[str, CoreId, int]] = {}
        self._counts: dict[tuple[str, Site | None], int] = {}

    def add(self, kind: str, message: str, site: Site | None, core: CoreId, cycle: int) -> None:
        """Note one more."""
        self._first.setdefault((kind, site), (message, core, cycle))
        self._counts[kind, site] = self._counts.get((kind, site), 0) + 1

    def records(self) -> list[ProgramWarning]:
        """In the order in which they first happened."""
        return [
            ProgramWarning(
                message=message,
                file=site.short_file if site else "",
                line=site.line if site else 0,
                core=str(core),
                cycle=cycle,
                count=self._counts[kind, site],
            )
            for (kind, site), (message, core, cycle) in self._first.items()
        ]
