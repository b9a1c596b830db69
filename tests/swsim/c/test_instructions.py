"""Each row of the instruction table, and each alias, against a model and hand-worked values."""

import math
import random
import struct
from itertools import product

import numpy as np
import pytest

import swsim
from c_helpers import ONE_CPE, assembly_program, call_once, written
from instruction_model import FLOAT_TESTS, MATHS, MODELS, TESTS, bits, signed
from swkit.errors import InputError
from swsim.isa.instructions import ALIASES, OPCODES

WIDE = {"cpe.vector_bytes": 64}
CASES = 240
_FLOATS = [0.0, -0.0, 1.0, -1.5, 2.5, 0.1, math.inf, -math.inf, math.nan]
HARD = {
    "l": [0, 1, -1, 2, 63, 64, 0x80, -7, 2**31, 2**63 - 1, -(2**63), 0x123456789ABCDEF0,
          2**60 + 2**36 + 1, -0xF0F0F0F0F0F0F0F],
    "w": [0, 1, -1, 2, 31, 32, -7, 2**31 - 1, -(2**31), 0x12345678, -0xF0F0F0F, 0x3FC00000],
    "d": [*_FLOATS, 1 + 2**-30, 1 - 2**-30, -1.0, 5e-324, 1.7e308, 2.0**63],
    "s": [*_FLOATS[:5], *_FLOATS[6:], 1 + 2**-13, 1 - 2**-13, -1.0, 2.0**-149, 2.0**127],
}  # fmt: skip
# Which source is a count or a lane.
SMALL = {"sllow": 1, "srlow": 1, "vextf": 1, "vextw": 1, "vinsf": 2, "vinsw": 2, "vshff": 2}


def lanes_of(register, kind, size_bytes):
    dtype = {"l": "<i8", "w": "<i4"}.get(kind, "<f8")
    return register[:size_bytes].view(dtype).tolist()


def sources_of(name):
    return [role for role in OPCODES[name].operands.split(", ") if role != "d"]


def cases_for(name):
    """Registers a, b, c and d. Their low lanes have every pair of hard values."""
    model, rng = MODELS[name], random.Random(name)
    hard = HARD[model.reads]
    registers = np.frombuffer(rng.randbytes(CASES * 256), np.uint8).reshape(CASES, 4, 64).copy()
    lanes = registers.view({"l": "<i8", "w": "<i4"}.get(model.reads, "<f8"))
    lanes[:, :3].flat = rng.choices(hard, k=lanes[:, :3].size)
    pairs = list(product(hard, hard))
    lanes[: len(pairs), :2, 0] = pairs
    if model.reads in "ds":  # Fused, the product is exact, and this is not 0.
        small = 2**-30 if model.reads == "d" else 2**-13
        lanes[-2:, :3, 0] = [[1 + small, 1 - small, c] for c in (1, -1)]
    if (place := SMALL.get(name.removesuffix(".64"))) is not None:
        most = 17 if name.startswith(("vext", "vins")) else 520
        lanes[:, place, 0] = [rng.randrange(most) for _ in range(CASES)]
    if model.reads in "lw" and name.removeprefix("u").startswith(("div", "rem")):
        lanes[:, 1, 0][lanes[:, 1, 0] == 0] = 3
    return registers


def expected_register(name, registers):
    """Whatever the result does not cover is kept."""
    model, size_bytes = MODELS[name], 64 if name.endswith(".64") else 32
    sources = [lanes_of(x, model.reads, size_bytes) for x in registers[: len(sources_of(name))]]
    if model.form == "scalar":
        result = model.function(*(lanes[0] for lanes in sources))
    elif model.form == "each":
        result = [model.function(*lane) for lane in zip(*sources, strict=True)]
    else:
        result = model.function(*sources)
    if model.writes in "ds":
        data = np.array(result, "<f8").tobytes()
    elif not isinstance(result, list):
        data = struct.pack("<q", signed(result, 32 if model.writes == "w" else 64))
    else:
        width = 4 if model.writes == "w" else 8
        data = b"".join((lane % 256**width).to_bytes(width, "little") for lane in result)
    return data + registers[3].tobytes()[len(data) :]


