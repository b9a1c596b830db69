"""The calling convention: the chip's, except that the caller saves every register."""

from collections.abc import Iterator, Sequence

from swsim.compiler import integers
from swsim.compiler.addresses import Addresses, Sum
from swsim.compiler.code import CALLER, Builder, Held
from swsim.compiler.ir import I64, Function, Type
from swsim.isa.instructions import ARGUMENTS, FRAME_POINTER, RETURN_ADDRESS, STACK_POINTER

VARIADIC_BYTES = 8 * len(ARGUMENTS)
"""The top of a variadic function's frame, where its registers join the arguments on the stack."""


def stack_bytes(types: Sequence[Type]) -> int:
    """What arguments of these types take on the stack."""
    return max((at + piece.register_bytes for piece, _, at in _places(types) if at >= 0), default=0)


class Convention:
    """One function's side of its calls. `outgoing_bytes` lie at the bottom of its frame."""

    def __init__(self, builder: Builder, addresses: Addresses, outgoing_bytes: int) -> None:
        self._builder, self._addresses, self.outgoing_bytes = builder, addresses, outgoing_bytes
        self._return_address = builder.new()
        self._variadic_offset = 0

    def enter(self, function: Function) -> list[Held]:
        """Take the parameters."""
        builder, registers = self._builder, []
        places = list(_places([parameter.type for parameter in function.parameters]))
        builder.copy(self._return_address, RETURN_ADDRESS)
        for piece, register, _ in places[: len(ARGUMENTS)]:
            registers.append(builder.new(piece.register_bytes))
            builder.copy(registers[-1], register)
        for register in ARGUMENTS[len(places) :] if function.is_variadic else ():
            offset = 8 * (register - ARGUMENTS.stop)
            builder.emit("stl", f"{{0}}, {CALLER}{offset}({{1}})", [], [register, builder.frame])
            builder.run.ops[-1].touches_memory = True
        for piece, _, offset in places[len(ARGUMENTS) :]:
            pointer = self._addresses.register(Sum(((builder.frame, 1),), offset, CALLER))
            registers.append(self._addresses.load(piece, pointer).register)
        unused = max(len(ARGUMENTS) - len(places), 0)
        self._variadic_offset = stack_bytes([piece for piece, _, _ in places]) - 8 * unused
        taken = iter(map(self._received, (piece for piece, _, _ in places), registers))
        return [
            Held(each.type, tuple(next(taken) for _ in each.type.pieces))
            for each in function.parameters
        ]

    def variadic_arguments(self) -> int:
        """The address of the first, which is all that a `va_list` holds."""
        return self._addresses.register(
            Sum(((self._builder.frame, 1),), self._variadic_offset, CALLER)
        )

    def call(self, callee: str | int, result_type: Type, *arguments: Held) -> Held:
        """Call a function by its name, or by the register with its address."""
        builder, used = self._builder, []
        given = [register for argument in arguments for register in argument.registers]
        places = list(zip(_places([each.type for each in arguments]), given, strict=True))
        for (piece, _, offset), source in places[len(ARGUMENTS) :]:
            slot_type = I64 if piece.kind == "int" else piece
            self._addresses.store(Held(slot_type, (source,)), STACK_POINTER, offset=offset)
        for (piece, register, _), source in places[: len(ARGUMENTS)]:
            builder.copy(register, source, piece.register_bytes)
            used.append(register)
        results = range(len(result_type.pieces))
        if isinstance(callee, str):
            op = builder.emit("bsr", f"${RETURN_ADDRESS}, {callee}", results, used)
        else:
            text = f"${RETURN_ADDRESS}, ({{{len(results)}}})"
            op = builder.emit("jmp", text, results, [callee, *used])
        if builder.frame == FRAME_POINTER:  # Only the stack pointer is sure to survive.
            slot = f"${FRAME_POINTER}, {self.outgoing_bytes - 8}($30)"
            op.text = f"stl {slot}\n{op.text}\nldl {slot}"
        op.is_call = op.is_barrier = op.is_ordered = True
        copies = [builder.new(piece.register_bytes) for _, piece in result_type.pieces]
        for pair in zip(copies, results, strict=True):
            builder.copy(*pair)
        pieces = (piece for _, piece in result_type.pieces)
        return Held(result_type, tuple(map(self._received, pieces, copies)))

    def leave(self, value: Held) -> None:
        """Return it, from $0 on."""
        builder, registers = self._builder, value.registers
        for place, (_, piece) in enumerate(value.type.pieces):
            builder.copy(place, registers[place], piece.register_bytes)
        text = f"ldi $30, {CALLER}(${builder.frame})\nret $31, ({{0}}), 1"
        op = builder.emit("jmp", "", [], [self._return_address, *range(len(registers))])
        op.text, op.is_barrier, op.is_ordered = text, True, True

    def _received(self, piece: Type, register: int) -> int:
        """Assembly may leave a short integer sign-extended."""
        if piece.kind == "int" and piece.bits < 32:
            return integers.normalised(self._builder, register, piece.bits)
        return register


def _places(types: Sequence[Type]) -> Iterator[tuple[Type, int, int]]:
    """Each piece, with its register or else its offset on the stack; the other is -1."""
    registers, offset = iter(ARGUMENTS), 0
    for _, piece in (each for own_type in types for each in own_type.pieces):
        register = next(registers, -1)
        if register < 0:
            offset += -offset % min(piece.register_bytes, 32)
        yield piece, register, offset if register < 0 else -1
        offset += piece.register_bytes if register < 0 else 0
