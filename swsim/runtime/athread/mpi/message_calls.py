"""MPI's calls that send, receive and probe."""

from types import coroutine
from typing import Final

from swsim.hardware.core import Operation
from swsim.records.faults import BadCall
from swsim.runtime.athread.library import Int
from swsim.runtime.athread.mpi import messages
from swsim.runtime.athread.mpi.constants import (
    ANY_SOURCE,
    ANY_TAG,
    PROC_NULL,
    STATUS_LAYOUT,
    UNDEFINED,
)
from swsim.runtime.athread.mpi.datatypes import MpiBuffer
from swsim.runtime.athread.mpi.handles import MpiCommunicator
from swsim.runtime.athread.mpi.matching import MpiRequest
from swsim.runtime.athread.mpi.polling import note_idle_test
from swsim.runtime.athread.mpi.world import Count, MpiCall, mpi_call

_SYNCHRONOUS: Final = "MPI_Ssend", "MPI_Issend"
_BUFFERED: Final = "MPI_Bsend", "MPI_Ibsend"
_MOST_EAGER_BYTES: Final = 16 * 1024
"""Assumed, and only by `swsim check`: a real MPI buffers a message of up to this size."""

# fmt: off


@mpi_call("MPI_Send", "MPI_Ssend", "MPI_Bsend", "MPI_Rsend", is_priced=False)
@coroutine
def _send(
    call: MpiCall, address: int, count: Int, datatype: Int, to: Int, tag: Int, comm: MpiCommunicator
) -> Operation[None]:
    request = yield from _start_send(call, call.buffer(address, count, datatype), to, tag, comm)
    yield from messages.finish(call, request)


@mpi_call("MPI_Isend", "MPI_Issend", "MPI_Ibsend", "MPI_Irsend", is_priced=False)
@coroutine
def _send_later(
    call: MpiCall, address: int, count: Int, datatype: Int, to: Int, tag: Int,
    comm: MpiCommunicator, result: int,
) -> Operation[None]:
    request = yield from _start_send(call, call.buffer(address, count, datatype), to, tag, comm)
    call.store(result, call.rank.requests.add(request))


@mpi_call("MPI_Recv", is_priced=False)
@coroutine
def _receive(
    call: MpiCall, address: int, count: Int, datatype: Int, source: Int, tag: Int,
    comm: MpiCommunicator, status: int,
) -> Operation[None]:
    request = _start_receive(call, call.buffer(address, count, datatype), source, tag, comm)
    yield from messages.finish(call, request, status)


@mpi_call("MPI_Irecv", is_priced=False)
def _receive_later(
    call: MpiCall, address: int, count: Int, datatype: Int, source: Int, tag: Int,
    comm: MpiCommunicator, result: int,
) -> None:
    request = _start_receive(call, call.buffer(address, count, datatype), source, tag, comm)
    call.store(result, call.rank.requests.add(request))


@mpi_call("MPI_Sendrecv", is_priced=False)
@coroutine
def _exchange(
    call: MpiCall, out: int, out_count: Int, out_type: Int, to: Int, out_tag: Int,
    into: int, in_count: Int, in_type: Int, source: Int, in_tag: Int,
    comm: MpiCommunicator, status: int,
) -> Operation[None]:
    request = _start_receive(call, call.buffer(into, in_count, in_type), source, in_tag, comm)
    sent = yield from _start_send(call, call.buffer(out, out_count, out_type), to, out_tag, comm)
    yield from messages.finish(call, sent)
    yield from messages.finish(call, request, status)


@mpi_call("MPI_Sendrecv_replace", is_priced=False)
def _replace(
    call: MpiCall, address: int, count: Int, datatype: Int, to: Int, out_tag: Int,
    source: Int, in_tag: Int, comm: MpiCommunicator, status: int,
) -> Operation[None]:
    buffer = address, count, datatype
    return _exchange(call, *buffer, to, out_tag, *buffer, source, in_tag, comm, status)


# fmt: on


@mpi_call("MPI_Probe")
@coroutine
def _probe(
    call: MpiCall, source: Int, tag: Int, comm: MpiCommunicator, status: int
) -> Operation[None]:
    wanted = _wanted(call, source, tag, comm)
    while not _is_there(call, wanted, status):
        yield from messages.MpiWaiter(call, [wanted]).next_news()


