"""Integer arithmetic at any width. One of more than 64 bits is held in several limbs."""

from typing import Final

from swsim.compiler.code import Builder, Held
from swsim.compiler.ir import I1, I64, Type, Unsupported, integer
from swsim.isa.instructions import ZERO

Condition = tuple[str, int]
"""The suffix of a branch, such as "ne", and the register that it compares with zero."""

OPPOSITES: Final = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "le": "gt", "gt": "le"}
_LOGIC: Final = {"and": "and", "or": "bis", "xor": "xor"}
_SWAPPED: Final = {"gt": "lt", "ge": "le"}


def constant(builder: Builder, own_type: Type, number: int) -> Held:
    """The low bits of a number."""
    limbs = []
    for offset, piece in own_type.pieces:
        limb = (number >> 8 * offset) % 2**piece.bits
        limbs.append(builder.constant(limb - (limb >> 31 << 32) if piece.bits == 32 else limb))
    return Held(own_type, tuple(limbs))


def normalised(builder: Builder, register: int, bits: int) -> int:
    """The low bits of a register, as an integer of that width is held."""
    return builder.compute("sextw", register) if bits == 32 else _masked(builder, register, bits)


def signed(builder: Builder, register: int, bits: int) -> int:
    """An integer of this width, sign-extended."""
    if register in builder.known:
        half = 2 ** (bits - 1)
        return builder.constant((builder.known[register] + half) % (2 * half) - half)
    if bits in (32, 64):
        return register
    if bits == 1:
        return builder.compute("subl", ZERO, register)
    if bits in (8, 16):
        return builder.compute("sextb" if bits == 8 else "sexth", register)
    return builder.compute("sra", builder.compute("sll", register, str(64 - bits)), str(64 - bits))


def unsigned(builder: Builder, register: int, bits: int) -> int:
    """An integer of this width, zero-extended."""
    return _masked(builder, register, 32) if bits == 32 else register


def resized(builder: Builder, value: Held, wanted: Type, is_signed: bool = False) -> Held:
    """Truncated, or extended."""
    limbs, top_bits, count = list(value.registers), _top_bits(value.type), len(wanted.pieces)
    if wanted.bits > value.type.bits:
        limbs[-1] = (signed if is_signed else unsigned)(builder, limbs[-1], top_bits)
        fill = builder.compute("sra", limbs[-1], "63") if is_signed else ZERO
        limbs += [fill] * (count - len(limbs))
        if not is_signed or _top_bits(wanted) == 32:
            return Held(wanted, tuple(limbs))
    return value if wanted == value.type else _finished(builder, wanted, limbs[:count])


def binary(builder: Builder, operation: str, left: Held, right: Held) -> Held:
    """One of the IR's operations on two integers. Past 64 bits there is no division."""
    own_type = left.type
    if operation in _LOGIC:
        pairs = zip(left.registers, right.registers, strict=True)
        return Held(own_type, tuple(builder.compute(_LOGIC[operation], *pair) for pair in pairs))
    if own_type.bits > 64:
        return _finished(builder, own_type, _wide(builder, operation, left, right))
    return Held(
        own_type, (_narrow(builder, operation, left.register, right.register, own_type.bits),)
    )


def scaled_sum(builder: Builder, register: int, scale: int, addend: int, size: str = "l") -> int:
    """`register * scale + addend`. With size "w", in 32 bits."""
    if scale in (4, 8):
        return builder.compute(f"s{scale}add{size}", register, addend)
    if scale == -1:
        return builder.compute(f"sub{size}", addend, register)
    if scale in (3, 5, 7, 9):
        shift, sign = 4 if scale < 6 else 8, "add" if scale % 4 == 1 else "sub"
        register = builder.compute(f"s{shift}{sign}{size}", register, register)
    elif scale == 2:
        register = builder.compute(f"add{size}", register, register)
    elif _is_power(scale) and scale > 1:
        register = builder.compute("sll", register, str(scale.bit_length() - 1))
        return (
            register
            if (addend, size) == (ZERO, "l")
            else builder.compute(f"add{size}", register, addend)
        )
    elif scale != 1:
        register = builder.compute(f"mul{size}", register, builder.constant(scale))
    return register if addend == ZERO else builder.compute(f"add{size}", register, addend)