def same_nans(data):
    """IEEE 754 does not say which NaN a result is."""
    numbers = np.frombuffer(data, "<f8")
    return np.where(np.isnan(numbers), np.nan, numbers).tobytes()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    text = ""
    for number, name in enumerate(MODELS):
        operands = ", ".join([*["$1", "$2", "$3"][: len(sources_of(name))], "$4"])
        loads = "; ".join(f"vldd.64 ${n + 1}, {64 * n}($16)" for n in range(4))
        text += f""".globl f{number}; f{number}: {loads}; {name} {operands}; vstd.64 $4, 192($16)
            ldi $16, 256($16); subl $17, 1, $17; bgt $17, f{number}; ret\n"""
    routines = swsim.compile(written(tmp_path_factory.mktemp("rows") / "rows.s", text))

    async def kernel(cpe):
        registers, found = cpe.ldm.alloc((CASES, 4, 64), np.uint8), {}
        for number, name in enumerate(MODELS):
            registers[:] = cases_for(name)
            await cpe.call(getattr(routines, f"f{number}"), registers, CASES)
            found[name] = np.array(registers[:, 3])
        return found

    return swsim.run(kernel, set=ONE_CPE | WIDE).value[0]


@pytest.mark.thorough
@pytest.mark.parametrize("name", MODELS)
def test_a_computing_instruction_agrees_with_the_model(name, results):
    for registers, found in zip(cases_for(name), results[name], strict=True):
        with np.errstate(all="ignore"):
            wanted, found = expected_register(name, registers), found.tobytes()
        if MODELS[name].writes in "ds":
            wanted, found = same_nans(wanted), same_nans(found)
        assert found.hex(" ", 8) == wanted.hex(" ", 8), registers.view("<u8")[:3, 0]


def run_lines(folder, lines, memory=b""):
    """Run some assembly with $16 at these bytes of the LDM. Gives $0, and the bytes afterwards."""
    routines = swsim.compile(written(folder / "f.s", f".globl f\nf: {lines}\nret\n"))

    async def kernel(cpe):
        local = cpe.ldm.alloc(256, np.uint8)
        local[: len(memory)] = list(memory)
        return await cpe.call(routines.f, local), local.tobytes()

    return swsim.run(kernel, set=ONE_CPE | WIDE | {"mpe.spawn_join_cycles": 0}).value[0]


def doubles(*numbers):
    return "; ".join(f"mov {bits(x)}, ${n}" for n, x in enumerate(numbers, 1))


