"""Seeded random assembly, with random registers and descriptors. Run as a script with the first
seed and the count, it prints each seed as it begins, and at last how the runs ended.

It lets only `ProgramFault` and `InputError` pass.
"""

import faulthandler
import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import swsim
from c_helpers import assembly_program, written
from swkit.errors import InputError, ProgramFault
from swsim.isa.instructions import ALIASES, OPCODES, STATUS_REGISTERS, Kind, opcode_of
from swsim.records.faults import ProgramError

_BY_KIND = {kind: [] for kind in Kind}
for _name in (*OPCODES, "vldr", "vldc", "ldder", "lddec"):
    _BY_KIND[opcode_of(_name).kind].append(_name)
_KINDS = [*Kind, *[Kind.LOAD, Kind.STORE, Kind.COMPUTE, Kind.HOST] * 3]
_CALLS = ["malloc", "free", "exit", "athread_get_max_threads"]
_OWN_CALLS = {
    "cpe": ["ldm_malloc", "ldm_malloc", "ldm_free", "get_allocatable_size"],
    "mpe": ["__swsim_ldm_address", "athread_wait", "athread_join_group", "athread_set_num_threads"],
}
_DATA = """
.data; .balign 256; far: .skip 8192
.section .rodata; fixed: .quad 1, 2, 3, 4
.section .ldm; .balign 32; near: .skip 512
.text
"""
_EDGES = [0, 256, 4096, 2**16, 2**24, 2**31, 2**40, 2**44, 2**45, 2**48, 2**52, 2**63]


class _Writer:
    """The lower `wildness` is, the further a program gets before its first fault."""

    def __init__(self, rng: random.Random, side: str) -> None:
        self.rng, self.side, self.wildness = rng, side, rng.choice([0.01, 0.05, 0.3])

    def function(self, name: str) -> str:
        lines = [f".globl {name}", f"{name}: mov $26, $25"]
        lines += [f"ldi ${n}, {self.value()}" for n in range(1, 8)]
        lines += [f"{n}: {self.statement()}" for n in range(20)]
        return "\n".join([*lines, "20: ret ($25)\n"])

    def is_wild(self) -> bool:
        return self.rng.random() < self.wildness

    def value(self) -> str:
        rng = self.rng
        near_an_edge = rng.choice(_EDGES) + rng.choice([0, 0, 1, -1, 4, -4, -8, -32, -33, 64])
        return str(rng.choice([near_an_edge, near_an_edge, rng.getrandbits(64), rng.randrange(9)]))

    def address(self, *places: str) -> str:
        offset = self.rng.choice([0, 0, 4, 8, 32, 64, 96, self.rng.randrange(500)])
        if self.is_wild():
            return self.rng.choice([self.value(), f"fixed + {offset}", f"far + {self.value()}"])
        return f"{self.rng.choice(places)} + {offset}"

    def register(self) -> str:
        return f"${self.rng.randrange(32) if self.is_wild() else self.rng.choice([*range(8), 31])}"

    def statement(self) -> str:
        rng = self.rng
        name = rng.choice(_BY_KIND[rng.choice(_KINDS)])
        if self.side == "mpe" and ALIASES.get(name, name).startswith(("put", "get", "syn", "dma")):
            return "nop"
        if self.side == "mpe" and name in ALIASES:
            return "nop"
        if name == "dma" or (self.side == "cpe" and rng.random() < 0.1):
            return self.transfer()
        if name == "library":
            arguments = "; ".join(f"ldi ${n}, {self.value()}" for n in (16, 17, 18))
            first = rng.choice(["nop", "mov $0, $16", f"mov {rng.randrange(4000)}, $16"])
            return f"{arguments}; {first}; bsr $26, {rng.choice(_CALLS + _OWN_CALLS[self.side])}"
        if name == "jmp" and not self.is_wild():
            return f"ldi $27, 20f + {rng.choice([0, -4, -8, 4, 400])}; jmp $26, ($27)"
        roles = filter(None, opcode_of(name).operands.split(", "))
        return f"{name} {', '.join(self.operand(name, role) for role in roles)}"

    def operand(self, name: str, role: str) -> str:
        rng, opcode = self.rng, opcode_of(name)
        if role == "label":
            return rng.choice(["20f", "0b"] if rng.random() < 0.5 else ["20f"])
        if role == "m":
            places = ["far", "near"] if self.side == "cpe" else ["far"]
            return f"8({self.register()})" if self.is_wild() else self.address(*places)
        if (name, role) == ("rcsr", "b"):
            return str(rng.choice(STATUS_REGISTERS))
        if role == "b" and name in ("putd", "getd"):
            return str(rng.randrange(4))
        if not self.is_wild() and (name.startswith("syn") or (name[:3], role) == ("put", "b")):
            return "-1"
        takes_literals = role != "d" and opcode.reads not in "sdSD" and not opcode.is_vector
        return self.value() if takes_literals and rng.random() < 0.3 else self.register()

    def transfer(self) -> str:
        rng = self.rng
        mode, size = rng.randrange(5), rng.choice([0, 4, 32, 64, 256, 260])
        operation = 1 if mode in (1, 3) else rng.choice([0, 1, 1, 5])
        words = [
            size,
            mode << 28 | operation << 24 | rng.choice([4, 8, 32, 100]),
            f"near + {rng.choice([0, 255, 1, 6]) << 24 | rng.choice([0, 508])}",
            rng.choice([0, 0, 4, 4000]),
        ]
        lines = [
            f"ldi $9, {self.value() if self.is_wild() else word}; vinsw $9, $8, {lane}, $8"
            for lane, word in enumerate(words)
        ]
        main, local = (self.address(place).split(" + ") for place in ("far", "near"))
        lines += [
            f"ldi ${n}, {' + '.join(parts if self.is_wild() else parts[:1])}"
            for n, parts in ((9, main), (10, local))
        ]
        return "; ".join([*lines, "dma $8, $9, $10"])