def compare(builder: Builder, predicate: str, left: Held, right: Held) -> Condition:
    """When the predicate of an `icmp` holds."""
    relation, is_signed = predicate[-2:], predicate[0] == "s"
    a, b = list(left.registers), list(right.registers)
    if is_signed:
        a[-1], b[-1] = (signed(builder, limbs[-1], _top_bits(left.type)) for limbs in (a, b))
    if b == [ZERO] and predicate[0] != "u":
        return relation, a[0]
    if len(b) == 1 and (predicate, builder.known.get(b[0])) in (("sgt", -1), ("slt", 1)):
        return "ge" if relation == "gt" else "le", a[0]
    if relation in ("eq", "ne"):
        difference = builder.compute("xor", a[0], b[0])
        for pair in zip(a[1:], b[1:], strict=True):
            difference = builder.compute("bis", difference, builder.compute("xor", *pair))
        return relation, difference
    # Only the second operand may be a literal, so `a > b` is `not a <= b`.
    sense, relation = ("eq", OPPOSITES[relation]) if relation in _SWAPPED else ("ne", relation)
    holds = None
    for place, pair in enumerate(zip(a, b, strict=True)):
        name = "cmp" if is_signed and place == len(a) - 1 else "cmpu"
        here = builder.compute(name + relation, *pair)
        if holds is not None:
            here = builder.compute("selne", builder.compute("xor", *pair), here, holds)
        holds = here
    return sense, holds or ZERO


def truth(builder: Builder, condition: Condition) -> Held:
    """1 if it holds, and else 0."""
    sense, register = condition
    maker = next((op for op in reversed(builder.run.ops[-2:]) if op.results == [register]), None)
    if sense == "ne" and maker and maker.opcode.name.startswith("cmp"):
        return Held(I1, (register,))
    operands = (register, ZERO) if sense in ("eq", "lt", "le") else (ZERO, register)
    name = "ult" if sense == "ne" else _SWAPPED.get(sense, sense)
    return Held(I1, (builder.compute(f"cmp{name}", *operands),))


def _top_bits(own_type: Type) -> int:
    return own_type.pieces[-1][1].bits


def _finished(builder: Builder, own_type: Type, limbs: list[int]) -> Held:
    return Held(own_type, (*limbs[:-1], normalised(builder, limbs[-1], _top_bits(own_type))))


