"""DMA between arrays: which transfers are legal, and the guard on each one's LDM buffer."""

from collections import deque
from collections.abc import Callable, Generator
from functools import cached_property, lru_cache, partial
from types import coroutine
from typing import Any, Final, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.core import Operation, Wait
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.descriptors import BROADCAST_MODES, ONE_SIDED_MODES, Descriptor, descriptor_of
from swsim.hardware.dma import DmaRequest
from swsim.hardware.ldm import Ldm
from swsim.machine.description import Mesh
from swsim.records.faults import BadDma, UnfinishedWork, quote
from swsim.runtime.python.arrays import Allocation, MainArrays, allocation_of, spoiled_bytes
from swsim.runtime.python.core import PythonCore
from swsim.runtime.python.dma_views import ViewLayout, check_alignment, descriptors_for
from swsim.runtime.python.one_sided import OtherBuffers

# No program that lets time pass reads one reply word this often in a cycle.
_MAX_POLLS: Final = 100_000

Mode = Literal["single", "broadcast", "row", "row-broadcast", "multicast", "rank"]

_USAGE: Final = "the source comes first, as in {}. LDM arrays come from cpe.ldm.alloc."
_SIDES: Final = (
    ("target", "source", _USAGE.format("dma_get(main_array, ldm_array)")),
    ("source", "target", _USAGE.format("dma_put(ldm_array, main_array)")),
)
"""For a get and a put: the names of the LDM's side and of main memory's, and how to call it."""


class Transfer:
    """A DMA under way. Await it before touching its buffer."""

    _last: DmaRequest
    _others: OtherBuffers | None = None
    _earlier: list[Descriptor] | None = None
    """Its commands that have ended, if it has several."""
    _is_confirmed = False
    _polls = _polled_cycle = 0

    def __init__(
        self,
        owner: "Transfers",
        allocation: Allocation,
        ldm_address: int,
        as_begun: bytes,
        is_put: bool,
        remote: NDArray[Any],
    ) -> None:
        self._owner, self._allocation, self._is_put = owner, allocation, is_put
        self._start, self._end, self._as_begun = ldm_address, ldm_address + len(as_begun), as_begun
        self._remote = remote  # It stays mapped for as long as it is kept.

    @property
    def done(self) -> bool:
        """The reply word: whether the transfer has finished. Reading it takes no time."""
        if not self._is_confirmed and (auditor := self._owner.core.clock.auditor):
            self._owner.core.note_place(depth=1)
            auditor.doubt(self._owner.core, "it polls a transfer")
        if self._last.is_finished:
            self._owner.confirm(self)
            return True
        now = self._owner.core.clock.now
        self._polls = self._polls + 1 if self._polled_cycle == now else 1
        self._polled_cycle = now
        if self._polls > _MAX_POLLS:
            problem = "this loop polls a transfer but lets no time pass, so it would never end"
            raise BadDma(problem, "await the transfer, or await compute(...) inside the loop.")
        return False

    def __await__(self) -> Generator[Wait, None, None]:
        owner = self._owner
        yield from owner.core.issue(owner.wait_for(self))  # type: ignore[misc]

    def _land(self, request: DmaRequest, move: Callable[[Descriptor], None]) -> None:
        """No byte moves until the last command ends, so that an early read cannot look right."""
        if request is not self._last:
            self._earlier = self._earlier or []
            self._earlier.append(request.descriptor)
            return
        self._check_untouched()
        if self._others:
            self._others.check_untouched()
            self._others = None
        for each in self._earlier or ():
            move(each)
        move(request.descriptor)

    def _check_untouched(self) -> None:
        is_live, data = self._allocation.block.is_live, self._allocation.ldm_data
        if not is_live or data[self._start : self._end].tobytes() != self._as_begun:
            problem = f"its LDM buffer was {'written' if is_live else 'freed'} before it finished"
            site = self._owner.core.resolve(self._last.location)
            raise BadDma(problem, "await the transfer before touching its buffer.", site)


