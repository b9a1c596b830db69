"""A statement of inline assembly as one op, whose operands the allocator places."""

import re
from typing import Final

from swsim.compiler import arithmetic, integers
from swsim.compiler.code import Builder, Held, Op, displacement
from swsim.compiler.ir import I64, Statement, Type, Unsupported, vector
from swsim.isa.instructions import (
    ATOMICS,
    BROADCAST_LOADS,
    OPCODES,
    STACK_POINTER,
    VECTOR_BYTES,
    ZERO,
    Kind,
    opcode_of,
)

_OPERAND: Final = re.compile(r"\$(?:(\d+)|\{(\d+)(?::\w+)?\}|(\$)|\{:uid\})|[{}]")
_NAMED_REGISTER: Final = re.compile(r"\$\$(\d+)")
_SEPARATOR: Final = re.compile(r"[;\n]")
_PINNED: Final = re.compile(r"\{\$r(\d+)\}")


def lower(builder: Builder, statement: Statement, arguments: list[Held]) -> Held:
    """Gives the outputs that are not in memory."""
    text, constraints = statement.assembly
    lines = [line.strip() for line in _SEPARATOR.split(re.sub(r"#.*", "", text)) if line.strip()]
    opcode = opcode_of(lines[0].split()[0]) if len(lines) == 1 else None
    written = _written_operand(lines[0]) if opcode else None
    result_types = iter(
        statement.type.members if statement.type.kind == "struct" else [statement.type]
    )
    given = iter(zip(statement.operands, arguments, strict=True))
    op = Op(opcode or OPCODES["nop"], "", [], [], builder.place)
    operands: list[int | str | tuple[int]] = []
    """A register, a literal, or the base of a memory operand."""
    outputs: list[tuple[Type, int, int]] = []
    for constraint in filter(None, constraints.split(",")):
        pinned = _PINNED.search(constraint)
        if constraint[0] == "~":
            op.results += [int(pinned[1])] if pinned else []
        elif constraint[0] == "=" and "*" not in constraint:
            own_type = next(result_types)
            register = int(pinned[1]) if pinned else builder.new(_carrier(own_type).register_bytes)
            outputs.append((own_type, register, _carrier(own_type).register_bytes))
            operands.append(register)
            op.results.append(register)
        else:
            term, value = next(given)
            if constraint == "*r":  # A structure or a union, of which clang gives the address.
                packet = builder.new(VECTOR_BYTES)
                builder.emit(
                    "vldd", "{0}, 0({1})", [packet], [value.register]
                ).touches_memory = True
                operands.append(packet)
                op.sources.append(packet)
            elif "*" in constraint:
                if "m" not in constraint:
                    raise Unsupported(f"the constraint {constraint} of inline assembly")
                operands.append((value.register,))
                op.sources.append(value.register)
            elif not (term.name or term.expression or term.items) and set(constraint) & set(
                "inIJK"
            ):
                operands.append(displacement(term.symbol or "", term.number))
            else:
                register = arithmetic.bitcast(builder, value, _carrier(value.type)).register
                is_overwritten = opcode is None or written == len(operands)
                if constraint.isdecimal() or pinned or is_overwritten:
                    own = operands[int(constraint)] if constraint.isdecimal() else None
                    own = int(pinned[1]) if pinned else own
                    width_bytes = max(builder.widths[register], _carrier(value.type).register_bytes)
                    target = own if isinstance(own, int) else builder.new(width_bytes)
                    builder.copy(target, register, width_bytes)
                    register = target
                    op.results += [] if target in op.results else [target]
                operands.append(register)
                op.sources.append(register)
    named = {int(number) for number in _NAMED_REGISTER.findall(text)}
    op.results += sorted(number for number in named - set(op.results) if number < STACK_POINTER)
    unique = f"{builder.run.label}_{len(builder.run.ops)}".replace(".", "_")  # What `%=` gives.
    op.text = "\n".join(_noted(_with_operands(line, operands, op, unique)) for line in lines)
    op.is_ordered = "sideeffect" in statement.words
    op.writes_early = opcode is None or "&" in constraints or bool(named - {ZERO})
    # A cycle counter must not drift through the code that it times.
    op.is_barrier = bool(lines) and (opcode is None or opcode.kind is Kind.STATUS)
    op.touches_memory = "memory" in constraints or "*" in constraints or _touches_memory(op)
    builder.run.ops.append(op)
    results = [each for output in outputs for each in _taken(builder, *output).registers]
    return Held(statement.type, tuple(results))


def _touches_memory(op: Op) -> bool:
    return op.opcode.kind in (Kind.LOAD, Kind.STORE, Kind.HOST)


def _carrier(own_type: Type) -> Type:
    """The type in whose register an operand travels."""
    if own_type.view:
        return own_type
    if own_type.kind in ("int", "vector") and own_type.size_bytes in (32, 64):
        return vector(own_type.size_bytes // 8, I64)
    raise Unsupported(f"an operand of inline assembly of {own_type.size_bytes} bytes")


def _taken(builder: Builder, own_type: Type, register: int, width_bytes: int) -> Held:
    own = builder.new(width_bytes)
    builder.copy(own, register)
    if own_type.kind == "int" and own_type.view:
        return Held(own_type, (integers.normalised(builder, own, own_type.bits),))
    return arithmetic.bitcast(builder, Held(_carrier(own_type), (own,)), own_type)


def _written_operand(line: str) -> int | None:
    """The number of the operand that one instruction writes."""
    mnemonic, *rest = line.split(maxsplit=1)
    opcode, written = opcode_of(mnemonic), "".join(rest).split(",")
    for role, text in zip(opcode.operands.split(", ") if opcode else (), written, strict=False):
        if role == "d" and (found := _OPERAND.match(text.strip())) and (found[1] or found[2]):
            return int(found[1] or found[2])
    return None


def _with_operands(line: str, operands: list[int | str | tuple[int]], op: Op, unique: str) -> str:
    def slot(register: int, is_source: bool) -> str:
        if is_source or register not in op.results:
            return f"{{{len(op.results) + op.sources.index(register)}}}"
        return f"{{{op.results.index(register)}}}"

    def replacement(found: re.Match[str]) -> str:
        if found[0] in "{}":
            return 2 * found[0]
        if not (found[1] or found[2]):
            return found[3] or unique
        operand = operands[int(found[1] or found[2])]
        if isinstance(operand, tuple):
            return f"0({slot(*operand, True)})"
        return operand if isinstance(operand, str) else slot(operand, False)

    return _OPERAND.sub(replacement, line)


def _noted(line: str) -> str:
    """A scalar access that is written by hand may be that of a lock or a flag."""
    mnemonic = line.rpartition(":")[2].split()[:1]
    opcode = opcode_of(mnemonic[0]) if mnemonic else None
    if opcode is None or mnemonic[0] in (*BROADCAST_LOADS, *ATOMICS) or opcode.view not in "wl":
        return line
    return f"{line} !volatile" if opcode.kind in (Kind.LOAD, Kind.STORE) else line