def _masked(builder: Builder, register: int, bits: int) -> int:
    if register in builder.known:
        return builder.constant(builder.known[register] % 2**bits)
    if bits % 8:
        return builder.compute("and", register, builder.constant(2**bits - 1))
    return (
        register if bits == 64 else builder.compute("zapnot", register, str(2 ** (bits // 8) - 1))
    )


def _is_power(number: int) -> bool:
    return number > 0 and not number & number - 1


def _narrow(builder: Builder, operation: str, a: int, b: int, bits: int) -> int:
    size, number = "w" if bits == 32 else "l", builder.known.get(b)
    if operation == "shl" and number is not None:
        operation, number = "mul", 1 << number % 64
    if operation == "mul" and number is not None:
        result = scaled_sum(builder, a, number, ZERO, size)
    elif operation in ("add", "sub", "mul"):
        result = builder.compute(operation + size, a, b)
    elif operation == "shl":
        return normalised(builder, builder.compute("sll", a, b), bits)
    elif operation == "lshr":
        result = builder.compute("srl", unsigned(builder, a, bits), b)
        return result if number or bits != 32 else normalised(builder, result, bits)
    elif operation == "ashr":
        result = builder.compute("sra", signed(builder, a, bits), b)
    else:
        result = _divide(builder, operation, a, b, bits)
    return result if bits == 32 else normalised(builder, result, bits)


def _divide(builder: Builder, operation: str, a: int, b: int, bits: int) -> int:
    """The chip has no integer divider, so a constant divisor becomes a multiplication."""
    is_signed, size = operation[0] == "s", "w" if bits == 32 else "l"
    if is_signed:
        a, b = signed(builder, a, bits), signed(builder, b, bits)
    divisor = builder.known.get(b, 0)
    if divisor < 2:
        return builder.compute(operation.removeprefix("s") + size, a, b)
    sign = builder.compute("sra", a, "63")
    if is_signed and _is_power(divisor):
        shift = divisor.bit_length() - 1
        biased = builder.compute("addl", a, builder.compute("srl", sign, str(64 - shift)))
        quotient = builder.compute("sra", biased, str(shift))
    elif is_signed:
        size_of = builder.compute("subl", builder.compute("xor", a, sign), sign)
        quotient = _unsigned_quotient(builder, size_of, divisor, bits)
        quotient = builder.compute("subl", builder.compute("xor", quotient, sign), sign)
    else:
        quotient = _unsigned_quotient(builder, unsigned(builder, a, bits), divisor, bits)
    if operation.endswith("div"):
        return quotient
    return builder.compute(f"sub{size}", a, scaled_sum(builder, quotient, divisor, ZERO, size))


def _unsigned_quotient(builder: Builder, a: int, divisor: int, bits: int) -> int:
    """After Granlund and Montgomery, Division by invariant integers using multiplication, 1994."""
    if bits <= 32:
        return builder.compute("umulh", a, builder.constant(-(-(2**64) // divisor)))
    shift = (divisor - 1).bit_length()
    magic = builder.constant(2**64 * (2**shift - divisor) // divisor + 1)
    high = builder.compute("umulh", a, magic)
    half = builder.compute("srl", builder.compute("subl", a, high), "1")
    return builder.compute("srl", builder.compute("addl", high, half), str(shift - 1))


def _wide(builder: Builder, operation: str, left: Held, right: Held) -> list[int]:
    whole = integer(64 * len(left.registers))
    a = resized(builder, left, whole, operation == "ashr").registers
    if operation in ("shl", "lshr", "ashr"):
        return _wide_shift(builder, operation, list(a), right.registers[0])
    if len(a) > 2 or operation not in ("add", "sub", "mul"):
        raise Unsupported(f"the operation {operation} on integers of {left.type.bits} bits")
    (a0, a1), (b0, b1) = a, right.registers
    low = builder.compute(f"{operation}l", a0, b0)
    if operation == "mul":
        crossed = builder.compute(
            "addl", *(builder.compute("mull", *p) for p in ((a0, b1), (a1, b0)))
        )
        return [low, builder.compute("addl", builder.compute("umulh", a0, b0), crossed)]
    carry = builder.compute("cmpult", *((low, a0) if operation == "add" else (a0, b0)))
    return [low, builder.compute(f"{operation}l", builder.compute(f"{operation}l", a1, b1), carry)]


def _wide_shift(builder: Builder, operation: str, limbs: list[int], count: int) -> list[int]:
    fill = builder.compute("sra", limbs[-1], "63") if operation == "ashr" else ZERO
    towards, away = ("sll", "srl") if operation == "shl" else ("srl", "sll")
    limbs = limbs[::-1] if operation == "shl" else limbs  # Now each takes from those after it.
    padded = [*limbs, *[fill] * (len(limbs) + 1)]

    def joined(near: int, far: int, bits: int) -> int:
        # In two steps, since a shift by 64 is one by 0.
        rest = builder.compute("ornot", ZERO, bits)
        far = builder.compute(away, builder.compute(away, far, "1"), rest)
        return builder.compute("bis", builder.compute(towards, near, bits), far)

    if count in builder.known:
        skipped, bits = divmod(builder.known[count] % (64 * len(limbs)), 64)
        limbs = padded[skipped:][: len(limbs)]
        if bits:
            pairs = zip(limbs, padded[skipped + 1 :], strict=False)
            limbs = [joined(*pair, builder.constant(bits)) for pair in pairs]
    else:
        shifted = [joined(padded[place], padded[place + 1], count) for place in range(len(limbs))]
        words, limbs = builder.compute("srl", count, "6"), shifted
        for skipped in range(1, len(shifted)):
            is_so = builder.compute("cmpeq", words, str(skipped))
            pairs = zip([*shifted[skipped:], *[fill] * skipped], limbs, strict=True)
            limbs = [builder.compute("selne", is_so, *pair) for pair in pairs]
    return limbs[::-1] if operation == "shl" else limbs


def as_long(builder: Builder, value: Held, is_signed: bool) -> int:
    """The register of its low 64 bits."""
    return resized(builder, value, I64, is_signed).register
