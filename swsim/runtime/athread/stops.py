"""What the front end does at each stop of the interpreter."""

from collections.abc import Mapping
from types import coroutine
from typing import Final

from swsim.hardware.core import Operation, Wait
from swsim.hardware.regbus import Port
from swsim.hardware.wiring import DIAGONALS
from swsim.isa import scheduler, state
from swsim.isa.instructions import (
    BARRIER_SCOPES,
    ROW_IS_EMPTY,
    SEND_IS_FULL,
    STACK_POINTER,
    ZERO,
    Kind,
)
from swsim.isa.state import Stop
from swsim.machine.pricing import fixed_cost
from swsim.records.events import PacketBytes
from swsim.records.faults import (
    BadAccess,
    BadCall,
    CoreFault,
    IllegalRoute,
    ProgramCrash,
    StackOverflow,
)
from swsim.records.ledger import DIRECT_ACCESS
from swsim.runtime.athread import audited_dma, library, transfers
from swsim.runtime.athread.cpe_thread import CpeThread, Pending
from swsim.runtime.athread.thread import Handler, Step, Thread, broadcast_bit

_DIRECT: Final = Wait(DIRECT_ACCESS, "load"), Wait(DIRECT_ACCESS, "store")


def _host(thread: Thread) -> Step:
    opcode = thread.instruction.opcode
    if opcode.name == "library":
        return library.serve(thread)
    if opcode.name == "updt":
        problem = f"updt's operation {thread[thread.instruction.a.register]} is not supported"
        raise BadCall(problem, f"use {state.ADD} to add, or {state.SUBTRACT} to subtract.")
    if not isinstance(thread, CpeThread):
        raise BadCall("the MPE has no register buffers to ask about")
    if opcode.name == "dma":
        return transfers.start(thread)
    if opcode.kind is Kind.STATUS:
        _poll(thread)
        return None
    if opcode.kind is Kind.HOST:
        return _barrier(thread)
    return _put(thread) if opcode.kind is Kind.PUT else _get(thread)


def _barrier(thread: CpeThread) -> Step:
    scope, mask = BARRIER_SCOPES[thread.instruction.opcode.name], thread.operand(0)
    mesh = thread.group.machine.mesh
    cols, rows = (mask >> 8, mask & 0xFF) if scope == "array" else (mask, mask)
    masks = transfers.full_mask(cols, mesh.cols), transfers.full_mask(rows, mesh.rows)
    return thread.waiting(thread.group.barriers.of(thread.cpe, scope, *masks).arrive(thread.core))


def _port(thread: CpeThread) -> Port:
    lane = ("row", "col", *DIAGONALS)[thread.code.records["c_literal"][thread.number]]
    return thread.group.buses.lanes[lane][thread.cpe]  # type: ignore[index]


