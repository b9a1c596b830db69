"""A compute core, as a kernel sees it."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property
from types import coroutine
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from swsim.hardware.core import Operation
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.regbus import PACKET_BYTES, Lane, Port
from swsim.hardware.wiring import DIAGONALS
from swsim.records.faults import BadCall, IllegalRoute, UnfinishedWork
from swsim.runtime.python.arrays import LdmArrays, MainArrays, allocation_of
from swsim.runtime.python.core import PythonCore
from swsim.runtime.python.dma import Mode, Transfer, Transfers, check_mode
from swsim.runtime.python.packet import Packet, payload_of
from swsim.runtime.python.processor import OpsPricer, Processor, whole_number

if TYPE_CHECKING:
    from swsim.runtime.athread.callees import Callees
    from swsim.runtime.athread.routines import CRoutine
    from swsim.runtime.python.c_calls import RoutineCalls

Payload = bytes | bytearray | memoryview | NDArray[Any] | Packet
Scope = Literal["array", "row", "col"]


class _Ports(dict[Lane, Port]):
    """One CPE's, by lane. The buses are built only if one is asked for."""

    def __init__(self, group: CoreGroup[PythonCore], cpe: int) -> None:
        self._group, self._cpe = group, cpe

    def __missing__(self, lane: Lane) -> Port:
        port = self[lane] = self._group.buses.lanes[lane][self._cpe]
        return port


