"""Seeded random programs on random machines, each as assembly and, where it can be, as Python."""

import random
from dataclasses import dataclass

import numpy as np

import swsim
from helpers import small_machine

DIAGONALS = ((-1, -1), (-1, 1), (1, -1), (1, 1))

# $3 is what a CPE sends, and $4 what it last received.
_ASSEMBLY = {
    "put": "put{0[0]} $3, {1}",
    "get": "get{0[0]} $4",
    "broadcast": "put{0[0]} $3, -1",
    "load and broadcast": "vld{0[0]} $8, buffer",
    "put diagonal": "putd $3, {0}",
    "get diagonal": "getd $4, {0}",
    "barrier": "{0} 255",
    "delay": ".rept {0}; rcsr $3, 0; .endr",
    "load": "ldl $4, shared + {0}",
    "store": "stl $3, shared + {0}",
    # Python has no words for the rest.
    "atomic": "faal $4, shared + {0}",
    "update": "mov 4, $9; vinsf 3, $9, 1, $9; updt $9, shared + {0}",
    "poll": "mov {1}, $7; 1: rcsr $6, {0}; subl $7, 1, $7; beq $6, 2f; bgt $7, 1b; 2:",
    "depend on the data": "and $4, 7, $7; 1: subl $7, 1, $7; bge $7, 1b",
    "arithmetic": "vmad $4, $4, $4, $10; fdivd $10, $10, $11; vaddd $10, $10, $10",
    "dma": "mov {1}, $12; vinsw {0} << 24, $12, 1, $12; ldi $13, reply; vinsw $13, $12, 2, $12;"
    "ldi $13, block; ldi $14, landing; stw $31, reply; dma $12, $13, $14",
    "dma wait": "1: ldw $13, reply; beq $13, 1b",
}
_IN_PYTHON = list(_ASSEMBLY)[: list(_ASSEMBLY).index("atomic")]
_UNREAD = 64
"""An offset that nothing loads. Python's stores reach another array, so only these are alike."""
_SCOPES = {"synr": "row", "sync": "col"}

_DISPATCH = """
.data
.balign 256
shared: .skip 256
block: .skip 4096
.section .ldm
.balign 32
buffer: .skip 32
landing: .skip 4096
reply: .skip 8
table: .quad {entries}
.text
.globl kernel
kernel: rcsr $3, 0; s8addl $3, 0, $1; ldl $1, table($1); jmp $31, ($1)
"""


@dataclass
class BusProgram:
    machine: swsim.Machine
    steps: list[list[tuple]]
    """Those of each CPE."""
    has_plain_pipeline: bool
    """No pipeline parameter is assumed, and P1 takes one instruction a cycle."""

    @property
    def assembly(self) -> str:
        lines = [_DISPATCH.format(entries=", ".join(f"cpe{n}" for n in range(len(self.steps))))]
        for cpe, steps in enumerate(self.steps):
            body = (_ASSEMBLY[name].format(*operands) for name, *operands in steps)
            lines += [f"cpe{cpe}:", *body, "ret"]
        return "\n".join(lines)

    def can_be_python(self, cpe: int) -> bool:
        return self.has_plain_pipeline and all(
            name in _IN_PYTHON and (name != "store" or operands == [_UNREAD])
            for name, *operands in self.steps[cpe]
        )

    async def in_python(self, cpe) -> None:
        """The dispatch issues in cycles 0, 1, 2 and 5. It and the return are taken branches."""
        taken, shared = self.machine.cpe.taken_branch_cycles, np.zeros(1)
        own = cpe.id.to_bytes(32, "little")
        await cpe.compute(6 + taken)
        for step in self.steps[cpe.id]:
            match step:
                case "put", line, place:
                    await getattr(cpe, f"put_{line}")(own, place)
                case "get", line:
                    await getattr(cpe, f"get_{line}")()
                case "broadcast", line:
                    await getattr(cpe, f"broadcast_{line}")(own)
                case "load and broadcast", line:
                    await getattr(cpe, f"broadcast_{line}")(bytes(32))
                case "put diagonal", way:
                    await cpe.put_diagonal(own, DIAGONALS[way])
                case "get diagonal", way:
                    await cpe.get_diagonal(DIAGONALS[way])
                case "barrier", mnemonic:
                    await cpe.sync(_SCOPES[mnemonic])
                case "delay", cycles:
                    await cpe.compute(cycles)
                case "load", _:
                    await cpe.load(shared, 0)
                case "store", _:
                    await cpe.store(shared, 0, 1)
        await cpe.compute(1 + taken)


def bus_program(seed: int) -> BusProgram:
    """A third can be said wholly in Python, and a third in part."""
    rng, python_share = random.Random(seed), (1, 0.5, 0)[seed % 3]
    machine = _machine(rng, is_plain=python_share > 0)
    is_rich = [rng.random() >= python_share for _ in range(machine.mesh.size)]
    return BusProgram(machine, _steps(rng, machine, is_rich), python_share > 0)


