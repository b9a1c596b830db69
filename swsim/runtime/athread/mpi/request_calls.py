"""MPI's calls that wait for requests, test them and free them."""

from types import coroutine

from swsim.hardware.core import Operation
from swsim.records.faults import BadCall
from swsim.runtime.athread.mpi import messages
from swsim.runtime.athread.mpi.constants import (
    ANY_SOURCE,
    ANY_TAG,
    REQUEST_NULL,
    STATUS_BYTES,
    STATUS_LAYOUT,
    UNDEFINED,
)
from swsim.runtime.athread.mpi.matching import MpiRequest
from swsim.runtime.athread.mpi.polling import note_idle_test
from swsim.runtime.athread.mpi.world import Count, MpiCall, mpi_call


@mpi_call("MPI_Wait", is_priced=False)
def _wait(call: MpiCall, request: int, status: int) -> Operation[None]:
    return _wait_all(call, 1, request, status)


@mpi_call("MPI_Waitall", is_priced=False)
@coroutine
def _wait_all(call: MpiCall, count: Count, array: int, statuses: int) -> Operation[None]:
    places = _active(call, count, array)
    for place in sorted(set(range(count)).difference(places.values())):
        _write_empty(call, statuses and statuses + place * STATUS_BYTES)
    waiter = messages.MpiWaiter(call, list(places))
    for _ in places:
        place = places[(yield from waiter.next_ready())]
        yield from _complete(call, array + 4 * place, statuses and statuses + place * STATUS_BYTES)


@mpi_call("MPI_Waitany", is_priced=False)
@coroutine
def _wait_any(call: MpiCall, count: Count, array: int, index: int, status: int) -> Operation[None]:
    if places := _active(call, count, array):
        place = places[(yield from messages.MpiWaiter(call, list(places)).next_ready())]
        yield from _complete(call, array + 4 * place, status)
    else:
        place = UNDEFINED
        _write_empty(call, status)
    call.store(index, place)


@mpi_call("MPI_Test")
def _test(call: MpiCall, request: int, flag: int, status: int) -> Operation[None]:
    return _test_all(call, 1, request, flag, status)


@mpi_call("MPI_Testall")
@coroutine
def _test_all(call: MpiCall, count: Count, array: int, flag: int, statuses: int) -> Operation[None]:
    requests = _active(call, count, array)
    lacking = [request for request in requests if not request.is_ready]
    if lacking or not requests:
        yield from note_idle_test(call, lacking)
    if is_done := all(request.is_ready for request in lacking):
        yield from _wait_all(call, count, array, statuses)
    call.store(flag, is_done)


@mpi_call("MPI_Testany")
@coroutine
def _test_any(
    call: MpiCall, count: Count, array: int, index: int, flag: int, status: int
) -> Operation[None]:
    requests = list(_active(call, count, array))
    if not any(request.is_ready for request in requests):
        yield from note_idle_test(call, requests)
    if is_done := not requests or any(request.is_ready for request in requests):
        yield from _wait_any(call, count, array, index, status)
    else:
        call.store(index, UNDEFINED)
    call.store(flag, is_done)


@mpi_call("MPI_Request_free")
def _free(call: MpiCall, address: int) -> None:
    request, freed = _release(call, address), call.rank.freed_receives
    if request.message:
        freed.append(request)
    elif not request.is_send:
        request.on_ready = lambda request, origin: freed.append(request)


def _active(call: MpiCall, count: int, array: int) -> dict[MpiRequest, int]:
    """Those that are not null, each with its place in the array."""
    places: dict[MpiRequest, int] = {}
    for place, handle in enumerate(call.ints(array, count)):
        if handle != REQUEST_NULL:
            first = places.setdefault(call.rank.requests[handle], place)
            if first != place:
                raise BadCall(f"requests {first} and {place} are the same one")
    return places


def _release(call: MpiCall, address: int) -> MpiRequest:
    request = call.rank.requests.remove(*call.ints(address, 1))
    call.store(address, REQUEST_NULL)
    return request


def _complete(call: MpiCall, address: int, status: int) -> Operation[object]:
    return messages.finish(call, _release(call, address), status)


def _write_empty(call: MpiCall, status: int) -> None:
    if status:
        call.thread.pack(STATUS_LAYOUT, status, ANY_SOURCE, ANY_TAG, 0, 0)
