"""The helpers that every register program needs. They cost what their packets cost."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from swsim.machine.ops import Ops
from swsim.records.faults import BadCall, IllegalRoute
from swsim.runtime.python.cpe import Cpe, Scope
from swsim.runtime.python.packet import DATA_BYTES
from swsim.runtime.python.processor import whole_number
from swsim.runtime.python.streams import COLLECTIVE, DIRECT, get_stream, port_towards, put_stream

Combine = Callable[[NDArray[Any], NDArray[Any]], NDArray[Any]]

_COMBINERS: dict[str, Combine] = {"sum": np.add, "min": np.minimum, "max": np.maximum}


def send_array(cpe: Cpe, array: NDArray[Any], to: int) -> Awaitable[None]:
    """Send an array to the CPE with id `to`, in this row or column, for its `receive_array`."""
    port, route = port_towards(cpe, _in_line(cpe, to))
    return cpe._core.issue(put_stream(cpe, _checked(array), port, route, DIRECT))


def receive_array(cpe: Cpe, array: NDArray[Any], source: int) -> Awaitable[None]:
    """Fill an array with what the CPE with id `source` sends by `send_array`."""
    return cpe._core.issue(get_stream(cpe, _checked(array), _in_line(cpe, source), DIRECT))


def relay(cpe: Cpe, array: NDArray[Any], source: int, to: int) -> Awaitable[None]:
    """Copy the array of CPE `source` into that of any CPE `to`: along a row, then a column.

    Every CPE may call this. The two ends must, and so must the CPE at the corner between them,
    which keeps its own array as it was.
    """
    ends = _cpe_id(cpe, "source", source), _cpe_id(cpe, "to", to)
    return cpe._core.issue(_relay(cpe, _checked(array), *ends))


def broadcast(
    cpe: Cpe, array: NDArray[Any], root: int = 0, scope: Scope = "array"
) -> Awaitable[None]:
    """Copy the root's array into that of every CPE of the scope, all of which must call this.

    `root` is a CPE id for the whole array, a column for a row, and a row for a column.
    """
    return cpe._core.issue(_broadcast(cpe, _checked(array), _root_id(cpe, root, scope), scope))


def reduce(
    cpe: Cpe,
    array: NDArray[Any],
    op: Literal["sum", "min", "max"] | Combine = "sum",
    *,
    root: int | None = None,
    scope: Scope = "array",
    ops: Ops | None = None,
) -> Awaitable[None]:
    """Combine the arrays of every CPE of the scope, all of which must call this.

    The result replaces the array of every CPE, or only that of `root` (as in `broadcast`).
    `op` may be a commutative function of two arrays, whose cost is `ops`. Arrays are combined
    in a fixed order, along rows and then down a column, so timing cannot change the result.
    """
    if not callable(op) and op not in _COMBINERS:
        raise BadCall(f"no reduction is called {op!r}", 'use "sum", "min", "max" or a function.')
    array = _checked(array)
    ops = ops or combining_ops(array)
    combine = op if callable(op) else _COMBINERS[op]
    root_id = _root_id(cpe, root or 0, scope)
    return cpe._core.issue(_reduce(cpe, array, combine, ops, root_id, scope, root is None))


def combining_ops(array: NDArray[Any]) -> Ops:
    """One vector pass that reads two such arrays and writes a third."""
    return Ops(vector_flops=array.size, vector_bytes=3 * array.nbytes)


async def _relay(cpe: Cpe, array: NDArray[Any], source: int, to: int) -> None:
    corner = source - source % cpe.cols + to % cpe.cols
    path = list(dict.fromkeys([source, corner, to]))
    if cpe.id not in path:
        return
    place = path.index(cpe.id)
    is_end = cpe.id in (source, to)
    buffer = array if is_end else cpe.ldm.alloc(array.shape, array.dtype)
    if cpe.id != source:
        await get_stream(cpe, buffer, path[place - 1], COLLECTIVE)
    if cpe.id != to:
        await put_stream(cpe, buffer, *port_towards(cpe, path[place + 1]), COLLECTIVE)
    if not is_end:
        cpe.ldm.free(buffer)


async def _broadcast(cpe: Cpe, array: NDArray[Any], root: int, scope: Scope) -> None:
    for line, head in reversed(_lines(cpe, root, scope)):
        if cpe.id != head:
            await get_stream(cpe, array, head, COLLECTIVE)
        else:
            port, _ = port_towards(cpe, next(member for member in line if member != head))
            await put_stream(cpe, array, port, port.broadcast, COLLECTIVE)


async def _reduce(
    cpe: Cpe, array: NDArray[Any], combine: Combine, ops: Ops, root: int, scope: Scope, to_all: bool
) -> None:
    partial, incoming = pair = cpe.ldm.alloc((2, array.size), array.dtype)
    partial, incoming = partial.reshape(array.shape), incoming.reshape(array.shape)
    partial[...] = array
    # The head asks for long arrays one by one. Sent all at once, they would fill its LDM.
    request = np.zeros(1 if array.nbytes > DATA_BYTES else 0, np.uint8)
    for line, head in _lines(cpe, root, scope):
        if cpe.id != head:
            await get_stream(cpe, request, head, COLLECTIVE)
            await put_stream(cpe, partial, *port_towards(cpe, head), COLLECTIVE)
            continue
        for member in line:
            if member != head:
                await put_stream(cpe, request, *port_towards(cpe, member), COLLECTIVE)
                await get_stream(cpe, incoming, member, COLLECTIVE)
                await cpe._work(ops)
                partial[...] = combine(partial, incoming)
    if cpe.id == root:
        array[...] = partial
    cpe.ldm.free(pair)
    if to_all:
        await _broadcast(cpe, array, root, scope)


def _lines(cpe: Cpe, root: int, scope: Scope) -> list[tuple[range, int]]:
    """The row and then the column that this CPE takes part in, each with its head's id."""
    row_start, root_col = cpe.id - cpe.col, root % cpe.cols
    lines = []
    if scope in ("array", "row"):
        lines.append((range(row_start, row_start + cpe.cols), row_start + root_col))
    if scope != "row" and cpe.col == root_col:
        lines.append((range(cpe.col, cpe.rows * cpe.cols, cpe.cols), root))
    return [(line, head) for line, head in lines if len(line) > 1]