class Cpe(Processor):
    """A compute core, which a kernel gets as its first argument.

    `id` counts row by row, in a mesh of `rows` by `cols`; `row` and `col` are this core's place
    there, and `core_group` the number of its group. `ldm` allocates its local memory.

    Every method that takes time must be awaited at once, except `dma_get` and `dma_put`. A call
    that the chip could not carry out raises a `ProgramFault`, which names the line.
    """

    _signal_key = "memory.store_cycles"
    _wait_key = "memory.load_cycles"

    def __init__(
        self,
        group: CoreGroup[PythonCore],
        number: int,
        price: OpsPricer,
        main_arrays: MainArrays,
        callees: Callable[[], "Callees"],
    ) -> None:
        super().__init__(group, group.cpes[number], price)
        self.id, self.core_group = number, group.number
        self.rows, self.cols = group.machine.mesh.rows, group.machine.mesh.cols
        self.row, self.col = divmod(number, self.cols)
        self.ldm = LdmArrays(group.ldms[number])
        self._ports, self._transfers = _Ports(group, number), Transfers(group, number, main_arrays)
        self._main_arrays, self._callees = main_arrays, callees
        self._parked: dict[tuple[int, int], deque[NDArray[np.uint8]]] = {}
        """Packets that the array helpers took from a buffer before they were wanted."""

    def __repr__(self) -> str:
        return f"<{self._core.id} at row {self.row}, column {self.col}>"

    def put_row(self, data: Payload, to_col: int) -> Awaitable[None]:
        """Send 32 bytes to a CPE of this row. Stalls while the send buffer is full."""
        port = self._ports["row"]
        if data.__class__ is not bytes or len(data) != PACKET_BYTES:
            data = payload_of(data)
        try:
            return self._core.issue(port.put(data, port.routes[to_col]))
        except (KeyError, TypeError):
            raise _illegal_route(port, to_col, self.col) from None

    def put_col(self, data: Payload, to_row: int) -> Awaitable[None]:
        """Send 32 bytes to a CPE of this column. Stalls while the send buffer is full."""
        port = self._ports["col"]
        if data.__class__ is not bytes or len(data) != PACKET_BYTES:
            data = payload_of(data)
        try:
            return self._core.issue(port.put(data, port.routes[to_row]))
        except (KeyError, TypeError):
            raise _illegal_route(port, to_row, self.row) from None

    def broadcast_row(self, data: Payload) -> Awaitable[None]:
        """Send 32 bytes to all the other CPEs of this row, once every one of them has room."""
        port = self._ports["row"]
        return self._core.issue(port.put(payload_of(data), port.broadcast))

    def broadcast_col(self, data: Payload) -> Awaitable[None]:
        """Send 32 bytes to all the other CPEs of this column, once every one of them has room."""
        port = self._ports["col"]
        return self._core.issue(port.put(payload_of(data), port.broadcast))

    def get_row(self) -> Awaitable[bytes]:
        """The oldest 32 bytes from this row. Nothing says who sent them."""
        return self._core.issue(self._ports["row"].get())

    def get_col(self) -> Awaitable[bytes]:
        """The oldest 32 bytes from this column. Nothing says who sent them."""
        return self._core.issue(self._ports["col"].get())

    def put_diagonal(self, data: Payload, to: tuple[int, int]) -> Awaitable[None]:
        """Send 32 bytes to a diagonal neighbour: `(-1, 1)` is a row up and a column right.

        Only a machine with `regbus.diagonal_links` can.
        """
        down, right = self._diagonal_step(to)
        port = self._ports[down, right]
        return self._core.issue(port.put(payload_of(data), port.routes[self.row + down]))

    def get_diagonal(self, source: tuple[int, int]) -> Awaitable[bytes]:
        """The oldest 32 bytes from the diagonal neighbour at this offset."""
        down, right = self._diagonal_step(source)
        return self._core.issue(self._ports[-down, -right].get())

    def sync(
        self,
        scope: Scope = "array",
        *,
        rows: Iterable[int] | None = None,
        cols: Iterable[int] | None = None,
    ) -> Awaitable[None]:
        """Wait for every CPE of the mesh, of this row or of this column.

        With `rows` or `cols`, wait only for those in the rows and columns of these numbers. Each
        of them must give the same, and this CPE must be one of them.
        """
        if (scope == "row" and rows is not None) or (scope == "col" and cols is not None):
            fix = f"choose its CPEs with {'cols' if scope == 'row' else 'rows'}=."
            raise BadCall(f"a {scope!r} barrier takes no {scope}s=", fix)
        masks = _mask("cols", cols, self.cols), _mask("rows", rows, self.rows)
        return self._core.issue(self._group.barriers.of(self.id, scope, *masks).arrive(self._core))

    def dma_get(
        self,
        source: NDArray[Any],
        target: NDArray[Any],
        *,
        mode: Mode = "single",
        piece_bytes: int = PACKET_BYTES,
        rows: Iterable[int] | None = None,
    ) -> Transfer:
        """Start copying main memory into the LDM, and give the transfer to await.

        Both arrays have one size, and `target` is contiguous. A `source` with gaps makes a strided
        command; one that a single forward stride cannot say makes as many as it needs.

        In the collective modes, all the CPEs concerned call this with the same `source`, and one
        command serves them once they have. ``broadcast`` gives it all to every CPE, and
        ``row-broadcast`` to every CPE of this row. ``row`` deals it out along this row, in
        pieces of `piece_bytes`.

        In the one-sided modes, this CPE alone calls it. ``multicast`` gives it all to every CPE.
        ``rank`` deals it out along this row from column 0, and `target` has the size of that
        column's share. The others must already have an array at the same place in their LDM, and
        learn of the end from a barrier that this CPE reaches after its await.

        `rows` limits a ``broadcast`` or a ``multicast`` to the rows of these numbers.
        """
        return self._start_dma(target, source, mode, piece_bytes, rows, is_put=False)

    def dma_put(
        self,
        source: NDArray[Any],
        target: NDArray[Any],
        *,
        mode: Literal["single", "row", "rank"] = "single",
        piece_bytes: int = PACKET_BYTES,
    ) -> Transfer:
        """Start copying from the LDM to main memory: the reverse of `dma_get`."""
        return self._start_dma(source, target, mode, piece_bytes, None, is_put=True)

    def call(
        self, routine: "CRoutine", *args: Any, returns: DTypeLike | None = None
    ) -> Awaitable[Any]:
        """Run a function from `swsim.compile` on this CPE's pipeline, and give its result.

        A contiguous array, of this LDM or of main memory, is passed as a pointer. The routine may
        use the buses, barriers and DMA. Its stack takes the free end of the LDM. Assembly does not
        say what it returns: that is an integer, unless `returns` is a type such as `float`.
        """
        return self._core.issue(self._routine_calls.call(routine, args, returns))

    def load(self, array: NDArray[Any], index: int | tuple[int, ...]) -> Awaitable[Any]:
        """Read one element of main memory directly, without DMA."""
        return self._core.issue(self._load(self._element(array, index)))

    def store(
        self, array: NDArray[Any], index: int | tuple[int, ...], value: Any
    ) -> Awaitable[None]:
        """Write one element of main memory directly, without DMA."""
        return self._core.issue(self._store(self._element(array, index), value))

    @cached_property
    def _routine_calls(self) -> "RoutineCalls":
        from swsim.runtime.python.c_calls import RoutineCalls  # Numba is slow to load.

        return RoutineCalls(self._callees(), self._group, self.id, self._main_arrays)

    @coroutine
    def _load(self, element: NDArray[Any]) -> Operation[Any]:
        # Read with the arbiters, to see all of this cycle's writes whichever core ran first.
        seen: list[NDArray[Any]] = []
        yield from self._announce(element, writes=False)
        self._core.clock[self._core.clock.now].arbiters.append(lambda: seen.append(element.copy()))
        yield from self._group.controller.access(self._core)
        return seen[0][()]

    @coroutine
    def _store(self, element: NDArray[Any], value: Any) -> Operation[None]:
        yield from self._announce(element, writes=True)
        yield from self._group.controller.access(self._core, element.nbytes)
        element[()] = value

    def _announce(self, element: NDArray[Any], writes: bool) -> Operation[None]:
        if auditor := self._core.clock.auditor:
            yield from self._core.be_late("access")
            auditor.keep(element)
            auditor.touch(self._core, element, writes)

    def _diagonal_step(self, offset: object) -> tuple[int, int]:
        if not self.machine.regbus.diagonal_links:
            fix = "set machine.regbus.diagonal_links=true, or take two hops with swsim.relay."
            raise IllegalRoute(f"{self.machine.name} has no diagonal links", fix)
        if not isinstance(offset, tuple) or offset not in DIAGONALS:
            fix = f"give rows down and columns right: one of {', '.join(map(str, DIAGONALS))}."
            raise IllegalRoute(f"{offset!r} is not the offset of a diagonal neighbour", fix)
        down, right = offset
        if not (0 <= self.row + down < self.rows and 0 <= self.col + right < self.cols):
            problem = f"{offset} from row {self.row}, column {self.col} is off the mesh"
            raise IllegalRoute(problem, "the links do not wrap around: skip this one at the edge.")
        return down, right

    def _element(self, array: NDArray[Any], index: int | tuple[int, ...]) -> NDArray[Any]:
        if not isinstance(array, np.ndarray) or allocation_of(array) is not None:
            problem = "a direct load or store needs an array in main memory"
            raise BadCall(problem, "index an LDM array as any NumPy array.")
        element: NDArray[Any] = array[(*np.index_exp[index], ...)]
        if element.ndim:
            problem = f"a direct load or store moves one element, not shape {element.shape}"
            raise BadCall(problem, "give an index for every dimension, or use DMA.")
        return element

    def _start_dma(
        self,
        local: NDArray[Any],
        remote: NDArray[Any],
        mode: Mode,
        piece_bytes: int,
        rows: Iterable[int] | None,
        is_put: bool,
    ) -> Transfer:
        self._core.note_call(depth=2)
        if mode == "single" and rows is None:
            return self._transfers.start(local, remote, is_put, mode, 1, -1)
        check_mode(mode, is_put, has_rows=rows is not None)
        piece_bytes = whole_number("piece_bytes", piece_bytes, 1) if mode in ("row", "rank") else 1
        row_mask = _mask("rows", rows, self.rows)
        return self._transfers.start(local, remote, is_put, mode, piece_bytes, row_mask)

    def _end_kernel(self) -> None:
        """Free the LDM. Raises `UnfinishedWork` for what the next kernel would stumble on."""
        if senders := [sender for (sender, _), parked in self._parked.items() if parked]:
            problem = f"the kernel ended with an array from CPE {senders[0]} unread"
            fix = "match every send_array with a receive_array."
            raise UnfinishedWork(problem, fix, self._group.cpes[senders[0]].site)
        self._transfers.check_all_confirmed()
        self._group.ldms[self.id].clear()


def _mask(name: str, numbers: Iterable[int] | None, count: int) -> int:
    """A bit for each of these rows or columns, of which the mesh has `count`. None means all."""
    if numbers is None:
        return -1
    try:
        places = list(numbers)
    except TypeError:
        places = []
    # A list of truth values would otherwise be read as the numbers 0 and 1.
    if not places or any(isinstance(place, bool | np.bool_) for place in places):
        raise BadCall(f"{name} is {numbers!r}", "give a list of one or more numbers, as in [0, 2].")
    return sum({1 << whole_number(f"one of {name}", place, 0, count - 1) for place in places})


def _illegal_route(port: Port, place: object, own_place: int) -> IllegalRoute:
    line, across = ("row", "column") if port.axis == "row" else ("column", "row")
    if isinstance(place, int | np.integer) and place == own_place:
        return IllegalRoute(f"{across} {place} is this CPE itself", "copy within the LDM instead.")
    problem = f"this {line} has {across}s 0 to {len(port.line) - 1}, and no {across} {place!r}"
    fix = f"give a {across} number, not a CPE id. To reach any other CPE, use swsim.relay."
    return IllegalRoute(problem, fix)