BY_HAND = {
    "mov 0x7fffffff, $1; addw $1, 1, $0": -(2**31),
    "mov 0x7fffffff, $1; addl $1, 1, $0": 2**31,
    "mov 65536, $1; mulw $1, 65537, $0": 65536,
    "mov -7, $1; divl $1, 2, $0": -3,
    "mov -7, $1; remw $1, 2, $0": -1,
    "mov 1 << 63, $1; divl $1, -1, $0": -(2**63),
    "mov -1, $1; umulh $1, $1, $0": -2,
    "mov -1, $1; zapnot $1, 0x0d, $0": 0xFFFF00FF,
    "mov -16, $1; srl $1, 60, $0": 15,
    "mov 3, $1; s8subl $1, 30, $0": -6,
    "mov 5, $31; addl $31, 2, $0": 2,
    "vldd $31, 0($16); faal $31, 0($16); ldl $31, 0($16); vextf $31, 0, $0": 0,
    "selge $31, 8, 9, $0": 8,
    "mov 5, $1; vcpyw $1, $1; vaddw $1, -6, $1; vextw $1, 7, $0": -1,
    "mov 9, $1; vcpyf $1, $1; addl $1, 1, $1; vextf $1, 3, $2; s8addl $1, $2, $0": 89,
    "mov 1, $1; sllow $1, 130, $1; vextf $1, 2, $0": 4,
    "vinsf 7, $31, 3, $1; vshff $1, $31, 0x30, $1; vextf $1, 2, $0": 7,
    # (1 + e)(1 - e) is 1 - e e, which a product alone rounds to 1.
    doubles(1 + 2**-30, 1 - 2**-30, 1) + "; fmsd $1, $2, $3, $0": bits(-(2**-60)),
    doubles(1 + 2**-30, 1 - 2**-30, 1) + "; fmuld $1, $2, $0; fsubd $0, $3, $0": 0,
    doubles(1 + 2**-13, 1 - 2**-13, 1) + "; vnmas $1, $2, $3, $0": bits(2**-26),
    doubles(1, 2**-24) + "; fadds $1, $2, $0": bits(1),
    doubles(math.nan) + "; fcmpeq $1, $1, $0": 0,
    doubles(math.nan) + "; fcmpun $1, $31, $0": bits(2),
    doubles(-2.5) + "; fcvtdl $1, $0": -2,
    doubles(-2.5) + "; fcvtdl_g $1, $0": -3,
    "mov 100, $1; ldi $0, -3($1)": 97,
    "ldlit $0, 0x123456789": 0x123456789,
    "mov 4, $0; nop; check_stack": 4,
    "mov 1, $0; br 1f; mov 2, $0; 1:": 1,
    "bsr $1, 1f; 2: mov 9, $0; ret; 1: ldi $2, 2b; subl $1, $2, $0": 0,
    "ldi $1, 1f; jmp $2, ($1); mov 9, $0; ret; 1: subl $1, $2, $0": 8,
    "nop; nop; nop; nop; rcsr $0, 4": 2,
    "rcsr $1, 0x34; rcsr $2, 0x35; rcsr $3, 0x36; s4addl $1, $2, $0; s4addl $0, $3, $0": 20,
    "mov 1, $0; rcsr $0, 5": 0,
}
OF_ALIASES = {
    "or": ("mov 12, $1; or $1, 10, $0", 14),
    "andnot": ("mov 12, $1; andnot $1, 10, $0", 4),
    "call": ("mov $26, $9; ldi $1, 1f; call $26, ($1), f; mov 5, $0; ret ($9); 1: mov 4, $0", 5),
    "ret": ("mov 3, $0; ret $31, ($26), 1; mov 4, $0", 3),
    "rtc": ("nop; nop; nop; nop; rtc $0", 2),
    "vshfw": ("vinsw 9, $31, 6, $1; vshfw $31, $1, 0x60, $1; vextw $1, 1, $0", 9),
    "unop": ("mov 3, $0; unop", 3),
    "memb": ("mov 3, $0; memb", 3),
    "wcsr": ("mov 3, $0; wcsr $0, 5", 3),
    "ldih": ("mov 5, $1; ldih $0, -2($1)", -131067),
    "ldtls": (".section .private; x: .quad 1, 42; .text; ldtls $1, x; ldl $0, 8($1)", 42),
} | {
    name: (f"mov -5, $1; {name} $1, $0", -5)
    for name in ("fmov", "fcvtsd", "itofd", "ftoid", "ifmovd", "fimovd")
} | {
    # 12 and 10 have each pair of bits once, so they give the table itself.
    f"vlog2x{table:x}": (f"mov 12, $1; vlog2x{table:x} $1, 10, $0; and $0, 15, $0", table)
    for table in range(16)
}  # fmt: skip


@pytest.mark.parametrize(("lines", "wanted"), [*BY_HAND.items(), *OF_ALIASES.values()])
def test_a_value_worked_by_hand(lines, wanted, tmp_path):
    assert run_lines(tmp_path, lines)[0] == wanted


BRANCHES = {f"b{name}": ("l", test) for name, test in TESTS.items()}
BRANCHES |= {f"fb{name}": ("d", test) for name, test in FLOAT_TESTS.items()}