class Transfers:
    """Those of one kernel on one CPE, until it has seen each to be finished."""

    def __init__(self, group: CoreGroup[PythonCore], cpe: int, main_arrays: MainArrays) -> None:
        self.core, self._cpe, self._ldm = group.cpes[cpe], cpe, group.ldms[cpe]
        self._group, self._main_arrays = group, main_arrays
        self._unconfirmed: deque[Transfer] = deque()

    @cached_property
    def _shape(self) -> tuple[int, int, int]:
        """All that descriptors depend on in the machine. Only a kernel that uses DMA reads it."""
        machine = self._group.machine
        return machine.mesh.rows, machine.mesh.cols, machine.dma.alignment_bytes

    def start(
        self,
        local: NDArray[Any],
        remote: NDArray[Any],
        is_put: bool,
        mode: Mode,
        piece_bytes: int,
        row_mask: int,
    ) -> Transfer:
        """Raises `BadDma` for what would crash the chip, or silently corrupt its memory."""
        dma, cpe = self._group.dma, self._cpe
        allocation = _check_sides(local, remote, is_put, self._ldm)
        kind = is_put, mode, piece_bytes, row_mask, cpe % dma.mesh.cols if mode == "row" else 0
        layouts = local.shape, local.dtype, remote.shape, remote.strides, remote.dtype
        whole, templates = _templates(self._shape, kind, layouts)
        if auditor := self.core.clock.auditor:
            auditor.keep(remote)
        array_address, offset = self._main_arrays.place_of(remote)
        ldm_offset, alignment_bytes = allocation.offset_of(local), self._shape[2]
        if ldm_offset % alignment_bytes or offset % alignment_bytes:
            offsets = {"the LDM offset": ldm_offset, "the main memory offset": offset}
            check_alignment(offsets, alignment_bytes)
        start, address = allocation.block.address + ldm_offset, array_address + offset
        is_one_sided = mode in ONE_SIDED_MODES
        end = start + (whole.ldm_bytes(cpe, dma.mesh) if is_one_sided else local.nbytes)
        if self._unconfirmed:
            self._check_buffer_is_free(start, end, is_put)
        if is_put:
            as_begun = allocation.ldm_data[start:end].tobytes()
        else:
            as_begun = allocation.ldm_data[start:end] = spoiled_bytes(end - start, local.dtype)
        transfer = Transfer(self, allocation, start, as_begun, is_put, remote)
        if is_one_sided:
            whole = whole._replace(ldm_address=start)
            transfer._others = OtherBuffers(self._group, cpe, whole, allocation.block, local.dtype)
            # With the arbiters, to see this cycle's allocations whichever core ran first.
            self.core.clock[self.core.clock.now].arbiters.append(transfer._others.claim)
        for main_offset, local_offset, rest in templates:
            fields = (is_put, address + main_offset, start + local_offset, *rest)
            transfer._last = dma.request(cpe, descriptor_of(fields), transfer._land)
        self._unconfirmed.append(transfer)
        if len(dma.channels[cpe].queue) > dma.queue_depth:
            self.core.deferred = partial(dma.wait_for_room, cpe)
        return transfer

    @coroutine
    def wait_for(self, transfer: Transfer) -> Operation[None]:
        """Stall until all its commands have finished."""
        if not transfer._last.is_finished:
            yield self._group.dma.channels[self._cpe].wait_for_end(transfer._last)
        self.confirm(transfer)

    def confirm(self, transfer: Transfer) -> None:
        """The program has seen it finish. So have all earlier ones, which finish in order."""
        if auditor := self.core.clock.auditor:
            auditor.confirm(self.core, transfer._last)
        while not transfer._is_confirmed:
            self._unconfirmed.popleft()._is_confirmed = True

    def check_all_confirmed(self) -> None:
        """Raises `UnfinishedWork`, as the kernel ends."""
        if self._unconfirmed:
            state = "never awaited" if self._unconfirmed[-1]._last.is_finished else "still pending"
            problem = f"the kernel ended with this DMA {state}"
            site = self.core.resolve(self._unconfirmed[0]._last.location)
            raise UnfinishedWork(problem, "await the transfer that the call returns.", site)

    def _check_buffer_is_free(self, start: int, end: int, is_put: bool) -> None:
        for earlier in reversed(self._unconfirmed):
            if earlier._last.is_finished:
                return
            both_only_read = is_put and earlier._is_put
            if not both_only_read and max(start, earlier._start) < min(end, earlier._end):
                earlier._check_untouched()
                problem = "its LDM buffer is still in use by an unfinished transfer"
                started = [f"which began at {quote(self.core.resolve(earlier._last.location))}"]
                raise BadDma(problem, "await that transfer first.", details=started)