def run_one(seed: int, folder: Path) -> None:
    """In turn: on the CPEs, on the CPEs and traced, as a routine, and on the MPE."""
    rng, way = random.Random(seed), seed % 4
    changes = {
        "mesh.rows": rng.choice([1, 2]),
        "mesh.cols": rng.choice([1, 2, 3]),
        "cpe.ldm_bytes": rng.choice([1024, 4096, 4099, 2**16, 2**16, 2**24]),
        "cpe.vector_bytes": 64,
        "mpe.vector_bytes": 64,
        "cpe.issue_width": rng.choice([1, 2, 16]),
        "cpe.taken_branch_cycles": rng.choice([4, 100]),
        "dma.alignment_bytes": rng.choice([1, 4]),
        "regbus.diagonal_links": True,
        "mpe.spawn_join_cycles": 0,
    }
    options = {"set": changes, "max_cycles": 8000}
    text = _DATA + _Writer(rng, "cpe").function("kernel")
    program = assembly_program(folder, text)
    if way == 2:
        routines, array = swsim.compile(program.slave[0]), np.zeros(3)

        async def kernel(cpe):
            await cpe.call(routines.kernel, array, cpe.ldm.alloc(4))

        swsim.run(kernel, **options)
        return
    if way == 3:
        written(Path(program.host[0]), _DATA + _Writer(rng, "mpe").function("main"))
    swsim.run(program, trace=way == 1, **options)


def main(first: int, count: int) -> None:
    faulthandler.enable()
    endings = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            print(seed, flush=True)
            try:
                run_one(seed, Path(folder))
                endings["finished"] += 1
            except (ProgramFault, InputError) as error:
                if isinstance(error, ProgramError):  # A routine let out something else.
                    raise
                endings[type(error).__name__] += 1
    print(json.dumps(endings))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
