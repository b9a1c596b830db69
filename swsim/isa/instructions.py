"""The instruction table. The assembler, the interpreter, the scheduler and the manual read it.

A `meaning` is a Python expression for one lane of the result. In it `a`, `b` and `c` are that
lane of the sources, `m` that lane of memory, `i` the lane's number, and `a[n]` lane n of a
source, or 0 if there is none. `meanings` compiles it.

A `view` says how the sources are read and, after a `>`, how the result is written if that
differs: b, h, w and l are integers of 8, 16, 32 and 64 bits, s is a float and d a double. A
capital is a vector of them. In a register a float takes 64 bits, in the format of a double, and
a scalar w is sign-extended. A scalar result changes only the low 64 bits.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Final, Literal

REGISTERS: Final = 32
RESULT, FRAME_POINTER, RETURN_ADDRESS, STACK_POINTER, ZERO = 0, 15, 26, 30, 31
ARGUMENTS: Final = range(16, 22)
"""Further arguments lie on the stack, 8 bytes each, from the stack pointer up."""
VECTOR_BYTES: Final = 32
WIDE_BYTES: Final = 64
WIDE_SUFFIX: Final = ".64"
"""Makes a vector instruction one of 64 bytes, which only what-if machines have."""

ELEMENT_BYTES: Final = {"b": 1, "h": 2, "w": 4, "l": 8, "s": 4, "d": 8}

Pipe = Literal["P0", "P1", "either"]


class Kind(IntEnum):
    """What the interpreter does besides computing a meaning."""

    COMPUTE = 0
    LOAD = 1
    STORE = 2
    BRANCH = 3
    CALL = 4
    JUMP = 5
    PUT = 6
    GET = 7
    DIVIDE = 8
    """It holds the divider."""
    ROUTINE = 9
    """It stands for a routine of the maths library, and holds both pipes to its end."""
    STATUS = 10
    HOST = 11
    """The front end carries it out."""
    CHECK_STACK = 12


@dataclass(frozen=True)
class Opcode:
    """One row of the table."""

    name: str
    operands: str
    """In their written order: sources a, b and c, the result d, memory m, and a label."""
    meaning: str
    view: str = "l"
    pipe: Pipe = "either"
    latency: str = "int_op_cycles"
    """The key of the core's parameter that gives it."""
    extra_cycles: int = 0
    """Added to that parameter."""
    kind: Kind = Kind.COMPUTE
    flops: int = 0
    """In each lane."""
    is_ours: bool = False
    """It is not known to exist on the chip: it stands for a macro, or serves a what-if."""
    vector_bytes: int = VECTOR_BYTES

    @property
    def reads(self) -> str:
        """The view of the sources."""
        return self.view[0]

    @property
    def writes(self) -> str:
        """The view of the result."""
        return self.view[-1]

    @property
    def is_vector(self) -> bool:
        """Whether it reads or writes more than the low lane."""
        return not self.view.islower()

    def lanes(self, view: str) -> int:
        """How many elements a register holds in a view."""
        return 1 if view.islower() else self.vector_bytes // (4 if view == "W" else 8)

    @property
    def access_bytes(self) -> int:
        """Of a load or store."""
        view = self.reads if self.kind is Kind.LOAD else self.writes
        return self.lanes(view) * ELEMENT_BYTES[view.lower()]

    @property
    def total_flops(self) -> int:
        """Of all its lanes."""
        return self.flops * self.lanes(self.writes)


def _rows(operands: str, meanings: dict[str, str], **shared: object) -> Iterator[Opcode]:
    for name, meaning in meanings.items():
        yield Opcode(name, operands, meaning, **shared)  # type: ignore[arg-type]