def check_mode(mode: object, is_put: bool, has_rows: bool) -> None:
    """Raises `BadDma` unless a get, or a put, has this mode, and it takes any rows it is given."""
    modes = [name for name in get_args(Mode) if not (is_put and name in BROADCAST_MODES)]
    if mode not in modes:
        problem = f"a {'put' if is_put else 'get'} has no mode {mode!r}"
        raise BadDma(problem, f"use one of {', '.join(modes)}.")
    if has_rows and mode not in ("broadcast", "multicast"):
        raise BadDma(f"mode {mode!r} takes no rows=", "only broadcast and multicast choose rows.")


@lru_cache(maxsize=256)
def _templates(
    shape: tuple[int, int, int], kind: tuple[Any, ...], layouts: tuple[Any, ...]
) -> tuple[Descriptor, list[tuple[int, int, tuple[Any, ...]]]]:
    """The whole transfer, and each descriptor as its two offsets and its later fields.

    A loop has few kinds of transfer, and plain tuples are the quickest to look up.
    """
    (rows, cols, alignment_bytes), (is_put, mode, piece_bytes, row_mask, col) = shape, kind
    local, remote = ViewLayout(layouts[0], (), layouts[1]), ViewLayout(*layouts[2:])
    whole = Descriptor(is_put, 0, 0, remote.nbytes, 0, 0, mode, piece_bytes, row_mask)
    mesh = Mesh(rows=rows, cols=cols)
    descriptors = descriptors_for(whole, local, remote, col, mesh, alignment_bytes)
    return whole, [(each.main_address, each.ldm_address, each[3:]) for each in descriptors]


def _check_sides(local: NDArray[Any], remote: NDArray[Any], is_put: bool, ldm: Ldm) -> Allocation:
    if not (isinstance(local, np.ndarray) and isinstance(remote, np.ndarray)):
        side = remote if isinstance(local, np.ndarray) else local
        problem = f"DMA moves NumPy arrays, not a {type(side).__name__}"
        raise BadDma(problem, "for one element, take a slice such as a[i : i + 1].")
    near, far, usage = _SIDES[is_put]
    if (allocation := allocation_of(local)) is None:
        raise BadDma(f"the {near} is not in the LDM", usage)
    if not allocation.is_live_in(ldm):
        state = "is in another CPE's LDM" if allocation.block.is_live else "has been freed"
        if ldm.block_at(allocation.block.address) is allocation.block:
            raise BadDma(f"the {near} is from an earlier kernel", "call cpe.ldm.static again.")
        raise BadDma(f"the {near} {state}", "use a live array of this CPE's own LDM.")
    if allocation_of(remote) is not None:
        raise BadDma(f"the {far} is in an LDM, not in main memory", usage)
    if not local.flags.c_contiguous:
        problem = f"the {near} is not contiguous, and only main memory can be strided"
        raise BadDma(problem, "transfer to or from a contiguous part of the LDM array.")
    if is_put and not remote.flags.writeable:
        raise BadDma("the target is read-only")
    if remote.dtype.hasobject:
        raise BadDma(f"the {far} holds Python objects", "use an array of numbers.")
    return allocation
