"""The `dma` instruction: its descriptor, the checks that the chip leaves out, and its marks.

While a transfer is under way, the words that it will move are marked in its issuer's LDM. The
interpreter stops at any access to those, so a use too early is found however far it ran ahead.
"""

import struct
from collections.abc import Callable, Iterable
from functools import partial
from types import coroutine
from typing import Final

from swsim.hardware.core import Operation
from swsim.hardware.descriptors import Descriptor, Mode
from swsim.hardware.dma import DmaRequest
from swsim.isa.state import DRAINING, FILLING, MARK_SHIFT, REPLY
from swsim.records.faults import BadDma, quote
from swsim.runtime.athread.cpe_thread import CpeThread, Pending
from swsim.runtime.athread.thread import Step
from swsim.runtime.athread.thread_memory import NULL_BYTES

_WORDS: Final = struct.Struct("<IIIi")
_PUT, _GET, _BARRIER = 0, 1, 5
_ROW_PIECE_BYTES: Final = 32
_MODES: Final[dict[int, Mode]] = {
    0: "single",
    1: "multicast",
    2: "rank",
    3: "rank-multicast",
    4: "rank",
}
_RANK_MODE: Final = 4
_WAIT: Final = "wait for the transfer's reply word before touching its buffer."


def full_mask(mask: int, length: int) -> int:
    """A mask of eight ones means all, on a mesh of any size."""
    return -1 if mask == 0xFF or mask < 0 else mask & (1 << length) - 1


def start(thread: CpeThread) -> Step:
    """Queue the transfer. It takes time only if the queue is full. Raises `BadDma`."""
    first, second, third, gap_bytes = _WORDS.unpack_from(
        thread.vector(thread.instruction.a.register).data
    )
    operation, mode_number, block_bytes = second >> 24 & 0xF, second >> 28, second & 0xFFFFF
    if operation == _BARRIER:  # A CPE's transfers end in order anyway.
        if thread.compiled_dma:
            thread.compiled_dma.fence(thread)
        for each in (*thread.under_way, *thread.unconfirmed):
            each.is_fenced = True
        return None
    if operation not in (_PUT, _GET) or mode_number not in _MODES:
        problem = f"the descriptor has operation {operation} and mode {mode_number}"
        raise BadDma(problem, "set both: DMA_GET or DMA_PUT, and a mode such as PE_MODE.")
    main, local, size_bytes = thread.operand(1), thread.operand(2), first & 0xFFFFFF
    reply = third & thread.reply_mask
    mode, mesh = _MODES[mode_number], thread.group.machine.mesh
    rows = full_mask(third >> 24, mesh.rows) if mode_number in (1, 3) else -1
    piece_bytes = block_bytes if mode_number == _RANK_MODE else _ROW_PIECE_BYTES
    descriptor = Descriptor(
        *(operation == _PUT, main, local - thread.bias, size_bytes, block_bytes, gap_bytes),
        *(mode if rows else "single", piece_bytes, rows, reply - thread.bias if reply else None),
    )
    if descriptor.mode != "single":
        descriptor.check_one_sided(mesh)
    own = Pending(
        descriptor.is_put,
        local,
        local + descriptor.ldm_bytes(thread.cpe, mesh),
        reply,
        thread.core.site,
    )
    _check_ldm(thread, descriptor, own)
    _check_main_memory(thread, descriptor)
    if thread.compiled_dma:
        thread.compiled_dma.request(thread, descriptor)
        return None
    thread.under_way.append(own)
    _mark(thread, own)
    dma = thread.group.dma
    own.request = dma.request(thread.cpe, descriptor, partial(_land, thread, own))
    if auditor := thread.core.clock.auditor:
        for other in thread.unconfirmed if own.is_put else ():
            if (
                other.start < own.end
                and own.start < other.end
                and not (other.is_put or other.is_fenced)
            ):
                auditor.outrun(thread.core, other.request, "dma")
        return thread.waiting(_go_on_late(thread))
    is_full = len(dma.channels[thread.cpe].queue) > dma.spec.queue_depth
    return thread.waiting(dma.wait_for_room(thread.cpe)) if is_full else None


@coroutine
def _go_on_late(thread: CpeThread) -> Operation[None]:
    yield from thread.group.dma.wait_for_room(thread.cpe)
    yield from thread.core.be_late("after_dma")


def mark_afresh(thread: CpeThread, done: Iterable[Pending]) -> None:
    """Take off the marks of these, but for any that another transfer still needs."""
    for own in done:
        thread.marks[_words(own.start, own.end)] = thread.marks[own.reply >> MARK_SHIFT] = 0
    for other in (*thread.unconfirmed, *thread.under_way):
        _mark(thread, other)


def busy_buffer(thread: CpeThread, address: int, size_bytes: int, writes: bool) -> BadDma:
    """The fault for an access to the buffer of a transfer that is under way."""
    own = next(
        each
        for each in thread.pending
        if each.start < address + size_bytes and address < each.end and (writes or not each.is_put)
    )
    what = f"{'writes to' if writes else 'reads'} the buffer of a {'put' if own.is_put else 'get'}"
    return BadDma(
        f"this {what} that has not finished",
        _WAIT,
        thread.core.site,
        [f"which began at {quote(own.site)}"],
    )