_ARITHMETIC: Final = {
    "add": "a + b", "sub": "a - b",
    "s4add": "4 * a + b", "s4sub": "4 * a - b", "s8add": "8 * a + b", "s8sub": "8 * a - b",
}  # fmt: skip
_LOGIC: Final = {
    "and": "a & b", "bic": "a & ~b", "bis": "a | b", "ornot": "a | ~b", "xor": "a ^ b",
    "eqv": "a ^ ~b",
}  # fmt: skip
_SHIFTS: Final = {"sll": "a << b", "srl": "srl(a, b)", "sra": "a >> b"}
_COMPARISONS: Final = {
    "eq": "a == b", "lt": "a < b", "le": "a <= b", "ult": "below(a, b)", "ule": "not below(b, a)",
}  # fmt: skip
_SIGNS: Final = {
    "eq": "a == 0", "ne": "a != 0", "lt": "a < 0", "le": "a <= 0", "gt": "a > 0", "ge": "a >= 0",
}  # fmt: skip
_CONDITIONS: Final = _SIGNS | {"lbc": "a & 1 == 0", "lbs": "a & 1 == 1"}
_FLOAT_COMPARISONS: Final = {"eq": "a == b", "lt": "a < b", "le": "a <= b", "un": "unordered(a, b)"}
_FUSED: Final = {
    "ma": "fma(a, b, c)", "ms": "fma(a, b, -c)", "nma": "fma(-a, b, c)", "nms": "fma(-a, b, -c)",
}  # fmt: skip
_SIGN_COPIES: Final = {
    "cpys": "a & 1 << 63 | b & ~(1 << 63)",
    "cpysn": "~a & 1 << 63 | b & ~(1 << 63)",
    "cpyse": "a & -1 << 52 | b & ~(-1 << 52)",
}


def _named(form: str, meanings: dict[str, str], meaning_form: str = "{}") -> dict[str, str]:
    return {form.format(key): meaning_form.format(text) for key, text in meanings.items()}


def _integers() -> Iterator[Opcode]:
    for view in "wl":
        yield from _rows("a, b, d", _named("{}" + view, _ARITHMETIC), view=view)
        yield Opcode(f"mul{view}", "a, b, d", "a * b", view, "P0", "int_multiply_cycles")
        quotients = {"div": "a // b", "rem": "a % b", "udiv": "udiv(a, b)", "urem": "urem(a, b)"}
        yield from _rows(
            "a, b, d", _named("{}" + view, quotients),
            view=view, pipe="P0", latency="int_divide_cycles", kind=Kind.DIVIDE, is_ours=True,
        )  # fmt: skip
    yield Opcode("umulh", "a, b, d", "high_product(a, b)", "l", "P0", "int_multiply_cycles")
    yield from _rows("a, b, d", _LOGIC | _SHIFTS | _named("cmp{}", _COMPARISONS))
    yield from _rows("a, b, d", {"zap": "a & ~byte_mask(b)", "zapnot": "a & byte_mask(b)"})
    yield from _rows("a, b, c, d", _named("sel{}", _CONDITIONS, "b if {} else c"))
    extensions = {"sextb": "a << 56 >> 56", "sexth": "a << 48 >> 48", "sextw": "a << 32 >> 32"}
    counts = {"ctpop": "ones(a)", "ctlz": "leading_zeros(a)", "cttz": "trailing_zeros(a)"}
    yield from _rows("a, d", {"mov": "a"} | extensions | counts)
    yield Opcode("ldi", "d, m", "b")  # The assembler makes the offset a literal of b.
    yield Opcode("ldlit", "d, b", "b", "l", "P1", "access_cycles", is_ours=True)


