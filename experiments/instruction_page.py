"""Make docs/instructions.md from the instruction table.

python experiments/instruction_page.py
"""

from pathlib import Path

import swsim
from swsim.isa.instructions import ALIASES, OPCODES, WIDE_SUFFIX, Kind, Opcode
from swsim.isa.timing import latency

PAGE = Path(__file__).parent.parent / "docs" / "instructions.md"

INTRODUCTION = f"""\
# The instruction set

What assembly files and inline assembly [may use](c.md). `python experiments/instruction_page.py`
makes this page from the table that the assembler, the compiler and the interpreter all read.

The syntax is the vendor's. There are 32 registers of 32 bytes, `$0` to `$31`, for integers, floats
and vectors alike. `$31` reads as zero, `$26` holds the return address, and `$30` is `$sp`. A memory
operand is `offset(base)`, and an integer source may be a literal. `#` starts a comment.
After a put, the note `!header` tells a trace that the packet's last word holds the paper's fields.
After a get, `!any_order` tells [`swsim check`](checking.md#races-on-purpose) of a harmless race.

Directives: `.ent`, `.globl`, `.weak`, `.section`, `.text`, `.data`, `.comm`, `.align`, `.org`,
`.skip`, `.byte`, `.long`, `.quad`, `.double`, `.ascii`, `.set`, `.macro` and `.rept`, with their
usual kin. Those that only describe code, such as `.frame`, are accepted. A `.S` file is
preprocessed first. Data in a `.tdata` section of a slave file lies in the LDM.

## Reading the table

In the operands, `a`, `b` and `c` are sources, `d` is the result and `m` is memory. A meaning is a
Python expression for one *lane*, or element, of the result: `i` is the lane's number, and `a[n]`
is lane n of a source.

A *view* says how the sources are read and, after `>`, how the result is written. `b`, `h`, `w` and
`l` are integers of 8, 16, 32 and 64 bits, `s` is a float and `d` a double. A capital is a vector of
them. In a register a float takes 64 bits. A scalar result changes only the low 64 bits.

Latencies are those of [an SW26010's CPE](pipeline.md). A mnemonic with † is not known to exist on
the chip: it stands for a macro or a library routine, or serves a what-if. On a machine with vectors
of 64 bytes, the suffix `{WIDE_SUFFIX}` widens any vector instruction that is not a put or a get.

| Mnemonic | Operands | Meaning | View | Pipe | Latency |
|---|---|---|---|---|--:|
"""

OTHER_NAMES = """
`rcsr` reads 0 for the CPE's id, 1 its row, 2 its column, 3 its core group and 4 the cycle. 0x34 and
0x35 are 1 while the row's and the column's receive buffers are empty, and 0x36 while a send buffer
is full. The event counters 5 to 8 read as 0. `faaw` and `faal` also add 1 to the word, atomically.

## Other names

`ldih` multiplies its offset by 65,536, and `ldtls` gives the address of a `__thread` variable.
`vldr` and `ldder` also broadcast what they load along the row, and `vldc` and `lddec` along the
column.

| Is assembled as | Mnemonics |
|---|---|
"""
IN_WORDS = (Kind.CALL, Kind.JUMP, Kind.PUT, Kind.GET, Kind.STATUS, Kind.HOST, Kind.CHECK_STACK)


def row(opcode: Opcode, machine: swsim.Machine) -> str:
    is_worded = opcode.kind in IN_WORDS or opcode.meaning.startswith("the ")
    meaning = opcode.meaning if is_worded else f"`{opcode.meaning}`".replace("|", r"\|")
    lead = {Kind.BRANCH: "go to the label if ", Kind.STORE: "" if is_worded else "store "}
    cycles = latency(machine, "cpe", opcode).cycles if "d" in opcode.operands.split(", ") else ""
    name = f"`{opcode.name}`{' †' if opcode.is_ours else ''}"
    cells = name, opcode.operands, lead.get(opcode.kind, "") + meaning, opcode.view, opcode.pipe
    return f"| {' | '.join(cells)} | {cycles} |\n"


def page_text() -> str:
    machine = swsim.load_machine("sw26010")
    shown = [each for each in OPCODES.values() if not each.name.endswith(WIDE_SUFFIX)]
    others = [
        f"| `{name}` | {', '.join(f'`{x}`' for x in ALIASES if ALIASES[x] == name)} |\n"
        for name in sorted(set(ALIASES.values()))
    ]
    return "".join([INTRODUCTION, *(row(each, machine) for each in shown), OTHER_NAMES, *others])


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
