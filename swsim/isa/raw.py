"""The host's memory by address, for compiled code. Nothing here checks anything."""

from collections.abc import Callable
from typing import Any, Final

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from swkit.compiling import Compiler
from swsim.isa import state

# The ledger's causes are constants of the compiled code.
jit: Final = Compiler("records")


def _reader(dtype: Any) -> Callable[[int], int]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], context.get_value_type(dtype).as_pointer())
        return context.cast(builder, builder.load(pointer, align=1), dtype, types.int64)

    def typed(context: Any, address: Any) -> Any:
        return types.int64(types.int64), generate

    return intrinsic(typed)  # type: ignore[no-any-return]


def _writer(dtype: Any) -> Callable[[int, int], None]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value = context.cast(builder, arguments[1], types.int64, dtype)
        builder.store(value, builder.inttoptr(arguments[0], value.type.as_pointer()), align=1)

    def typed(context: Any, address: Any, value: Any) -> Any:
        return types.none(types.int64, types.int64), generate

    return intrinsic(typed)  # type: ignore[no-any-return]


def _viewer(layout: Any) -> Callable[[int], Any]:
    record = numba.from_dtype(np.dtype(layout))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(record))

    def typed(context: Any, address: Any) -> Any:
        return record(types.int64), generate

    return intrinsic(typed)  # type: ignore[no-any-return]


def _typed_address_of(context: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(arguments[0], ir.IntType(64))

    return types.int64(record), generate


peek, poke = _reader(types.int64), _writer(types.int64)
peek_word, poke_word = _reader(types.int32), _writer(types.int32)
peek_byte, poke_byte = _reader(types.uint8), _writer(types.uint8)

address_of: Callable[[Any], int] = intrinsic(_typed_address_of)
instruction_at = _viewer(state.INSTRUCTION)
context_at = _viewer(state.Context)
port_at = _viewer(state.CompiledPort)
outgoing_at = _viewer(state.OutgoingSlot)
incoming_at = _viewer(state.IncomingSlot)
controller_at = _viewer(state.CompiledController)
agenda_at = _viewer(state.Agenda)
