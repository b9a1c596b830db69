"""The IR's operations on numbers and vectors. Without an instruction, they go by lanes."""

from collections.abc import Callable, Sequence
from typing import Final

from swsim.compiler import integers
from swsim.compiler.code import Builder, Held, sized
from swsim.compiler.integers import Condition
from swsim.compiler.ir import I64, Type, Unsupported, integer, vector
from swsim.isa.instructions import OPCODES, ZERO

_LOGIC: Final = {"and": "vandw", "or": "vbisw", "xor": "vxorw"}
_WORD_SHIFTS: Final = {"shl": "vsllw", "lshr": "vsrlw", "ashr": "vsraw"}
_ORDERED: Final = {"oeq": "eq", "olt": "lt", "ole": "le", "uno": "un"}
_NEGATIONS: Final = {
    "une": "oeq", "uge": "olt", "ugt": "ole", "ule": "ogt", "ult": "oge", "ord": "uno",
    "ueq": "one", "true": "false",
}  # fmt: skip


def instruction(builder: Builder, mnemonic: str, own_type: Type, *sources: int | str) -> Held:
    """The result of one instruction, in the form for the type's width."""
    return Held(own_type, (builder.compute(sized(mnemonic, own_type.register_bytes), *sources),))


def floating(builder: Builder, stem: str, *operands: Held) -> Held:
    """A float instruction, such as "add" or "ma", on scalars or on vectors."""
    own_type = operands[0].type
    if not own_type.view:
        return by_lanes(builder, lambda *lanes: floating(builder, stem, *lanes), *operands)
    prefix, registers = "v" if own_type.kind == "vector" else "f", [x.register for x in operands]
    size = "" if stem.startswith("cpys") else own_type.view.lower()
    return instruction(builder, prefix + stem + size, own_type, *registers)


def lane(builder: Builder, value: Held, index: int) -> Held:
    """One element of a vector."""
    own_type, element = value.type, value.type.element
    if not own_type.view:
        limbs = len(element.pieces)
        return Held(element, value.registers[index * limbs :][:limbs])
    if value.register == ZERO:
        return Held(element, (ZERO,))
    name = sized(f"vext{_lane_letter(own_type)}", own_type.register_bytes)
    return Held(element, (builder.compute(name, value.register, str(index)),))


def lanes(builder: Builder, value: Held) -> list[Held]:
    """All the elements of a vector."""
    return [lane(builder, value, index) for index in range(value.type.count)]


def with_lane(builder: Builder, value: Held, index: int, element: Held) -> Held:
    """A vector with one element replaced."""
    if not value.type.view:
        elements = lanes(builder, value)
        return from_lanes(builder, [*elements[:index], element, *elements[index + 1 :]])
    name = f"vins{_lane_letter(value.type)}"
    return instruction(builder, name, value.type, element.register, value.register, str(index))


def from_lanes(builder: Builder, elements: Sequence[Held]) -> Held:
    """The vector of these elements."""
    own_type = vector(len(elements), elements[0].type)
    if not own_type.view:
        return Held(own_type, tuple(each for element in elements for each in element.registers))
    if len(set(elements)) == 1 and elements[0].register != ZERO:
        return instruction(builder, f"vcpy{_lane_letter(own_type)}", own_type, elements[0].register)
    value = Held(own_type, (ZERO,))
    for index, element in enumerate(elements):
        value = with_lane(builder, value, index, element) if element.register != ZERO else value
    return value


def by_lanes(builder: Builder, operation: Callable[..., Held], *operands: Held) -> Held:
    """Apply a scalar operation to each lane of some vectors, or once to scalars."""
    count = max(operand.type.count for operand in operands if operand.type.kind != "array")
    if not count:
        return operation(*operands)
    columns = [lanes(builder, x) if x.type.kind == "vector" else [x] * count for x in operands]
    return from_lanes(builder, [operation(*row) for row in zip(*columns, strict=True)])


def binary(builder: Builder, operation: str, left: Held, right: Held, count: int | None) -> Held:
    """`count` is the constant in all the lanes of `right`, if it has one."""
    own_type = left.type
    if operation in ("fadd", "fsub", "fmul", "fdiv"):
        return floating(builder, operation[1:], left, right)
    if own_type.view.isupper():
        name = _LOGIC.get(operation, f"v{operation}{own_type.view.lower()}")
        if name in OPCODES:
            return instruction(builder, name, own_type, left.register, right.register)
        if own_type.view == "W" and operation in _WORD_SHIFTS and count is not None:
            return instruction(
                builder, _WORD_SHIFTS[operation], own_type, left.register, str(count)
            )
    return by_lanes(builder, lambda a, b: integers.binary(builder, operation, a, b), left, right)


