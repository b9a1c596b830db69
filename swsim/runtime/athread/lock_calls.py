"""What threads wait on: mutexes, conditions, barriers, semaphores and the other locks.

The state of each lies in the program's own variable, where zeros are a fresh one. Only the queues
are the simulator's. A mutex or a semaphore goes straight to the thread that has waited longest.
"""

import errno
import math
from collections import deque
from types import coroutine
from typing import Final

from swsim.hardware.core import Operation
from swsim.records.faults import BadCall
from swsim.runtime.athread.calendar_calls import START_SECONDS
from swsim.runtime.athread.error_numbers import set_errno
from swsim.runtime.athread.library import Int, served
from swsim.runtime.athread.process import MpeThread

_PLAIN, _RECURSIVE, _CHECKED = range(3)
_NOT_BEGUN, _UNDER_WAY, _DONE = range(3)
_SERIAL_THREAD: Final = -1
_MOST_COUNT: Final = 2**31 - 1
_MUTEX: Final = "iIi"
"""Its owner's id, how often that has locked it, and its kind. A spin lock has only the first."""


def _queues(thread: MpeThread) -> dict[int, deque[MpeThread]]:
    queues: dict[int, deque[MpeThread]] = thread.environment.shared.setdefault("queues", {})
    return queues


@coroutine
def _wait(thread: MpeThread, address: int, what: str, until: float = math.inf) -> Operation[int]:
    """Gives 0 once it is woken, or an error if its time is up first."""
    queue = _queues(thread).setdefault(address, deque())
    queue.append(thread)
    if (yield from thread.block(what, until)):
        return 0
    if thread in queue:
        queue.remove(thread)
    return errno.ETIMEDOUT


def _wake_one(thread: MpeThread, address: int) -> MpeThread | None:
    queue = _queues(thread).get(address)
    while queue:
        if (waiter := queue.popleft()).waits_for:  # Or else it has timed out, and is yet to run.
            waiter.unblock(thread)
            return waiter
    _queues(thread).pop(address, None)
    return None


@served("pthread_cond_broadcast", only="mpe")
def _wake_all(thread: MpeThread, address: int) -> None:
    thread.view(address, 4)
    while _wake_one(thread, address):
        pass