@pytest.mark.parametrize("name", BRANCHES)
def test_a_branch_is_taken_on_its_condition(name, tmp_path):
    kind, test = BRANCHES[name]
    lines = [
        f"mov {x if kind == 'l' else bits(x)}, $1; {name} $1, 1f; bis $0, 1 << {n}, $0; 1:"
        for n, x in enumerate(HARD[kind])
    ]
    not_taken = sum(1 << n for n, x in enumerate(HARD[kind]) if not test(x))
    assert run_lines(tmp_path, "\n".join(lines))[0] == not_taken


DATA = bytes(range(0x80, 0xC0))
AS_DOUBLES = np.frombuffer(DATA, "<f4").astype("<f8").tobytes()
LOADS = {
    "ldbu": DATA[:1] + bytes(7), "ldhu": DATA[:2] + bytes(6), "ldw": DATA[:4] + b"\xff" * 4,
    "ldl": DATA[:8], "fldd": DATA[:8], "flds": AS_DOUBLES[:8],
    "vldd": DATA[:32], "vlds": AS_DOUBLES[:32], "vldd.64": DATA, "vlds.64": AS_DOUBLES[:64],
    "ldwe": DATA[:4] * 8, "ldse": AS_DOUBLES[:8] * 4, "ldde": DATA[:8] * 4,
    "ldwe.64": DATA[:4] * 16, "ldse.64": AS_DOUBLES[:8] * 8, "ldde.64": DATA[:8] * 8,
}  # fmt: skip
STORES = {
    "stb": AS_DOUBLES[:1], "sth": AS_DOUBLES[:2], "stw": AS_DOUBLES[:4], "stl": AS_DOUBLES[:8],
    "fstd": AS_DOUBLES[:8], "fsts": DATA[:4], "vsts": DATA[:16], "vsts.64": DATA[:32],
    "vstd": AS_DOUBLES[:32], "vstd.64": AS_DOUBLES[:64],
}  # fmt: skip


@pytest.mark.parametrize("name", LOADS)
def test_a_load_fills_only_its_lanes(name, tmp_path):
    lines = f"vldd.64 $1, 0($16); {name} $1, 64($16); vstd.64 $1, 128($16)"
    _, memory = run_lines(tmp_path, lines, b"?" * 64 + DATA)
    assert memory[128:192] == LOADS[name].ljust(64, b"?")


@pytest.mark.parametrize("name", STORES)
def test_a_store_writes_only_its_bytes(name, tmp_path):
    lines = f"vldd.64 $1, 0($16); {name} $1, 128($16)"
    _, memory = run_lines(tmp_path, lines, AS_DOUBLES[:64] + b"?" * 192)
    assert memory[64:] == b"?" * 64 + STORES[name].ljust(128, b"?")


@pytest.mark.parametrize("size", ["d", "w"])
@pytest.mark.parametrize("offset", [4, 13, 31])
def test_two_parts_make_an_unaligned_vector(size, offset, tmp_path):
    lines = f"""vld{size}_ul $1, {offset}($16); vld{size}_uh $2, {offset + 32}($16)
        vstd $1, 64($16); vbisw $1, $2, $1
        vst{size}_ul $1, 139($16); vst{size}_uh $1, 171($16)"""
    _, memory = run_lines(tmp_path, lines, DATA + b"?" * 192)
    assert memory[64:96] == DATA[offset:32] + bytes(offset)
    assert memory[96:] == b"?" * 43 + DATA[offset : offset + 32] + b"?" * 85


@pytest.mark.parametrize(
    ("line", "gives", "leaves"),
    [
        ("faaw $0, 0($16)", -1, 5 * 2**32),
        ("faal $0, 0($16)", 6 * 2**32 - 1, 6 * 2**32),
        ("mov 4, $1; vinsf 3, $1, 1, $1; updt $1, 0($16)", 0, 5 * 2**32 + 2),
        ("mov 6, $1; vinsf 3, $1, 1, $1; updt $1, 0($16)", 0, 6 * 2**32 - 4),
    ],
)
def test_an_atomic_changes_only_its_word(line, gives, leaves, tmp_path):
    routines = swsim.compile(written(tmp_path / "f.s", f".globl f; f: {line}; ret"))
    word = np.array([6 * 2**32 - 1])
    assert (call_once(routines.f, word).value, word[0]) == ([gives], leaves)