@mpi_call("MPI_Iprobe")
@coroutine
def _probe_once(
    call: MpiCall, source: Int, tag: Int, comm: MpiCommunicator, flag: int, status: int
) -> Operation[None]:
    wanted = _wanted(call, source, tag, comm)
    if not _is_there(call, wanted, status):
        yield from note_idle_test(call, [wanted])
    call.store(flag, _is_there(call, wanted, status))


@mpi_call("MPI_Get_count")
def _get_count(call: MpiCall, status: int, datatype: Int, result: int) -> None:
    *_, size_bytes = call.thread.unpack(STATUS_LAYOUT, status)
    each_bytes = call.rank.datatypes[datatype].size_bytes
    count, rest = divmod(size_bytes, each_bytes) if each_bytes else (0, 0)
    call.store(result, count if not rest and 0 <= count < 2**31 else UNDEFINED)


@mpi_call("MPI_Buffer_attach")
def _attach(call: MpiCall, address: int, size_bytes: Count) -> None:
    call.thread.view(address, size_bytes, writes=True)
    call.rank.attached = address, size_bytes


@mpi_call("MPI_Buffer_detach")
def _detach(call: MpiCall, address_result: int, size_result: int) -> None:
    (address, size_bytes), call.rank.attached = call.rank.attached, (0, 0)
    call.thread.pack("q", address_result, address)
    call.store(size_result, size_bytes)


@coroutine
def _start_send(
    call: MpiCall, buffer: MpiBuffer, to: int, tag: int, comm: MpiCommunicator
) -> Operation[MpiRequest]:
    comm.checked(to, "destination", PROC_NULL)
    request = MpiRequest(comm, to, _checked_tag(tag), call.thread.core.site, is_send=True)
    data = b"" if to == PROC_NULL else buffer.read(call.thread)
    if call.name in _BUFFERED and len(data) > (room_bytes := call.rank.attached[1]):
        problem = f"the message has {len(data):,} bytes, and {room_bytes:,} are attached"
        raise BadCall(problem, "give MPI_Buffer_attach a larger buffer.")
    _lend(call, request, buffer)
    request.may_wait = len(data) > _MOST_EAGER_BYTES and call.name not in _BUFFERED
    yield from messages.send(call, request, data, len(data), call.name in _SYNCHRONOUS)
    return request


def _start_receive(
    call: MpiCall, buffer: MpiBuffer, source: int, tag: int, comm: MpiCommunicator
) -> MpiRequest:
    request = _wanted(call, source, tag, comm)
    if source != PROC_NULL:
        buffer.check_start(call.thread)
        request.buffer = buffer
    _lend(call, request, buffer)
    return messages.post(call, request)


def _lend(call: MpiCall, request: MpiRequest, buffer: MpiBuffer) -> None:
    if auditor := call.thread.core.clock.auditor:
        is_pending = call.name.startswith("MPI_I") and request.peer != PROC_NULL
        places = buffer.pieces(call.thread) if is_pending else []
        auditor.lend(call.thread.core, request, places, writes=not request.is_send)


def _wanted(call: MpiCall, source: int, tag: int, comm: MpiCommunicator) -> MpiRequest:
    peer = None if source == ANY_SOURCE else comm.checked(source, "source", PROC_NULL)
    site = call.thread.core.site
    if peer is None and (auditor := call.thread.core.clock.auditor):
        auditor.doubt(call.thread.core, "it receives from MPI_ANY_SOURCE")
    return MpiRequest(comm, peer, None if tag == ANY_TAG else _checked_tag(tag), site)


def _is_there(call: MpiCall, wanted: MpiRequest, status: int) -> bool:
    message = call.rank.matcher.probe(wanted.pattern)
    if is_there := message is not None or wanted.peer == PROC_NULL:
        messages.write_status(call, status, wanted, message)
    return is_there


def _checked_tag(tag: int) -> int:
    if tag < 0:
        raise BadCall(f"the tag {tag} is negative")
    return tag