def _root_id(cpe: Cpe, root: int, scope: Scope) -> int:
    if scope == "array":
        return _cpe_id(cpe, "root", root)
    if scope == "row":
        return cpe.id - cpe.col + whole_number("the root's column", root, 0, cpe.cols - 1)
    if scope in ("col", "column"):
        return whole_number("the root's row", root, 0, cpe.rows - 1) * cpe.cols + cpe.col
    raise BadCall(f"there is no scope {scope!r}", 'use "array", "row" or "col".')


def _cpe_id(cpe: Cpe, name: str, value: int) -> int:
    return whole_number(f"the CPE id `{name}`", value, 0, cpe.rows * cpe.cols - 1)


def _in_line(cpe: Cpe, other: int) -> int:
    row, col = divmod(whole_number("the CPE id", other, 0, cpe.rows * cpe.cols - 1), cpe.cols)
    if other == cpe.id:
        raise IllegalRoute(f"CPE {other} is this CPE itself", "copy within the LDM instead.")
    if row != cpe.row and col != cpe.col:
        problem = f"CPE {other} (row {row}, column {col}) shares no row or column with this CPE"
        raise IllegalRoute(problem, "use swsim.relay, which goes through the corner between them.")
    return int(other)


def _checked(array: NDArray[Any]) -> NDArray[Any]:
    if not isinstance(array, np.ndarray):
        problem = f"this helper works on a NumPy array, not a {type(array).__name__}"
        raise BadCall(problem, "use an array from cpe.ldm.alloc, of one element if need be.")
    return array