def _floats() -> Iterator[Opcode]:
    piped = {"pipe": "P0", "latency": "chained_flop_cycles"}
    for prefix, case in (("f", str.lower), ("v", str.upper)):
        for size in "ds":
            form, view = prefix + "{}" + size, case(size)
            plain = {"add": "a + b", "sub": "a - b", "mul": "a * b"}
            yield from _rows("a, b, d", _named(form, plain), view=view, flops=1, **piped)
            yield from _rows("a, b, c, d", _named(form, _FUSED), view=view, flops=2, **piped)
            divider = {"view": view, "pipe": "P0", "kind": Kind.DIVIDE, "flops": 1}
            quotient, root = {form.format("div"): "a / b"}, {form.format("sqrt"): "sqrt(a)"}
            yield from _rows("a, b, d", quotient, latency="divide_cycles", **divider)
            yield from _rows("a, d", root, latency="sqrt_cycles", **divider)
        name = "fcmp{}" if prefix == "f" else "vfcmp{}"
        comparisons = _named(name, _FLOAT_COMPARISONS, "2.0 if {} else 0.0")
        yield from _rows("a, b, d", comparisons, view=case("d"), **piped)
        selections = _named(prefix + "sel{}", _SIGNS, "b if {} else c")
        yield from _rows("a, b, c, d", selections, view=case("d"), pipe="P0")
        yield from _rows("a, b, d", _named(prefix + "{}", _SIGN_COPIES), view=case("l"), pipe="P0")
    yield from _rows("a, d", {"fabs": "a & ~(1 << 63)", "fneg": "a ^ 1 << 63"}, pipe="P0")
    for name, view in {"ld": "l>d", "ls": "l>s", "ds": "d>s", "dl_z": "d>l"}.items():
        yield from _rows("a, d", {f"fcvt{name}": "a"}, view=view, **piped)
    roundings = {"": "rint(a)", "_n": "floor(a)", "_p": "ceil(a)", "_g": "round(a)"}
    yield from _rows("a, d", _named("fcvtdl{}", roundings), view="d>l", **piped)
    ours = {"is_ours": True, **piped}
    yield from _rows("a, d", {"fcvtuld": "unsigned_to_double(a)"}, view="l>d", **ours)
    yield from _rows("a, d", {"fcvtuls": "unsigned_to_float(a)"}, view="l>s", **ours)
    yield from _rows("a, d", {"fcvtdul_z": "to_unsigned(a)"}, view="d>l", **ours)
    yield from _rows("a, d", {"vfcvtds": "a"}, view="D>S", **ours)
    yield Opcode("fimovs", "a, d", "bits(a)", "s>w", "P0")
    yield Opcode("ifmovs", "a, d", "float_of(a)", "w>s", "P0")


def _vectors() -> Iterator[Opcode]:
    words = _named("v{}w", {"add": "a + b", "sub": "a - b"} | _LOGIC)
    shifts = {"sll": "a << b[0]", "srl": "srl(a, b[0])", "sra": "a >> b[0]"}
    words |= _named("v{}w", shifts | {"rol": "a << b[0] | srl(a, -b[0])"})
    yield from _rows("a, b, d", words | _named("vcmp{}w", _COMPARISONS), view="W", pipe="P0")
    selections = _named("vsel{}w", _CONDITIONS, "b if {} else c")
    yield from _rows("a, b, c, d", selections, view="W", pipe="P0")
    longs = {
        "vaddl": "a + b",
        "vsubl": "a - b",
        "sllow": "funnel_left(a[i - (b[0] >> 6)], a[i - (b[0] >> 6) - 1], b[0])",
        "srlow": "funnel_right(a[i + (b[0] >> 6) + 1], a[i + (b[0] >> 6)], b[0])",
    }
    yield from _rows("a, b, d", longs, view="L", pipe="P0")
    for letter, view in (("f", "L"), ("w", "W")):
        yield Opcode(f"vext{letter}", "a, b, d", "a[b[0]]", f"{view}>{view.lower()}", "P0")
        yield Opcode(f"vins{letter}", "a, b, c, d", "a[0] if i == c[0] else b", view, "P0")
        yield Opcode(f"vcpy{letter}", "a, d", "a[0]", view, "P0")
    shuffle = "(b if i & 2 == 0 else a)[i & 4 | c[0] >> 2 * (i & 3) & 3]"
    yield Opcode("vshff", "a, b, c, d", shuffle, "L", "P0")
    shuffle = "(b if i & 4 == 0 else a)[i & 8 | c[0] >> 4 * (i & 7) & 7]"
    yield Opcode("vshuffle", "a, b, c, d", shuffle, "W", "P0")
    # Programs only test it against 0.
    found = " | ".join(f"(a[{lane}] == b[0])" for lane in range(8))
    yield Opcode("vmatch", "a, b, d", found, "W>l", "P0")
    terms = ("~a & ~b", "~a & b", "a & ~b", "a & b")
    by_table = " | ".join(f"{term} & -(c[0] >> {bit} & 1)" for bit, term in enumerate(terms))
    yield Opcode("vlog2x", "a, b, c, d", by_table, "W", "P0")
    yield Opcode("vfmov", "a, d", "a", "L", "P0")


