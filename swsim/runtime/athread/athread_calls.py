"""The athread library: spawn and join on the MPE, and the LDM's heap on a CPE."""

from types import coroutine

from swsim.hardware.core import Operation
from swsim.hardware.ldm import MAX_USABLE_BYTES
from swsim.isa.linker import LDM_VARIABLE, SLAVE_PREFIX
from swsim.records.faults import BadCall, BadDma
from swsim.runtime.athread.cluster import KernelRun
from swsim.runtime.athread.cpe_thread import CpeThread
from swsim.runtime.athread.library import Int, served
from swsim.runtime.athread.process import LDM_WINDOW, MpeThread


@served("athread_init", "athread_halt", "athread_enter64", "athread_leave64", only="mpe")
def _nothing(thread: MpeThread) -> None:
    """The CPEs are always ready."""


@served("__real_athread_spawn", only="mpe", is_priced=False)
def _spawn_all(thread: MpeThread, function: int, argument: int) -> Operation[None]:
    return _spawn(thread, thread.host.cluster.default_mask, function, argument)


@served("__real_athread_create", only="mpe", is_priced=False)
def _spawn_one(thread: MpeThread, cpe: Int, function: int, argument: int) -> Operation[None]:
    return _spawn(thread, 1 << _checked_cpe(thread, cpe), function, argument)


@served("__real_athread_spawn_group", only="mpe", is_priced=False)
@coroutine
def _spawn(thread: MpeThread, mask: int, function: int, argument: int) -> Operation[None]:
    cluster, simulation = thread.host.cluster, thread.process.simulation
    if (entry := thread.code.entry("cpe", function)) is None:
        fix = "compile the kernel with -slave, and name it without its slave_ prefix."
        raise BadCall(f"{function % 2**64:#x} is not the address of a CPE's function", fix)
    if cluster.busy_mask & mask and (running := cluster.unjoined):
        if thread.local.get("launch", False) is running:
            problem = f"the kernel spawned at {running.site} still runs"
            raise BadCall(problem, "call athread_join before spawning again.")
        yield from cluster.group.join()  # It is that of another thread of this MPE.
    name = thread.code.image.instructions[entry].function.removeprefix(SLAVE_PREFIX)
    launch = thread.local["launch"] = KernelRun(name, cluster.group.number, thread.core.site)
    simulation.note_spawn(launch)
    yield from cluster.spawn(launch, entry, argument, mask)


@served("athread_join", only="mpe", is_priced=False)
def _join_all(thread: MpeThread) -> Operation[None]:
    return _join(thread, -1)


@served("athread_wait", only="mpe", is_priced=False)
def _join_one(thread: MpeThread, cpe: Int) -> Operation[None]:
    return _join(thread, 1 << _checked_cpe(thread, cpe))


@served("athread_join_group", only="mpe", is_priced=False)
@coroutine
def _join(thread: MpeThread, mask: int) -> Operation[None]:
    """Only a join that leaves no CPE running counts as that of a kernel."""
    cluster = thread.host.cluster
    is_whole = not cluster.busy_mask & ~mask and (
        thread.local.pop("launch", None) or cluster.unjoined
    )
    if is_whole or cluster.busy_mask & ~mask:
        yield from thread.group.join(-1 if is_whole else mask)
    if auditor := thread.core.clock.auditor:
        auditor.join(thread.core, [x for n, x in enumerate(thread.group.cpes) if mask >> n & 1])
    if is_whole:
        cluster.unjoined = None
        thread.process.simulation.note_join()


@served("athread_end", only="mpe")
def _end(thread: MpeThread, cpe: Int) -> None:
    _checked_cpe(thread, cpe)


@served("athread_idle", only="mpe")
def _idle(thread: MpeThread) -> int:
    cluster = thread.host.cluster
    return 0 if cluster.busy_mask else cluster.default_mask


@served("athread_get_max_threads", is_priced=False)
def _most_threads(thread: MpeThread) -> int:
    return thread.group.machine.mesh.size


@served("athread_get_num_threads", only="mpe")
def _threads(thread: MpeThread) -> int:
    return thread.host.cluster.default_mask.bit_length()


@served("athread_set_num_threads", only="mpe")
def _set_threads(thread: MpeThread, count: Int) -> None:
    thread.host.cluster.default_mask = (2 << _checked_cpe(thread, count - 1)) - 1


@served("sys_m_cgid", "current_array_id", only="mpe")
def _core_group(thread: MpeThread) -> int:
    return int(thread.context.core_group)


@served("__swsim_ldm_address", only="mpe", is_priced=False)
def _ldm_address(thread: MpeThread, variable: int, cpe: Int, core_group: Int) -> int:
    """A core group that is not the process's own is taken to mean the caller's."""
    machine, numbers = thread.group.machine, thread.process.group_numbers
    if not 0 <= variable - LDM_VARIABLE < MAX_USABLE_BYTES:
        fix = "define it as __thread_local in a file for the CPEs, and declare it extern here."
        raise BadCall("h2ldm and IO_addr need a variable of the LDM", fix)
    on_chip = [number % machine.network.core_groups_per_chip for number in numbers]
    place = on_chip.index(core_group if core_group in on_chip else thread.context.core_group)
    window = place * machine.mesh.size + _checked_cpe(thread, cpe)
    return LDM_WINDOW + window * MAX_USABLE_BYTES + variable - LDM_VARIABLE


def _checked_cpe(thread: MpeThread, cpe: int) -> int:
    if cpe not in range(count := thread.group.machine.mesh.size):
        raise BadCall(f"there are CPEs 0 to {count - 1}, and no CPE {cpe}")
    return cpe


@served(only="cpe")
def ldm_malloc(thread: CpeThread, size_bytes: int) -> int:
    """A block that outlives the spawn, or a null pointer."""
    address = thread.allocate(size_bytes) if size_bytes >= 0 else 0
    if not address:
        free_bytes = thread.allocatable_bytes
        thread.warn(
            "full", f"ldm_malloc gave NULL for {size_bytes:,} bytes; {free_bytes:,} are free"
        )
    return address


@served(only="cpe")
def ldm_free(thread: CpeThread, address: int) -> None:
    """The whole block, whatever size the program names."""
    if address and not thread.release(address):
        thread.warn("free", f"ldm_free was given {address:#x}, which is no block from ldm_malloc")


@served(only="cpe")
def get_allocatable_size(thread: CpeThread) -> int:
    """The largest block that is sure to fit."""
    return thread.allocatable_bytes


@served("__swsim_bad_reply", only="cpe", is_priced=False)
def _bad_reply(thread: CpeThread) -> None:
    fix = "make it a local variable, or __thread_local."
    raise BadDma("the reply word is in main memory, and must be in the LDM", fix)
