"""DMA between arrays: which transfers are legal, and the descriptors that each one needs.

A descriptor says one stride, which goes forwards. Any other view takes several commands.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import takewhile
from types import coroutine
from typing import Any, Final, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.core import Operation, Wait
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.descriptors import BROADCAST_MODES, ONE_SIDED_MODES, Descriptor
from swsim.hardware.dma import DmaRequest
from swsim.hardware.ldm import Ldm
from swsim.hardware.memory import Extent, Segment
from swsim.machine.description import Mesh
from swsim.records.faults import BadDma, UnfinishedWork, quote
from swsim.runtime.python.arrays import Allocation, MainArrays, allocation_of, spoil
from swsim.runtime.python.core import PythonCore
from swsim.runtime.python.one_sided import OtherBuffers

# No program that lets time pass reads one reply word this often in a cycle.
_MAX_POLLS: Final = 100_000

Mode = Literal["single", "broadcast", "row", "row-broadcast", "multicast", "rank"]

Strides = list[tuple[int, int]]
"""The count and the step in bytes of each dimension, the outermost first."""


class Transfer:
    """A DMA under way. Await it before touching its buffer."""

    def __init__(
        self, owner: "Transfers", local: NDArray[Any], is_put: bool, segment: Segment
    ) -> None:
        self._owner, self._local, self._is_put = owner, local, is_put
        self._segment = segment  # It stays mapped for as long as it is kept.
        self._as_begun = local.tobytes()
        self._last: DmaRequest
        self._others: OtherBuffers | None = None
        self._landed: list[Descriptor] = []
        self._is_confirmed = False
        self._polls = self._polled_cycle = 0

    @property
    def done(self) -> bool:
        """The reply word: whether the transfer has finished. Reading it takes no time."""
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
        yield from self._owner.core.issue(self._owner.wait_for(self))  # type: ignore[misc]

    def _land(self, request: DmaRequest, move: Callable[[Descriptor], None]) -> None:
        """No byte moves until the last command ends, so that an early read cannot look right."""
        self._landed.append(request.descriptor)
        if request is self._last:
            self._check_untouched()
            if self._others:
                self._others.check_untouched()
                self._others = None
            for each in self._landed:
                move(each)

    def _check_untouched(self) -> None:
        allocation = allocation_of(self._local)
        is_live = allocation and allocation.block.is_live
        if not is_live or self._local.tobytes() != self._as_begun:
            problem = f"its LDM buffer was {'written' if is_live else 'freed'} before it finished"
            site = self._owner.core.resolve(self._last.location)
            raise BadDma(problem, "await the transfer before touching its buffer.", site)


class Transfers:
    """Those of one kernel on one CPE, until it has seen each to be finished."""

    def __init__(self, group: CoreGroup[PythonCore], cpe: int, main_arrays: MainArrays) -> None:
        self.core, self._cpe, self._ldm = group.cpes[cpe], cpe, group.ldms[cpe]
        self._group, self._main_arrays = group, main_arrays
        self._unconfirmed: deque[Transfer] = deque()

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
        dma = self._group.dma
        allocation = _check_sides(local, remote, is_put, self._ldm)
        whole = Descriptor(is_put, 0, 0, remote.nbytes, 0, 0, mode, piece_bytes, row_mask)
        if mode == "rank":
            _check_rank_sizes(local, remote, whole, dma.mesh, dma.spec.alignment_bytes)
        else:
            _check_sizes(local, remote, dma.mesh.cols if mode == "row" else 1, piece_bytes)
        segment, offset = self._main_arrays.place_of(remote)
        (block_bytes, strides), ldm_offset = _blocks_of(remote), allocation.offset_of(local)
        _check_alignment(ldm_offset, offset, block_bytes, strides, dma.spec.alignment_bytes)
        extents = list(_extents(segment.address + offset, block_bytes, strides))
        whole, others = whole._replace(ldm_address=allocation.block.address + ldm_offset), None
        descriptors = _commands(whole, extents, self._cpe, dma.mesh.cols)
        own = local
        if mode in ONE_SIDED_MODES:
            others = OtherBuffers(self._group, self._cpe, whole, allocation.block, local.dtype)
            own = local.reshape(-1).view(np.uint8)[: whole.ldm_bytes(self._cpe, dma.mesh)]
        self._check_buffer_is_free(own, is_put)
        if not is_put:
            spoil(own, local.dtype)
        transfer = Transfer(self, own, is_put, segment)
        if others:
            transfer._others = others
            # With the arbiters, to see this cycle's allocations whichever core ran first.
            self.core.clock[self.core.clock.now].arbiters.append(others.claim)
        for descriptor in descriptors:
            transfer._last = dma.request(self._cpe, descriptor, transfer._land)
        self._unconfirmed.append(transfer)
        if len(dma.channels[self._cpe].queue) > dma.spec.queue_depth:
            self.core.deferred = partial(dma.wait_for_room, self._cpe)
        return transfer

    @coroutine
    def wait_for(self, transfer: Transfer) -> Operation[None]:
        """Stall until all its commands have finished."""
        yield from self._group.dma.channels[self._cpe].wait_for(transfer._last)
        self.confirm(transfer)

    def confirm(self, transfer: Transfer) -> None:
        """The program has seen it finish. So have all earlier ones, which finish in order."""
        while not transfer._is_confirmed:
            self._unconfirmed.popleft()._is_confirmed = True

    def check_all_confirmed(self) -> None:
        """Raises `UnfinishedWork`, as the kernel ends."""
        if self._unconfirmed:
            state = "never awaited" if self._unconfirmed[-1]._last.is_finished else "still pending"
            problem = f"the kernel ended with this DMA {state}"
            site = self.core.resolve(self._unconfirmed[0]._last.location)
            raise UnfinishedWork(problem, "await the transfer that the call returns.", site)

    def _check_buffer_is_free(self, local: NDArray[Any], is_put: bool) -> None:
        newest_first = reversed(self._unconfirmed)
        for earlier in takewhile(lambda each: not each._last.is_finished, newest_first):
            both_only_read = is_put and earlier._is_put
            if not both_only_read and np.may_share_memory(local, earlier._local):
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


def _blocks_of(view: NDArray[Any]) -> tuple[int, Strides]:
    """The size of a view's contiguous blocks, and the fewest strides that step through them."""
    strides = [(view.itemsize, 1)]
    for count, step in zip(view.shape[::-1], view.strides[::-1], strict=True):
        inner_count, inner_step = strides[0]
        if step == inner_count * inner_step:
            strides[0] = count * inner_count, inner_step
        elif count != 1:
            strides.insert(0, (count, step))
    block_bytes, _ = strides.pop()
    return block_bytes, strides