@pytest.mark.parametrize("name", MATHS)
def test_a_maths_routine(name, tmp_path):
    count, lines, wanted = len(sources_of(f"lib.{name}")), [], []
    firsts = {"acosh": [1.5], "round": [2.5, -0.75], "rint": [2.5, -0.75]}.get(name, [0.75, 0.125])
    for first, suffix in product(firsts, ("", "f")):
        operands = ", ".join(["$1", "$2"][:count])
        store = f"fstd $3, {8 * len(wanted)}($16)"
        lines.append(f"{doubles(first, -0.4375)}; lib.{name}{suffix} {operands}, $3; {store}")
        exact = MATHS[name](*(first, -0.4375)[:count])
        wanted.append(pytest.approx(exact, rel=3e-7 if suffix else 1e-14))
    found = np.frombuffer(run_lines(tmp_path, "\n".join(lines))[1])[: len(wanted)]
    assert found.tolist() == wanted
    assert found[1::2].astype(np.float32).tolist() == found[1::2].tolist()


# On a mesh of 2 x 2, CPE 0 runs the first line, and the CPE that is named the second.
TRANSFERS = {
    ("putr", "getr"): ("vldd $1, 0($16); putr $1, 1", 1, "getr $1", DATA[:32]),
    ("putc", "getc"): ("vldd $1, 0($16); mov 8, $2; putc $1, $2", 2, "getc $1", DATA[:32]),
    ("putd", "getd"): ("vldd $1, 0($16); putd $1, 3", 3, "getd $1, 0", DATA[:32]),
    ("vldr",): ("vldr $1, 32($16)", 1, "getr $1", DATA[32:]),
    ("vldc",): ("vldc $1, 32($16)", 2, "getc $1", DATA[32:]),
    ("ldder",): ("ldder $1, 8($16)", 1, "getr $1", DATA[8:16] * 4),
    ("lddec",): ("lddec $1, 8($16)", 2, "getc $1", DATA[8:16] * 4),
}


@pytest.mark.parametrize(("send", "receiver", "receive", "wanted"), TRANSFERS.values())
def test_a_bus_carries_all_32_bytes(send, receiver, receive, wanted, tmp_path):
    text = f".globl send, receive; send: {send}; ret; receive: {receive}; vstd $1, 0($16); ret"
    routines = swsim.compile(written(tmp_path / "f.s", text))

    async def kernel(cpe):
        local = cpe.ldm.alloc(64, np.uint8)
        local[:] = list(DATA) if cpe.id == 0 else 0
        if cpe.id in (0, receiver):
            await cpe.call(routines.receive if cpe.id else routines.send, local)
        return local.tobytes()

    mesh = {"mesh.rows": 2, "mesh.cols": 2, "regbus.diagonal_links": True}
    assert swsim.run(kernel, set=mesh).value[receiver] == wanted + bytes(32)


BARRIERS = {"synr": ("255", {4, 5}), "sync": ("5", {1, 5}), "syna": ("0x0306", {2, 3, 4, 5})}


@pytest.mark.parametrize("name", BARRIERS)
def test_a_barrier_holds_the_cpes_of_its_mask(name, tmp_path):
    mask, members = BARRIERS[name]
    routines = swsim.compile(written(tmp_path / "f.s", f".globl f; f: {name} {mask}; ret"))

    async def kernel(cpe):
        if cpe.id in members:
            await cpe.compute(1000 if cpe.id == 5 else 1)
            await cpe.call(routines.f)
        return cpe.now

    ends = swsim.run(kernel, set={"mesh.rows": 3, "mesh.cols": 2, "mpe.spawn_join_cycles": 0}).value
    # 14 cycles for each line, and 5 for the return.
    assert {ends[cpe] for cpe in members} == {1000 + (28 if name == "syna" else 14) + 5}