def _land(
    thread: CpeThread, own: Pending, request: DmaRequest, move: Callable[[Descriptor], None]
) -> None:
    move(request.descriptor)
    thread.under_way.remove(own)
    if thread.core.clock.auditor:
        thread.unconfirmed.append(own)
    else:
        mark_afresh(thread, [own])
    origin = thread.group.dma.channels[thread.cpe].last_end[1]
    thread.notice(origin)
    if request.descriptor.mode != "single":
        for cpe in request.descriptor.reaches(thread.cpe, thread.group.machine.mesh):
            for peer in thread.peers[cpe]:
                peer.notice(origin)


def _mark(thread: CpeThread, own: Pending) -> None:
    thread.marks[_words(own.start, own.end)] = DRAINING if own.is_put else FILLING
    # An auditor needs the interpreter to stop at each use of the reply word too.
    thread.marks[own.reply >> MARK_SHIFT] = FILLING if thread.core.clock.auditor else REPLY


def _words(start: int, end: int) -> slice:
    """Only whole ones: the rest of a word may be another variable's."""
    return slice(-(-start >> MARK_SHIFT), end >> MARK_SHIFT)


def _check_ldm(thread: CpeThread, descriptor: Descriptor, own: Pending) -> None:
    end, machine = thread.context.ldm_end, thread.group.machine
    most_bytes = descriptor.most_ldm_bytes(machine.mesh)
    if not NULL_BYTES <= own.start <= end - most_bytes:
        where = f"{most_bytes:,} bytes at {own.start % 2**64:#x}"
        problem = f"{where} are not in the LDM, which ends at {end:#x}"
        fix = "check the size, which is in bytes, and which of the two addresses comes first."
        raise BadDma(f"out of range: {problem}", fix)
    block = thread.ldm.block_around(descriptor.ldm_address)
    if (
        block
        and (past := descriptor.ldm_address + most_bytes - block.address - block.size_bytes) > 0
    ):
        array = f"its LDM array from {thread.core.resolve(block.location)}"
        thread.warn("overrun", f"this transfer runs {past:,} bytes past the end of {array}")
    if block:
        thread.fit_for_dma.add(block.address, min(block.address + block.size_bytes, end))
    elif own.start >= (floor := thread.context.stack_floor) >= NULL_BYTES:
        thread.fit_for_dma.add(floor, end)
    if own.reply and not NULL_BYTES <= own.reply <= end - 4:
        raise BadDma(f"the reply word at {own.reply:#x} is not in the LDM")
    is_strided = descriptor.block_bytes and descriptor.gap_bytes
    quantities = {
        "LDM address": descriptor.ldm_address,
        "main memory address": descriptor.main_address,
        "size": descriptor.size_bytes,
        "block size": descriptor.block_bytes if is_strided else 0,
        "gap": descriptor.gap_bytes if is_strided else 0,
    }
    for name, quantity in quantities.items():
        if quantity % machine.dma.alignment_bytes:
            fix = f"make it a multiple of {machine.dma.alignment_bytes} bytes."
            raise BadDma(f"misaligned: the {name} is {quantity:,}", fix)
    for other in thread.pending:
        if other.start < own.end and own.start < other.end and not other.is_fenced:
            began = f"which began at {quote(other.site)}"
            if own.is_put and not other.is_put:
                problem = "this puts the buffer of a get that has not finished"
                raise BadDma(problem, _WAIT, details=[began])
            if not own.is_put:
                thread.warn(
                    "overlap", f"this gets into the buffer of an unfinished transfer, {began}"
                )


def _check_main_memory(thread: CpeThread, descriptor: Descriptor) -> None:
    address, size_bytes, _, gap_bytes = extent = descriptor.extent(thread.group.machine.mesh)
    if gap_bytes < 0:
        raise BadDma(f"the gap between blocks is {gap_bytes:,} bytes", "make it 0 or more.")
    space, span_bytes = thread.space, extent.span_bytes
    block = space.block_at(address)
    is_within = block and address + span_bytes <= block.address + block.size_bytes
    if not size_bytes:
        return
    if is_within and block and block.is_live and space.permits(address, 1, descriptor.is_put):
        space.fit_for_dma[descriptor.is_put].add(block.address, block.address + block.size_bytes)
        return
    if thread.bias and not space.holds(address):
        thread.reach(address, span_bytes, descriptor.is_put)  # An array of the Python program.
        return
    what = f"this {'put' if descriptor.is_put else 'get'} of {size_bytes:,} bytes"
    if not space.holds(address, span_bytes):
        where = "a null pointer" if abs(address) < NULL_BYTES else "not in main memory"
        fix = "check the pointer, and which of the two addresses comes first."
        raise BadDma(f"out of range: {what} is at {address % 2**64:#x}, which is {where}", fix)
    if block and address < block.address + block.size_bytes and not is_within:
        past = address + span_bytes - block.address - block.size_bytes
        problem = f"{what} runs {past:,} bytes past the end of {block}"
    else:
        problem = f"{what} starts {space.describe(address)}"
    if descriptor.is_put:
        raise BadDma(
            f"out of range: {problem}", "check the address, and the size, which is in bytes."
        )
    thread.warn("prefetch", problem)