def _accesses() -> Iterator[Opcode]:
    loads = {"ldbu": "b>l", "ldhu": "h>l", "ldw": "w", "ldl": "l", "flds": "s", "fldd": "d"}
    loads |= {"vlds": "S", "vldd": "L", "ldwe": "w>W", "ldse": "s>S", "ldde": "l>L"}
    stores = {"stb": "l>b", "sth": "l>h", "stw": "w", "stl": "l", "fsts": "s", "fstd": "d"}
    stores |= {"vsts": "S", "vstd": "L"}
    for name, view in loads.items():
        meaning, extra = "m" if view[0].isupper() else "m[0]", 0 if view.islower() else 1
        yield Opcode(name, "d, m", meaning, view, "P1", "access_cycles", extra, Kind.LOAD)
    for name, view in stores.items():
        yield Opcode(name, "a, m", "a", view, "P1", "access_cycles", 0, Kind.STORE)
    for name, view in (("faaw", "w"), ("faal", "l")):
        yield Opcode(name, "d, m", "m[0]", view, "P1", "access_cycles", 0, Kind.LOAD)


def _control() -> Iterator[Opcode]:
    branch = {"pipe": "P1", "kind": Kind.BRANCH}
    yield from _rows("a, label", _named("b{}", _CONDITIONS), **branch)
    yield from _rows("a, label", _named("fb{}", _SIGNS), view="d", **branch)
    yield Opcode("br", "label", "True", "l", "P1", kind=Kind.BRANCH)
    yield Opcode("bsr", "d, label", "call; d gets the return address", pipe="P1", kind=Kind.CALL)
    jump = "go to the address in b; d gets the return address"
    yield Opcode("jmp", "d, m", jump, pipe="P1", kind=Kind.JUMP)
    yield Opcode("nop", "", "0")


def _communication() -> Iterator[Opcode]:
    for letter, line in (("r", "row"), ("c", "column"), ("d", "diagonal link")):
        shared = {"view": "L", "pipe": "P1", "is_ours": letter == "d"}
        put = {f"put{letter}": f"send a to place b on the {line}"}
        get = {f"get{letter}": f"take the oldest packet from the {line}"}
        yield from _rows("a, b", put, kind=Kind.PUT, **shared)
        yield from _rows("d, b" if letter == "d" else "d", get, kind=Kind.GET, **shared)
    yield Opcode("rcsr", "d, b", "read status register b", pipe="P1", kind=Kind.STATUS)
    host = {"pipe": "P1", "kind": Kind.HOST}
    barriers = {"synr": "row barrier with mask a", "sync": "column barrier with mask a"}
    yield from _rows("a", barriers, **host)
    yield from _rows("a", {"syna": "array barrier with mask a"}, is_ours=True, **host)
    start = "start the DMA of descriptor a, between main memory at b and the LDM at c"
    yield from _rows("a, b, c", {"dma": start}, **host)
    yield from _rows(
        "a, m", {"updt": "atomic update: lane 0 of a chooses, lane 1 is added"}, **host
    )
    yield from _rows("label", {"library": "a call that the simulator serves"}, is_ours=True, **host)
    parts = {"vldd_ul": "d, m", "vldd_uh": "d, m", "vstd_ul": "a, m", "vstd_uh": "a, m"}
    for name, operands in parts.items():
        part = (
            "from the address to the next" if name[-1] == "l" else "before the address, to the last"
        )
        kind = Kind.LOAD if "ld" in name else Kind.STORE
        meaning = f"the bytes {part} multiple of 32"
        yield Opcode(name, operands, meaning, "L", "P1", "access_cycles", 1, kind)
    meaning = "fault if the stack has overflowed; it takes no time"
    yield Opcode("check_stack", "", meaning, kind=Kind.CHECK_STACK, is_ours=True)