def compare_floats(builder: Builder, predicate: str, a: int, b: int) -> Condition:
    """When the predicate of an `fcmp` holds. True is 2.0, whose bits are not 0 either."""
    sense, predicate = (
        ("eq", _NEGATIONS[predicate]) if predicate in _NEGATIONS else ("ne", predicate)
    )
    if predicate == "false":
        return sense, ZERO
    if predicate == "one":
        either = builder.compute("fcmplt", a, b), builder.compute("fcmplt", b, a)
        return sense, builder.compute("bis", *either)
    if predicate in ("ogt", "oge"):
        predicate, a, b = predicate.replace("g", "l"), b, a
    return sense, builder.compute(f"fcmp{_ORDERED[predicate]}", a, b)


def select(builder: Builder, condition: Condition, yes: Held, no: Held) -> Held:
    """One of two values of any type."""
    (sense, tested), registers = condition, []
    for (_, piece), a, b in zip(yes.type.pieces, yes.registers, no.registers, strict=True):
        if piece.kind == "vector":
            truth = integers.truth(builder, condition).register
            mask = instruction(builder, "vcpyw", piece, truth).register
            registers.append(instruction(builder, "vselnew", piece, mask, a, b).register)
        else:
            registers.append(builder.compute(f"sel{sense}", tested, a, b))
    return Held(yes.type, tuple(registers))


def convert(builder: Builder, cast: str, value: Held, wanted: Type) -> Held:
    """Any cast but a bitcast."""
    if cast == "fpext":  # A float is held as a double.
        if len(value.registers) == len(wanted.pieces):
            return Held(wanted, value.registers)
    elif cast == "fptrunc" and value.type.view == "D":
        return instruction(builder, "vfcvtds", wanted, value.register)
    if wanted.kind == "vector":
        return by_lanes(builder, lambda x: convert(builder, cast, x, wanted.element), value)
    if cast == "fptrunc":
        return instruction(builder, "fcvtds", wanted, value.register)
    if "fp" in cast and max(value.type.bits, wanted.bits) > 64:
        raise Unsupported("a conversion between a float and an integer of more than 64 bits")
    if cast in ("sitofp", "uitofp"):
        prefix = "fcvtul" if cast == "uitofp" and value.type == I64 else "fcvtl"
        source = integers.as_long(builder, value, cast == "sitofp")
        return instruction(builder, prefix + wanted.view, wanted, source)
    if cast in ("fptosi", "fptoui"):
        name = "fcvtdul_z" if cast == "fptoui" and wanted == I64 else "fcvtdl_z"
        value = instruction(builder, name, I64, value.register)
    return integers.resized(builder, value, wanted, cast == "sext")


def bitcast(builder: Builder, value: Held, wanted: Type) -> Held:
    """The same bits as another type."""
    views = {value.type.view, wanted.view}
    if value.type == wanted or views <= set("dl") or views <= set("DLW"):
        return Held(wanted, value.registers)
    if views == set("sw"):
        return instruction(
            builder, "fimovs" if wanted.view == "w" else "ifmovs", wanted, value.register
        )
    if wanted.kind != "vector":
        if value.type.kind != "vector":
            return value
        return bitcast(builder, _joined(builder, value), wanted)
    bits, element = wanted.element.bits, wanted.element
    whole, parts = bitcast(builder, value, integer(wanted.count * bits)), []
    for index in range(wanted.count):
        place, shift = divmod(index * bits, 64)
        limb = Held(I64, (whole.registers[place],))
        if bits > 64:
            limb = Held(element, whole.registers[place:][: len(element.pieces)])
        elif shift:
            limb = instruction(builder, "srl", I64, limb.register, str(shift))
        parts.append(bitcast(builder, integers.resized(builder, limb, integer(bits)), element))
    return from_lanes(builder, parts)


def _joined(builder: Builder, value: Held) -> Held:
    """A vector's bits as one integer."""
    bits = value.type.element.bits
    whole = integer(value.type.count * bits)
    limbs = [ZERO] * len(whole.pieces)
    for index, element in enumerate(lanes(builder, value)):
        place, shift = divmod(index * bits, 64)
        part = bitcast(builder, element, integer(bits))
        if bits >= 64:
            limbs[place : place + len(part.registers)] = part.registers
        else:
            limb = integers.as_long(builder, part, False)
            limbs[place] = integers.scaled_sum(builder, limb, 1 << shift, limbs[place])
    limbs[-1] = integers.normalised(builder, limbs[-1], whole.pieces[-1][1].bits)
    return Held(whole, tuple(limbs))


def _lane_letter(own_type: Type) -> str:
    return "w" if own_type.view == "W" else "f"
