"""The host's memory by address, for compiled code. Nothing here checks anything."""

from collections.abc import Callable
from typing import Any, Final

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from swkit.compiling import Compiler, compile_for_integers
from swsim.isa import dma_state, state

# The ledger's causes and the clock's ticks are constants of the compiled code.
jit: Final = Compiler("records", "hardware")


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


def _typed_call_at(context: Any, function: Any, first: Any, second: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        long = ir.IntType(64)
        pointer = builder.inttoptr(arguments[0], ir.FunctionType(long, [long, long]).as_pointer())
        return builder.call(pointer, arguments[1:])

    return types.int64(types.int64, types.int64, types.int64), generate


def _typed_copy(context: Any, target: Any, source: Any, size_bytes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, source = (builder.inttoptr(each, cgutils.voidptr_t) for each in arguments[:2])
        cgutils.raw_memcpy(builder, target, source, arguments[2], 1)

    return types.none(types.int64, types.int64, types.int64), generate


def _typed_fill(context: Any, target: Any, byte: Any, size_bytes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = builder.inttoptr(arguments[0], cgutils.voidptr_t)
        cgutils.memset(builder, target, arguments[2], builder.trunc(arguments[1], cgutils.int8_t))

    return types.none(types.int64, types.int64, types.int64), generate


def entry_of(function: Any) -> int:
    """The address of a compiled function of two integers, for `call_at`.

    Numba would otherwise compile a copy of it into each caller, and each caller's caller.
    """
    compiled = compile_for_integers(function)
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_cfunc_wrapper_name))


call_at: Callable[[int, int, int], int] = intrinsic(_typed_call_at)
copy_bytes: Callable[[int, int, int], None] = intrinsic(_typed_copy)
fill_bytes: Callable[[int, int, int], None] = intrinsic(_typed_fill)
peek, poke = _reader(types.int64), _writer(types.int64)
peek_word, poke_word = _reader(types.int32), _writer(types.int32)
peek_byte, poke_byte = _reader(types.uint8), _writer(types.uint8)

address_of: Callable[[Any], int] = intrinsic(_typed_address_of)
instruction_at = _viewer(state.INSTRUCTION)
context_at = _viewer(state.Context)
probe_at = _viewer(state.Probe)
step_at = _viewer(state.ProbedStep)
window_at = _viewer(state.InstructionWindow)
place_at = _viewer(state.WindowPlace)
caches_at = _viewer(state.Caches)
cache_at = _viewer(state.Cache)
line_at = _viewer(state.CachedLine)
port_at = _viewer(state.CompiledPort)
segment_at = _viewer(state.CompiledSegment)
outgoing_at = _viewer(state.OutgoingSlot)
incoming_at = _viewer(state.IncomingSlot)
barrier_at = _viewer(state.CompiledBarrier)
controller_at = _viewer(state.CompiledController)
agenda_at = _viewer(state.Agenda)
engine_at = _viewer(dma_state.CompiledEngine)
channel_at = _viewer(dma_state.CompiledChannel)
command_at = _viewer(dma_state.CompiledCommand)
plan_at = _viewer(dma_state.CompiledPlan)
wire_use_at = _viewer(dma_state.WireUse)
target_at = _viewer(dma_state.Target)
ranges_at = _viewer(dma_state.Ranges)