def _cycle_of(thread: MpeThread, moment: int, is_date: bool = True) -> int:
    """That of the `timespec` at an address."""
    seconds, nanoseconds = thread.unpack("qq", moment)
    nanoseconds += (seconds - START_SECONDS * is_date) * 10**9
    return -(-int(nanoseconds) * int(thread.group.machine.clock_hz) // 10**9)


def _holder(thread: MpeThread, identity: int) -> str:
    if not 0 < identity <= len(thread.process.threads):
        raise BadCall("this lock has not been initialised, or has been overwritten")
    holder = thread.process.threads[identity - 1]
    if holder.result is not None:
        return f"a lock that {holder.name} held when it ended"
    return f"a lock that {'it' if holder is thread else holder.name} holds"


@coroutine
def _acquire(thread: MpeThread, lock: int, until: float) -> Operation[int]:
    (owner,) = thread.unpack("i", lock)
    if owner:
        return (yield from _wait(thread, lock, _holder(thread, owner), until))
    thread.pack("i", lock, thread.id)
    return 0


@served("pthread_spin_lock", only="mpe")
def _spin_lock(thread: MpeThread, lock: int) -> Operation[int]:
    return _acquire(thread, lock, math.inf)


@served("pthread_spin_trylock", only="mpe")
@coroutine
def _spin_trylock(thread: MpeThread, lock: int) -> Operation[int]:
    return errno.EBUSY if (yield from _acquire(thread, lock, 0)) else 0


@served("pthread_spin_unlock", only="mpe")
def _release(thread: MpeThread, lock: int) -> None:
    thread.view(lock, 4, writes=True)
    heir = _wake_one(thread, lock)
    thread.pack("i", lock, heir.id if heir else 0)


@coroutine
def _lock_by(thread: MpeThread, mutex: int, until: float) -> Operation[int]:
    owner, depth, kind = thread.unpack(_MUTEX, mutex)
    if owner == thread.id and kind == _CHECKED:
        return errno.EDEADLK
    if owner != thread.id or kind != _RECURSIVE:
        if error := (yield from _acquire(thread, mutex, until)):
            return error
        depth = 0
    if depth >= _MOST_COUNT:
        return errno.EAGAIN
    thread.pack("I", mutex + 4, depth + 1)
    return 0


@served("pthread_mutex_lock", only="mpe")
def _lock(thread: MpeThread, mutex: int) -> Operation[int]:
    return _lock_by(thread, mutex, math.inf)


@served("pthread_mutex_timedlock", only="mpe")
def _timed_lock(thread: MpeThread, mutex: int, moment: int) -> Operation[int]:
    return _lock_by(thread, mutex, _cycle_of(thread, moment))


@served("pthread_mutex_trylock", only="mpe")
@coroutine
def _try_lock(thread: MpeThread, mutex: int) -> Operation[int]:
    return errno.EBUSY if (yield from _lock_by(thread, mutex, 0)) else 0


@served("pthread_mutex_unlock", only="mpe")
def _unlock(thread: MpeThread, mutex: int) -> int:
    owner, depth, kind = thread.unpack(_MUTEX, mutex)
    if owner != thread.id:
        if kind != _PLAIN:
            return errno.EPERM
        thread.warn("unlock", "a thread unlocks a mutex that it does not hold")
    if depth > 1:
        thread.pack("I", mutex + 4, depth - 1)
    else:
        _release(thread, mutex)
    return 0


@served("pthread_cond_signal", only="mpe")
def _signal(thread: MpeThread, condition: int) -> None:
    thread.view(condition, 4)
    _wake_one(thread, condition)


@served("pthread_cond_wait", only="mpe")
def _await_signal(thread: MpeThread, condition: int, mutex: int) -> Operation[int]:
    return _timed_await_signal(thread, condition, mutex, 0)


@served("pthread_cond_timedwait", only="mpe")
@coroutine
def _timed_await_signal(
    thread: MpeThread, condition: int, mutex: int, moment: int
) -> Operation[int]:
    (clock,), (owner, depth, _) = thread.unpack("i", condition), thread.unpack(_MUTEX, mutex)
    until = _cycle_of(thread, moment, is_date=not clock) if moment else math.inf
    if owner != thread.id:
        raise BadCall("a thread waits on a condition without holding its mutex")
    _release(thread, mutex)
    error = yield from _wait(thread, condition, "a signal on a condition", until)
    yield from _acquire(thread, mutex, math.inf)
    thread.pack("I", mutex + 4, depth)
    return error


@served("pthread_barrier_wait", only="mpe")
@coroutine
def _barrier(thread: MpeThread, barrier: int) -> Operation[int]:
    count, arrived = thread.unpack("II", barrier)
    if arrived >= count:
        raise BadCall("this barrier has not been initialised, or has been overwritten")
    thread.pack("I", barrier + 4, (arrived + 1) % count)
    if arrived + 1 < count:
        return (yield from _wait(thread, barrier, f"a barrier of {count} threads"))
    _wake_all(thread, barrier)
    return _SERIAL_THREAD


@served("__swsim_begin_once", only="mpe")
@coroutine
def _begin_once(thread: MpeThread, once: int) -> Operation[bool]:
    """Whether this is the thread that is to do it."""
    (state,) = thread.unpack("i", once)
    if state == _NOT_BEGUN:
        thread.pack("i", once, _UNDER_WAY)
    elif state == _UNDER_WAY:
        yield from _wait(thread, once, "the end of a pthread_once")
    return bool(state == _NOT_BEGUN)


@served("__swsim_end_once", only="mpe", is_priced=False)
def _end_once(thread: MpeThread, once: int) -> None:
    thread.pack("i", once, _DONE)
    _wake_all(thread, once)


@served("__swsim_share", only="mpe")
@coroutine
def _share(thread: MpeThread, lock: int, writes: Int, waits: Int) -> Operation[int]:
    """Take a read-write lock. As under glibc, a reader may pass a writer that waits."""
    while True:
        writer, readers = thread.unpack("ii", lock)
        if not (writer or (writes and readers)) and readers < _MOST_COUNT:
            thread.pack("ii", lock, *((thread.id, 0) if writes else (0, readers + 1)))
            return 0
        if not waits or writer == thread.id:
            return errno.EDEADLK if waits else errno.EBUSY
        what = _holder(thread, writer) if writer else "a lock that readers hold"
        yield from _wait(thread, lock, what)


@served("pthread_rwlock_unlock", only="mpe")
def _unshare(thread: MpeThread, lock: int) -> int:
    writer, readers = thread.unpack("ii", lock)
    if writer != thread.id and readers <= 0:
        return errno.EPERM
    thread.pack("ii", lock, 0, max(readers - 1, 0))
    if readers <= 1:
        _wake_all(thread, lock)
    return 0


@coroutine
def _take(thread: MpeThread, semaphore: int, until: float, error: int) -> Operation[int]:
    (count,) = thread.unpack("i", semaphore)
    if count > 0:
        thread.pack("i", semaphore, count - 1)
    elif (yield from _wait(thread, semaphore, "a semaphore", until)):
        set_errno(thread, error)
        return -1
    return 0


@served("sem_wait", only="mpe")
def _sem_wait(thread: MpeThread, semaphore: int) -> Operation[int]:
    return _take(thread, semaphore, math.inf, 0)


@served("sem_trywait", only="mpe")
def _sem_trywait(thread: MpeThread, semaphore: int) -> Operation[int]:
    return _take(thread, semaphore, 0, errno.EAGAIN)


@served("sem_timedwait", only="mpe")
def _sem_timedwait(thread: MpeThread, semaphore: int, moment: int) -> Operation[int]:
    return _take(thread, semaphore, _cycle_of(thread, moment), errno.ETIMEDOUT)


@served("sem_post", only="mpe")
def _sem_post(thread: MpeThread, semaphore: int) -> int:
    (count,) = thread.unpack("i", semaphore)
    if count >= _MOST_COUNT:
        set_errno(thread, errno.EOVERFLOW)
        return -1
    if not _wake_one(thread, semaphore):
        thread.pack("i", semaphore, count + 1)
    return 0