def test_dma_and_a_library_call(tmp_path):
    text = """.globl f; f: mov 16, $1; vinsw 1 << 24, $1, 1, $1; ldi $2, 16($17)
        vinsw $2, $1, 2, $1; dma $1, $16, $17
        1: ldw $3, 0($2); beq $3, 1b
        library athread_get_max_threads; ret"""
    routines = swsim.compile(written(tmp_path / "f.s", text + "; br athread_get_max_threads"))

    async def kernel(cpe):
        local = cpe.ldm.alloc(5, np.int32)
        return await cpe.call(routines.f, np.arange(5, 9, dtype=np.int32), local), local.tolist()

    assert swsim.run(kernel, set=ONE_CPE).value == [(1, [5, 6, 7, 8, 1])]


def test_no_row_and_no_alias_is_left_out():
    by_hand = {line.split()[0] for lines in BY_HAND for line in lines.split("; ")}
    parts = [f"v{verb}{size}_u{half}" for verb, size, half in product(("ld", "st"), "dw", "lh")]
    maths = [f"lib.{name}{suffix}" for name, suffix in product(MATHS, ("", "f"))]
    tested = {*MODELS, *by_hand, *OF_ALIASES, *BRANCHES, *LOADS, *STORES, *BARRIERS, *parts, *maths}
    tested |= {name for names in TRANSFERS for name in names}
    assert {*OPCODES, *ALIASES} - tested == {"faaw", "updt", "dma", "library"}  # Each has a test.


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("vmadd $1, $2, $3, $4", "the instruction vmadd is not supported. Did you mean"),
        ("addl $1, $2", "addl takes the operands `a, b, d`"),
        ("addl $1, $32, $2", "'$32' is not a register"),
        ("addl $1, $2, 3", "'3' is not a register"),
        ("faddd $f1, $f2, $f3", "$f1 is a float register of the MPE"),
        ("faddd $1, 2, $3", "faddd takes registers"),
        ("vextf $1, 4, $2", "vextf has lanes 0 to 3, and no lane 4"),
        ("vinsw $1, $2, -1, $2", "vinsw has lanes 0 to 7, and no lane -1"),
        ("rcsr $1, 99", "this status register is not supported"),
        ("getd $1, 4", "getd needs a direction from 0 to 3"),
        ("getd $1, 3", "getd needs regbus.diagonal_links"),
        ("vmad.64 $1, $2, $3, $4", "vmad.64 needs cpe.vector_bytes of 64"),
        ("beq $1, 12", "beq needs a label"),
        ("beq $1, nowhere", "nowhere is not defined"),
        ("beq $1, 7f", "no label 7 is there to go to"),
        ("far = kernel + 100000; br far", "br goes to a place where there is no code"),
        ("far = kernel - 3; bsr $26, far", "bsr goes to a place where there is no code"),
        ("kernel: nop", "the label kernel is defined twice"),
        ("ldl $1, 1 +($2)", "cannot read '1 +'"),
        ("ldl $1, 0($2) !odd", "the relocation !odd is not supported"),
        (".quad 1", "data among instructions is not supported"),
        (".data; nop", "nop is in a section of data"),
        (".incbin", "the directive .incbin is not supported"),
        (".rept 3", "this .rept has no .endr"),
    ],
)
def test_an_error_names_its_line(line, message, tmp_path):
    program = assembly_program(tmp_path, f".globl kernel\nkernel:\n{line}\nret\n")
    with pytest.raises(InputError) as caught:
        swsim.run(program)
    assert f"slave.s:3: {message}" in str(caught.value)


def test_the_mpe_has_no_buses(tmp_path):
    with pytest.raises(InputError, match=r"host.s:2: getr is an instruction of the CPEs"):
        swsim.run(written(tmp_path / "host.s", ".globl main\nmain: getr $1\nret"))
