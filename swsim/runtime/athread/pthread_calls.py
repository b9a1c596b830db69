"""Starting and ending the threads of a process. `library/mpe/threads.c` has the rest."""

import errno
from types import coroutine
from typing import Final

from swsim.hardware.core import Operation
from swsim.isa.instructions import RESULT
from swsim.records.faults import BadCall
from swsim.runtime.athread.library import served
from swsim.runtime.athread.process import MpeThread
from swsim.runtime.athread.thread import Returned

_STACK_BYTES: Final = 2**24
"""The least that a thread gets, whatever it asks for."""
_MOST_AT_ONCE: Final = 1024
_MOST_IN_ALL: Final = 2**16


@served("__swsim_create_thread", only="mpe")
def _create(
    thread: MpeThread, result: int, start: int, function: int, argument: int, stack_bytes: int
) -> int:
    """The new thread calls `start(function, argument)`."""
    process, entry = thread.process, thread.code.entry("mpe", start)
    if entry is None or thread.code.entry("mpe", function) is None:
        raise BadCall(f"{function % 2**64:#x} is not the address of a function for the MPE")
    stack_bytes = max(stack_bytes % 2**64, _STACK_BYTES)
    if process.running_threads >= _MOST_AT_ONCE or len(process.threads) >= _MOST_IN_ALL:
        limits = f"{_MOST_AT_ONCE:,} threads at once, and {_MOST_IN_ALL:,} in all"
        thread.warn("threads", f"pthread_create failed: a process may have {limits}")
        return errno.EAGAIN
    if stack_bytes > thread.space.free_bytes // 2:
        thread.warn("threads", f"pthread_create found no room for a stack of {stack_bytes:,} bytes")
        return errno.EAGAIN
    thread.pack("q", result, len(process.threads) + 1)
    process.start_thread(
        lambda new: new.call(entry, [function, argument], new.stack_top), thread, stack_bytes
    )
    return 0


@served("__swsim_end_thread", only="mpe", is_priced=False)
def _end(thread: MpeThread, result: int) -> None:
    thread[RESULT] = result
    raise Returned


@served("pthread_self", only="mpe", is_priced=False)
def _self(thread: MpeThread) -> int:
    return thread.id


def _find(thread: MpeThread, identity: int) -> MpeThread | None:
    threads = thread.process.threads
    return threads[identity - 1] if 0 < identity <= len(threads) else None


@served("pthread_join", only="mpe")
@coroutine
def _join(thread: MpeThread, identity: int, result: int) -> Operation[int]:
    if (other := _find(thread, identity)) is None:
        return errno.ESRCH
    if other is thread:
        return errno.EDEADLK
    if not other.is_joinable:
        return errno.EINVAL
    other.is_joinable = False
    if other.result is None:
        other.joiners.append(thread)
        yield from thread.block(f"the end of {other.name}")
    if result:
        thread.pack("q", result, other.result)
    return 0


@served("pthread_detach", only="mpe")
def _detach(thread: MpeThread, identity: int) -> int:
    if (other := _find(thread, identity)) is None:
        return errno.ESRCH
    was_joinable, other.is_joinable = other.is_joinable, False
    return 0 if was_joinable else errno.EINVAL


@served("sched_yield", "pthread_yield", only="mpe")
def _yield(thread: MpeThread) -> Operation[None]:
    return thread.give_way()


@served("__swsim_sleep", only="mpe", is_priced=False)
@coroutine
def _sleep(thread: MpeThread, nanoseconds: int) -> Operation[None]:
    cycles = round(thread.group.machine.cycles_in(max(nanoseconds, 0)))
    yield from thread.block("the end of its sleep", thread.core.clock.now + cycles)


@served("pthread_setaffinity_np", "pthread_attr_setaffinity_np", "sched_setaffinity", only="mpe")
def _set_affinity(thread: MpeThread) -> None:
    thread.warn("affinity", "affinity is ignored: a thread goes to the core group with the fewest")


@served("pthread_getaffinity_np", "sched_getaffinity", only="mpe")
def _affinity(thread: MpeThread, identity: int, size_bytes: int, result: int) -> int:
    if not 0 < size_bytes <= 2**16:
        return errno.EINVAL
    mask = (1 << min(len(thread.process.group_numbers), 8 * size_bytes)) - 1
    thread.write(result, mask.to_bytes(size_bytes, "little"))
    return 0


@served("sched_getcpu", only="mpe")
def _place(thread: MpeThread) -> int:
    return thread.process.group_numbers.index(thread.group.number)


@served("get_nprocs", "get_nprocs_conf", "__swsim_processors", only="mpe")
def _processors(thread: MpeThread) -> int:
    return len(thread.process.group_numbers)


@served("getpid", only="mpe")
def _getpid(thread: MpeThread) -> int:
    return 1000 + thread.process.rank