def _extents(address: int, block_bytes: int, strides: Strides) -> Iterator[Extent]:
    """The main memory of each command, in the order of the view's elements."""
    if not strides:
        yield Extent(address, block_bytes, block_bytes, 0)
        return
    (count, step), *inner = strides
    if not inner and step > block_bytes:
        yield Extent(address, count * block_bytes, block_bytes, step - block_bytes)
        return
    for place in range(count):
        yield from _extents(address + place * step, block_bytes, inner)


def _own_pieces(extents: list[Extent], place: int, ways: int, piece_bytes: int) -> list[Extent]:
    """The contiguous runs of the bytes that row mode deals to the CPE at `place`."""
    _, size_bytes, block_bytes, gap_bytes = extents[0]
    within = np.arange(size_bytes) + np.arange(size_bytes) // block_bytes * gap_bytes
    addresses = np.add.outer([extent.address for extent in extents], within)
    mine = addresses.reshape(-1, ways, piece_bytes)[:, place].ravel()
    runs = np.split(mine, np.flatnonzero(np.diff(mine) != 1) + 1)
    return [Extent(int(run[0]), len(run), len(run), 0) for run in runs]


def _commands(whole: Descriptor, extents: list[Extent], cpe: int, cols: int) -> list[Descriptor]:
    """What `cpe` issues for a transfer. `whole` gives its direction, LDM address and mode."""
    ways = cols if whole.mode in ("row", "rank") else 1
    address, size_bytes, block_bytes, gap_bytes = extents[0]
    is_whole_rounds = size_bytes % (ways * whole.piece_bytes) == 0
    if is_whole_rounds or (whole.mode == "rank" and len(extents) == 1):
        return list(_descriptors(whole, extents, ways))
    if whole.mode == "rank":
        problem = (
            f"this view takes {len(extents):,} commands of {size_bytes:,} bytes, and each would "
            "start dealing at column 0 again"
        )
        fix = f"use one stride, or parts of a multiple of {ways * whole.piece_bytes:,} bytes."
        raise BadDma(problem, fix)
    # No command can deal out these pieces, so each CPE moves its own. An empty command on either
    # side keeps the row together.
    empty = whole._replace(
        main_address=address, size_bytes=0, block_bytes=block_bytes, gap_bytes=gap_bytes
    )
    pieces = _own_pieces(extents, cpe % ways, ways, whole.piece_bytes)
    return [empty, *_descriptors(whole._replace(mode="single"), pieces, 1), empty]


