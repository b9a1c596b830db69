"""Asking the processor for memory before it is needed."""

from typing import Any, Final

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from hpga.evolution.compiler import inlined

_CACHE_LINE_BYTES: Final = 64


@inlined
def prefetch(row: NDArray[Any]) -> None:
    """Start loading a contiguous `row` into the cache, for a read that hardware cannot foresee."""
    for offset in range(0, len(row) * row.itemsize, _CACHE_LINE_BYTES):
        _prefetch_address(row.ctypes.data + offset)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch_address(_typing: Any, address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, to keep in every level of cache, as data.
        builder.call(
            call, [builder.inttoptr(arguments[0], cgutils.voidptr_t), *map(word, (0, 3, 1))]
        )

    return types.void(address), emit