def _put(thread: CpeThread) -> Step:
    port, place = _port(thread), thread.operand(1)
    bit = broadcast_bit(len(port.line))
    if port.axis == "diagonal":
        route = next(iter(port.routes.values()), None)
    else:
        route = port.broadcast if place < 0 or place & bit else port.routes.get(place & bit - 1)
    if route is None:
        raise _no_route(thread)
    data = thread.vector(int(thread.code.records["d"][thread.number]) // state.REGISTER_BYTES)
    packet = PacketBytes(data) if "header" in thread.instruction.notes else data.tobytes()
    return thread.waiting(port.put(packet, route), issue_cycles=1)


@coroutine
def _get(thread: CpeThread) -> Operation[None]:
    packet, target = (yield from thread.waiting(_port(thread).get(), 1)), thread.instruction.d
    if (auditor := thread.core.clock.auditor) and "any_order" in thread.instruction.notes:
        auditor.allow_any_order(thread.core)
    if target != ZERO:
        thread.vector(target)[:] = memoryview(packet)
        thread.set_time(target, 2 * thread.core.clock.now)


def _poll(thread: CpeThread) -> None:
    buses, register, now = thread.group.buses, thread.operand(1), thread.core.clock.now
    ports = buses.lanes["row"][thread.cpe], buses.lanes["col"][thread.cpe]
    if register == SEND_IS_FULL:
        value = any(len(port.outbox) >= buses.send_slots for port in ports)
    else:
        inbox = ports[register - ROW_IS_EMPTY].inbox
        value = not inbox or inbox[0][0] > now
    if (target := thread.instruction.d) != ZERO:
        thread[target] = value
        thread.set_time(target, 2 * now + int(thread.code.records["latency"][thread.number]))


def _no_route(thread: Thread) -> CoreFault:
    assert isinstance(thread, CpeThread)
    port = _port(thread)
    if port.axis == "diagonal":
        return IllegalRoute("this diagonal leads off the mesh", "skip it at the edge.")
    across, place = "column" if port.axis == "row" else "row", thread.operand(1)
    place &= broadcast_bit(len(port.line)) - 1
    if place < len(port.line):
        return IllegalRoute(f"{across} {place} is this CPE itself", "copy the value instead.")
    return IllegalRoute(
        f"the mesh has {across}s 0 to {len(port.line) - 1}, and no {across} {place}"
    )


@coroutine
def _access(thread: Thread) -> Operation[None]:
    """Of main memory by a CPE whose controller is not compiled, of an LDM by the MPE, or wild."""
    context, (size_bytes, is_store, writes) = thread.context, _access_of(thread)
    if thread.core.clock.auditor:
        yield from thread.waiting(thread.core.be_late("access"))
    place = thread.view(context.address, size_bytes, writes)
    thread.code.records["direct"][thread.number] += 1
    if isinstance(thread, CpeThread):
        thread.environment.engine.move_in_order(context, place)
        controller = thread.group.controller
        yield from thread.waiting(
            controller.access(thread.core, size_bytes * is_store, _DIRECT[is_store])
        )
    else:
        cost = fixed_cost(thread.group.machine, "mpe.flag_cycles")
        yield from thread.waiting(thread.core.spend(cost, _DIRECT[is_store]))
        scheduler.finish_access(thread.address, place.ctypes.data)
        if writes:
            thread.wrote(context.address)
    thread.set_time(thread.instruction.d, 0)


def _access_of(thread: Thread) -> tuple[int, bool, bool]:
    """The bytes of the present access, whether it is a store, and whether it writes."""
    record = thread.code.records[thread.number]
    is_store = bool(record["op"] == Kind.STORE)
    return int(record["size"]), is_store, is_store or bool(record["flags"] & state.ATOMIC)


@coroutine
def _spin(thread: Thread) -> Operation[None]:
    """The load has not run. It runs again once something has written to the LDM."""
    assert isinstance(thread, CpeThread)
    context = thread.context
    context.pc, context.slots = context.stopped_at, context.free_slots
    if context.effects == context.spin_effects:
        yield from thread.waiting(_once(thread.spinning))


def _once(wait: Wait) -> Operation[None]:
    yield wait


def _busy_buffer(thread: Thread) -> None:
    """Hand-written loops load a step past their arrays, so only a use of the value is wrong."""
    assert isinstance(thread, CpeThread)
    target, (size_bytes, _, writes) = thread.instruction.d, _access_of(thread)
    auditor = thread.core.clock.auditor
    if auditor and audited_dma.serve_access(thread, auditor, size_bytes, writes):
        return
    fault = transfers.busy_buffer(thread, thread.context.address, size_bytes, writes)
    if writes:
        raise fault
    if target != ZERO:
        thread.local["spoiled", target] = fault.at(thread.core.id, thread.core.clock.now)
        thread.set_time(target, state.SPOILED)


def _spoiled_value(thread: Thread) -> None:
    context, auditor = thread.context, thread.core.clock.auditor
    register = next(x for x, _ in thread.instruction.sources if thread.time_of(x) == state.SPOILED)
    if not isinstance(cause := thread.local["spoiled", register], Pending):
        raise cause
    assert auditor  # The transfer had ended, but only by luck. The instruction runs again.
    auditor.outrun(thread.core, cause.request, "dma")
    thread.set_time(register, 0)
    context.pc, context.slots = context.stopped_at, context.free_slots


def _stack_overflow(thread: Thread) -> None:
    if isinstance(thread, CpeThread):
        raise thread.stack_overflow()
    top, floor = thread.context.stack_top, thread.context.stack_floor
    if thread[STACK_POINTER] > top:
        raise StackOverflow(
            f"the stack pointer has risen to {thread[STACK_POINTER]:#x}, past the stack's top"
        )
    problem = f"the stack needs {top - thread[STACK_POINTER]:,} bytes, and has {top - floor:,}"
    raise StackOverflow(problem, "end the recursion, or take large arrays from malloc.")


def _zero_divisor(thread: Thread) -> None:
    raise ProgramCrash("an integer is divided by zero")


def _wild_jump(thread: Thread) -> None:
    address, other = thread.context.address, "mpe" if thread.side == "cpe" else "cpe"
    what = f"a {'return' if thread.instruction.d == ZERO else 'call'} to {address % 2**64:#x}"
    if thread.code.entry(other, address) is not None:  # type: ignore[arg-type]
        raise BadAccess(f"{what}, which is code for {'the MPE' if other == 'mpe' else 'a CPE'}")
    fix = "look for a write past a local array." if thread.instruction.d == ZERO else ""
    raise BadAccess(f"{what}, {'where there is no code' if address else 'a null pointer'}", fix)


def _raise_no_route(thread: Thread) -> None:
    raise _no_route(thread)


HANDLERS: Final[Mapping[int, Handler]] = {
    Stop.HOST: _host,
    Stop.ACCESS: _access,
    Stop.SPINNING: _spin,
    Stop.BUSY_BUFFER: _busy_buffer,
    Stop.SPOILED_VALUE: _spoiled_value,
    Stop.STACK_OVERFLOW: _stack_overflow,
    Stop.ZERO_DIVISOR: _zero_divisor,
    Stop.WILD_JUMP: _wild_jump,
    Stop.NO_ROUTE: _raise_no_route,
}