def _descriptors(like: Descriptor, extents: list[Extent], ways: int) -> Iterator[Descriptor]:
    """One for each extent. Their parts of the LDM follow each other."""
    ldm_address = like.ldm_address
    for address, main_bytes, block_bytes, gap_bytes in extents:
        size_bytes = main_bytes if like.mode == "rank" else main_bytes // ways
        places = address, ldm_address, size_bytes, block_bytes, gap_bytes
        yield Descriptor(like.is_put, *places, like.mode, like.piece_bytes, like.row_mask)
        ldm_address += main_bytes // ways


def _check_sides(local: NDArray[Any], remote: NDArray[Any], is_put: bool, ldm: Ldm) -> Allocation:
    for side in (local, remote):
        if not isinstance(side, np.ndarray):
            problem = f"DMA moves NumPy arrays, not a {type(side).__name__}"
            raise BadDma(problem, "for one element, take a slice such as a[i : i + 1].")
    call = "dma_put(ldm_array, main_array)" if is_put else "dma_get(main_array, ldm_array)"
    usage = f"the source comes first, as in {call}. LDM arrays come from cpe.ldm.alloc."
    near, far = ("source", "target") if is_put else ("target", "source")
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


def _check_sizes(local: NDArray[Any], remote: NDArray[Any], ways: int, piece_bytes: int) -> None:
    if local.nbytes * ways != remote.nbytes or not local.nbytes:
        each = f" in each of {ways} CPEs" if ways > 1 else ""
        problem = (
            f"out of range: {local.nbytes:,} bytes of LDM{each}, shape {local.shape}, against "
            f"{remote.nbytes:,} bytes of main memory, shape {remote.shape}"
        )
        fix = "both sides need the same, non-zero size. NumPy cuts a slice short at the end."
        raise BadDma(problem, fix)
    _check_types(local, remote)
    if local.nbytes % piece_bytes:
        problem = f"{local.nbytes:,} bytes are not whole pieces of {piece_bytes}"
        raise BadDma(problem, "choose a piece_bytes that divides the LDM array.")


def _check_rank_sizes(
    local: NDArray[Any], remote: NDArray[Any], whole: Descriptor, mesh: Mesh, alignment_bytes: int
) -> None:
    if whole.piece_bytes % alignment_bytes:
        problem = f"misaligned: piece_bytes is {whole.piece_bytes:,}"
        raise BadDma(problem, f"make it a multiple of {alignment_bytes} bytes.")
    if local.nbytes != (share := whole.ldm_bytes(0, mesh)) or not share:
        problem = (
            f"out of range: {local.nbytes:,} bytes of LDM, shape {local.shape}, but column 0 is "
            f"dealt {share:,} of the {remote.nbytes:,} bytes of main memory, shape {remote.shape}"
        )
        raise BadDma(problem, "give the LDM array the size of that share, which may not be zero.")
    _check_types(local, remote)


def _check_types(local: NDArray[Any], remote: NDArray[Any]) -> None:
    if local.dtype != remote.dtype and np.uint8 not in (local.dtype, remote.dtype):
        problem = f"DMA does not convert between {local.dtype} and {remote.dtype}"
        raise BadDma(problem, "give both arrays one type, or view one as np.uint8.")


def _check_alignment(
    ldm_offset: int, main_offset: int, block_bytes: int, strides: Strides, alignment_bytes: int
) -> None:
    quantities = {
        "the LDM offset": ldm_offset,
        "the main memory offset": main_offset,
        "the block size" if strides else "the size": block_bytes,
    } | {f"stride {n + 1}": step for n, (_, step) in enumerate(strides)}
    for name, size_bytes in quantities.items():
        if size_bytes % alignment_bytes:
            problem = f"misaligned: {name} is {size_bytes:,} bytes"
            raise BadDma(problem, f"make it a multiple of {alignment_bytes} bytes.")
