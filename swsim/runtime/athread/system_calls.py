"""The C library's calls on the process: its heap, its time and its end."""

from collections.abc import Callable
from functools import partial
from operator import add, and_, or_, sub, xor
from types import coroutine
from typing import Final

from swsim.hardware.core import Operation, Wait
from swsim.isa.linker import RAN_OFF
from swsim.machine.pricing import Cost
from swsim.records.faults import BadCall, ProgramCrash
from swsim.records.ledger import DIRECT_ACCESS, IDLE
from swsim.runtime.athread.library import Int, served
from swsim.runtime.athread.memory import MainBlock
from swsim.runtime.athread.thread import Returned, Thread

_HEAP: Final = "the block"
_SLEEPING: Final = Wait(IDLE, "sleep")
_UPDATING: Final = Wait(DIRECT_ACCESS, "atomic")
_EINVAL, _ENOMEM = 22, 12
_UPDATES: Final[dict[str, Callable[[int, int], int]]] = {
    "add": add, "sub": sub, "and": and_, "or": or_, "xor": xor,
    "nand": lambda old, operand: ~(old & operand), "xchg": lambda old, operand: operand,
}  # fmt: skip


@served(RAN_OFF, "__unreachable", is_priced=False)
def _ran_off(thread: Thread) -> None:
    fix = "look for a missing `ret`, a function that should not return, or undefined behaviour."
    raise ProgramCrash("control has reached a point after which there is no code", fix)


@served("__zero_divisor", is_priced=False)
def _zero_divisor(thread: Thread) -> None:
    raise ProgramCrash("an integer is divided by zero, or the least integer by -1")


@served("abort", "__trap", is_priced=False)
def _abort(thread: Thread) -> None:
    raise ProgramCrash("the program aborted")


@served("__assert_fail", is_priced=False)
def _assertion(thread: Thread, condition: bytes) -> None:
    raise ProgramCrash(f"the assertion `{condition.decode(errors='replace')}` failed")


@served("_exit", "_Exit", is_priced=False)
def _exit(thread: Thread, status: Int) -> None:
    if thread.environment.exit is None:
        raise ProgramCrash(f"the routine called exit({status})", "return to the Python program.")
    thread.environment.exit(status % 256)
    raise Returned


@served("malloc", "valloc")
def heap_allocate(thread: Thread, size_bytes: int) -> int:
    """A block that the program may free, or a null pointer."""
    return _aligned_alloc(thread, 32, size_bytes)


@served("aligned_alloc", "memalign")
def _aligned_alloc(thread: Thread, alignment_bytes: int, size_bytes: int) -> int:
    if alignment_bytes < 1 or alignment_bytes & alignment_bytes - 1:
        return 0
    address = thread.space.allocate(size_bytes, _HEAP, thread.core.site, alignment_bytes)
    if not address:
        size = f"{size_bytes % 2**64:,} bytes; {thread.space.free_bytes:,} are free"
        thread.warn("full", f"malloc gave NULL for {size}")
    return address


@served("posix_memalign")
def _posix_memalign(thread: Thread, result: int, alignment_bytes: int, size_bytes: int) -> int:
    if address := _aligned_alloc(thread, alignment_bytes, size_bytes):
        thread.pack("q", result, address)
        return 0
    return _EINVAL if alignment_bytes & alignment_bytes - 1 else _ENOMEM


@served("calloc")
def _calloc(thread: Thread, count: int, each_bytes: int) -> int:
    size_bytes = (count % 2**64) * (each_bytes % 2**64)
    if address := heap_allocate(thread, size_bytes):
        thread.space.clear(address, size_bytes)
    return address


@served("realloc")
def heap_resize(thread: Thread, old: int, size_bytes: int) -> int:
    """A new block with the bytes of the old, which is freed; or else a null pointer."""
    block = _heap_block(thread, old, "realloc") if old else None
    if (address := heap_allocate(thread, size_bytes)) and block:
        kept_bytes = min(size_bytes, block.size_bytes)
        thread.view(address, kept_bytes, writes=True)[:] = thread.view(old, kept_bytes)
        thread.space.release(block)
    return address


@served("free")
def _free(thread: Thread, address: int) -> None:
    if address:
        thread.space.release(_heap_block(thread, address, "free"))


def _heap_block(thread: Thread, address: int, call: str) -> MainBlock:
    block = thread.space.block_at(address)
    if block and (block.address, block.name, block.is_live) == (address, _HEAP, True):
        return block
    where = thread.space.describe(address)
    raise BadCall(f"{call} needs what malloc gave, and {address % 2**64:#x} is {where}")


@served("__swsim_nanoseconds", is_priced=False)
def _nanoseconds(thread: Thread) -> int:
    return int(thread.core.clock.now * 10**9 // int(thread.group.machine.clock_hz))


@served("__swsim_sleep", only="cpe", is_priced=False)
def _sleep(thread: Thread, nanoseconds: int) -> Operation[None]:
    cycles = round(thread.group.machine.cycles_in(max(nanoseconds, 0)))
    return thread.core.spend(Cost(cycles), _SLEEPING)


@coroutine
def _update(
    change: Callable[[int, int], int], thread: Thread, address: int, size_bytes: int, operand: int
) -> Operation[int]:
    """On a CPE it takes as long as a direct load."""
    old = int.from_bytes(thread.read(address, size_bytes), "little")
    thread.write(address, (change(old, operand) % 256**size_bytes).to_bytes(size_bytes, "little"))
    if thread.side == "cpe":
        yield from thread.group.controller.access(thread.core, 0, _UPDATING)
    return old


for _name, _change in _UPDATES.items():
    served(f"__atomic_{_name}", is_priced=False)(partial(_update, _change))


@served("__atomic_swap_if", is_priced=False)
def _swap_if(
    thread: Thread, address: int, size_bytes: int, expected: int, new: int
) -> Operation[int]:
    def swap(old: int, operand: int) -> int:
        return operand if old == expected % 256**size_bytes else old

    return _update(swap, thread, address, size_bytes, new)