def _machine(rng: random.Random, is_plain: bool) -> swsim.Machine:
    def latency():
        return rng.choice([1, 1, 2, 3, 10, 14, 40, rng.randint(1000, 2100)])

    def rate():
        return rng.choice([0.4, 1, 1.5, 2, 2.33, 7.77, round(rng.uniform(1, 5), 3), 1100.5])

    least = 1 if is_plain else 0  # In Python, what takes no cycles has no issue slot either.
    changes = {
        "regbus.latency_cycles": latency(),
        "regbus.broadcast_latency_cycles": latency(),
        "regbus.diagonal_latency_cycles": latency(),
        "regbus.cycles_per_packet": rate(),
        "regbus.diagonal_cycles_per_packet": rate(),
        "regbus.issue_cycles": rng.choice([1, 1, 1, 2, 5]),
        "regbus.send_slots": rng.choice([1, 1, 2, 4, 9]),
        "regbus.receive_slots": rng.choice([1, 1, 2, 6, 9]),
        "regbus.diagonal_links": rng.random() < 0.4,
        "regbus.width_bytes": rng.choice([32, 32, 12, 64]),
        "regbus.line_channels": rng.choice([1, 1, 2, 4]),
        "regbus.reach_cpes": rng.choice([1, 2, 7]),
        "regbus.hop_cycles": rng.choice([0, 0.5, 3]),
        "dma.write_word_bytes": rng.choice([4, 64]),
        "barrier.cycles": rng.choice([least, 1, 14, 1500]),
        "memory.load_cycles": rng.choice([least, 3, 177, 1200]),
        "memory.store_cycles": rng.choice([least, 2, 101]),
        "memory.gb_per_s": rng.choice([3.3, 26.6, 500]),
        "cpe.taken_branch_cycles": rng.choice([0, 1, 4]),
        "cpe.issue_width": rng.choice([1, 2, 2, 3] if is_plain else [1, 2, 2, 4, 8]),
    }
    shapes = [(1, 1), (1, 2), (2, 1), (2, 2), (1, 9), (3, 3), (2, 4), (16, 3)]
    shape = rng.choice([*shapes, *((rng.randint(1, 16), rng.randint(1, 3)) for _ in range(2))])
    machine, share = small_machine(*shape, changes), rng.choice([0, 0.3, 0.6, 1])
    provenance = {}
    for key, old in machine.provenance.items():
        is_assumed = rng.random() < share and not (is_plain and key.startswith("cpe."))
        provenance[key] = type(old)("assumed" if is_assumed else "published", "test")
    return machine.model_copy(update={"provenance": provenance})


def _steps(rng: random.Random, machine: swsim.Machine, is_rich: list[bool]) -> list[list[tuple]]:
    """Each packet gets its get, but perhaps so late that the buffers fill."""
    rows, cols = machine.mesh.rows, machine.mesh.cols
    steps, owed = [[] for _ in is_rich], [[] for _ in is_rich]
    patience = rng.choice([0, 0, 0.5, 0.8])
    busy = rng.sample(range(rows * cols), min(rows * cols, rng.choice([2, 4, 48])))

    def settle(cpe):
        steps[cpe] += owed[cpe]
        owed[cpe].clear()

    for _ in range(rng.randint(1, 120)):
        cpe, line, draw = rng.choice(busy), rng.choice(["row", "col"]), rng.random()
        row, col = divmod(cpe, cols)
        members = (
            range(row * cols, (row + 1) * cols) if line == "row" else range(col, len(steps), cols)
        )
        others = [each for each in members if each != cpe]
        if draw < 0.35 and others:
            target = rng.choice(others)
            for _ in range(rng.choice([1, 1, 2, 3])):
                steps[cpe].append(("put", line, members.index(target)))
                owed[target].append(("get", line))
        elif draw < 0.5 and others:
            steps[cpe].append((rng.choice(["broadcast", "load and broadcast"]), line))
            for target in others:
                owed[target].append(("get", line))
        elif draw < 0.6 and machine.regbus.diagonal_links:
            down, right = DIAGONALS[way := rng.randrange(4)]
            if 0 <= row + down < rows and 0 <= col + right < cols:
                steps[cpe].append(("put diagonal", way))
                owed[cpe + down * cols + right].append(("get diagonal", 3 - way))
        elif draw < 0.65:
            for member in members:
                steps[member].append(("barrier", "synr" if line == "row" else "sync"))
        else:
            own = _own_steps(rng, is_rich[cpe])
            steps[cpe] += own[:1]
            owed[cpe] += own[1:]
            if own[1:]:
                settle(cpe)
        for each in range(len(steps)):
            if rng.random() >= patience:
                settle(each)
    for each in range(len(steps)):
        settle(each)
    if rng.random() < 0.1:
        stray = rng.choice([("get", "row"), ("get", "col"), ("barrier", "synr")])
        own = rng.choice(steps)
        own.insert(rng.randint(0, len(own)), stray)
    return steps


def _own_steps(rng: random.Random, is_rich: bool) -> list[tuple]:
    offset = 8 * rng.randrange(2)
    choices = [[("delay", rng.choice([1, 2, 5, 30]))], [("load", offset)]]
    choices.append([("store", offset if is_rich else _UNREAD)])
    if is_rich:
        choices += [
            [("atomic", offset), ("depend on the data",)],
            [("update", offset)],
            [("poll", rng.choice([0x34, 0x35, 0x36]), rng.randint(1, 9))],
            [("arithmetic",)],
            [("dma", rng.randrange(2), rng.choice([4, 256, 4096])), ("dma wait",)],
        ]
        choices.append([("load", offset), ("depend on the data",)])
    return rng.choice(choices)