MATHS: Final = {
    "exp_cycles": "exp exp2 expm1 sinh cosh tanh erf erfc fmod/2 remainder/2 hypot/2",
    "log_cycles": "log log2 log10 log1p",
    "sin_cycles": "sin cos tan asin acos atan atan2/2",
    "pow_cycles": "pow/2 cbrt asinh acosh atanh tgamma lgamma",
    "chained_flop_cycles": "floor ceil trunc round rint fmin/2 fmax/2",
}
"""The functions that each parameter prices, with the number of their arguments if it is not 1."""


def _maths() -> Iterator[Opcode]:
    for key, functions in MATHS.items():
        for function in functions.split():
            name, sources = function.removesuffix("/2"), "a, b" if "/" in function else "a"
            for suffix, view in (("", "d"), ("f", "s")):
                described = f"lib.{name}{suffix}", f"{sources}, d", f"{name}({sources})", view
                yield Opcode(*described, "P0", key, kind=Kind.ROUTINE, is_ours=True)


def _table() -> Iterator[Opcode]:
    for family in (_integers, _floats, _vectors, _accesses, _control, _communication, _maths):
        for opcode in family():
            yield opcode
            if opcode.is_vector and family is not _communication:
                wide = opcode.name + WIDE_SUFFIX
                yield replace(opcode, name=wide, vector_bytes=WIDE_BYTES, is_ours=True)


OPCODES: Final = {opcode.name: opcode for opcode in _table()}
FIRST_NUMBER: Final = len(Kind)
NUMBERS: Final = {name: number for number, name in enumerate(OPCODES, FIRST_NUMBER)}
"""What the interpreter dispatches on. The numbers below them are the kinds."""

ATOMICS: Final = ("faaw", "faal")
"""Loads that also add 1 to what they read, in one step."""
PARTIAL_ACCESSES: Final = ("vldd_ul", "vldd_uh", "vstd_ul", "vstd_uh")

ALIASES: Final = {
    "or": "bis", "andnot": "bic", "call": "jmp", "ret": "jmp", "rtc": "rcsr",
    "fmov": "mov", "fcvtsd": "mov", "itofd": "mov", "ftoid": "mov", "ifmovd": "mov",
    "fimovd": "mov", "unop": "nop", "memb": "nop", "wcsr": "nop", "ldih": "ldi", "ldtls": "ldi",
    "vldw_ul": "vldd_ul", "vldw_uh": "vldd_uh", "vstw_ul": "vstd_ul", "vstw_uh": "vstd_uh",
    "vldr": "vldd", "vldc": "vldd", "ldder": "ldde", "lddec": "ldde", "vshfw": "vshuffle",
    **{f"vlog2x{table:x}": "vlog2x" for table in range(16)},
}  # fmt: skip
"""Mnemonics that the assembler turns into another, with what it does to their operands."""
BARRIER_SCOPES: Final = {"synr": "row", "sync": "col", "syna": "array"}
BROADCAST_LOADS: Final = {"vldr": "putr", "vldc": "putc", "ldder": "putr", "lddec": "putc"}

# The status registers that `rcsr` reads.
ID, ROW, COLUMN, CORE_GROUP, CYCLES = range(5)
ROW_IS_EMPTY, COLUMN_IS_EMPTY, SEND_IS_FULL = 0x34, 0x35, 0x36
EVENT_COUNTERS: Final = range(5, 9)
"""They read as 0."""
STATUS_REGISTERS: Final = (*range(9), ROW_IS_EMPTY, COLUMN_IS_EMPTY, SEND_IS_FULL)


def opcode_of(mnemonic: str) -> Opcode | None:
    """The row that a mnemonic, or an alias, stands for."""
    return OPCODES.get(ALIASES.get(mnemonic, mnemonic))
