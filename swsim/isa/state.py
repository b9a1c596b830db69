"""The records that the compiled interpreter works on, and that Python reads and sets.

They point to each other by the host's addresses. The interpreter's own checks are the only guard,
so whatever it does not check as it runs is checked as a program is loaded.
"""

import ctypes
from collections.abc import Sequence
from enum import IntEnum
from typing import Any, Final

import numpy as np

from swsim.isa.instructions import BARRIER_SCOPES, REGISTERS, WIDE_BYTES
from swsim.records.ledger import BRANCH, BUSY_PIPE, CAUSES, COMPUTE, DEPENDENCE, DIRECT_ACCESS

CODE_BASE: Final = 2**40
"""The simulated address of instruction n is this plus 4n."""
PAGE_SHIFT: Final = 12
READABLE, WRITABLE = 1, 2
"""The bits of a page of main memory."""

MARK_SHIFT: Final = 2
FILLING, DRAINING, REPLY = 1, 2, 4
"""The marks on a word of an LDM: a get will write it, a put will read it, or it is a reply."""

# A register's bytes are followed by its time: twice the cycle in which it is ready, plus 1 if
# its latency is assumed.
TIME: Final = WIDE_BYTES
REGISTER_BYTES: Final = WIDE_BYTES + 32
DISCARD, PRIVATE_BASE, BREAKPOINT = range(REGISTERS, REGISTERS + 3)
"""Hidden registers: for results that go to $31, the address of the `__thread` data, and
`stepping`."""
FILE_BYTES: Final = (BREAKPOINT + 1) * REGISTER_BYTES
SPOILED: Final = 2**62
"""The time of a register that was loaded from a buffer under DMA. Only its use is a fault."""
NEVER: Final = 2**62
LAST_CYCLE: Final = 2**48
"""So that a time in ticks, and a priority on a bus, fit 64 bits."""

# The issue slots of a cycle are four counters in one word. Each starts at 128 less its room, so
# one test finds any that is overfull. The last is for what other cores can see.
ANY_SLOT, P0_SLOT, P1_SLOT, SHARED_SLOT = (1 << 8 * place for place in range(4))
OVERFULL: Final = 0x80808080
P1_CLOSED: Final = 0x7F * P1_SLOT
"""Or-ed in after a put or get. On Python's buses the clock has then left that cycle, so no access
of memory may follow in it."""

IN_ORDER, UPDATE, IN_USER_CODE, ASSUMED, ATOMIC, PARTIAL, UPPER = (1 << n for n in range(7))
"""An instruction's flags. One that is `IN_ORDER` waits for all the other cores to catch up."""

ADD, SUBTRACT = 4, 6
"""The operations of `updt` that are known."""

TRANSFERS: Final = 1 << 14
"""The flag of `dma`."""
MEETS: Final = 1 << 15
"""The flag of a barrier instruction, whose `c_literal` is its place in `BARRIER_SCOPES`."""

TALLIED: Final = (COMPUTE, DEPENDENCE, BUSY_PIPE, BRANCH, DIRECT_ACCESS)
"""The causes that a traced run follows to lines."""

INSTRUCTION: Final = np.dtype(
    [
        *((name, np.uint16) for name in ("op", "number", "a", "b", "c", "d", "size", "flags")),
        *((name, np.int64) for name in ("slots", "latency", "a_literal", "b_literal", "c_literal")),
        ("busy", np.int32),
        ("alignment_mask", np.int32),
        ("executed", np.int64),
        ("cycles", np.int64, len(CAUSES)),
        ("direct", np.int64),
        ("line", np.int64),
        ("tallied", np.int64, len(TALLIED)),
    ]
)
"""`op` is the opcode's number if its meaning is all there is to do, and else its kind. Registers
are offsets into the file, `latency` is in the form of a register's time, and a branch has its
target in `c_literal`. `executed`, `cycles` and `direct` are the profile, summed over the cores.
The last two serve a traced run: see `scheduler._tally`."""
INSTRUCTION_BYTES: Final = INSTRUCTION.itemsize


class Stop(IntEnum):
    """Why the interpreter left a context. From `HOST` on, it is the front end's turn."""

    BLOCKED = 0
    """On a compiled bus or barrier, which will wake it."""
    WAITING = 1
    """For the others to reach its cycle."""
    DIRECT = 2
    """For the compiled memory controller."""
    HOST = 3
    ACCESS = 4
    SPINNING = 5
    BUSY_BUFFER = 6
    SPOILED_VALUE = 7
    STACK_OVERFLOW = 8
    ZERO_DIVISOR = 9
    WILD_JUMP = 10
    NO_ROUTE = 11
    PREEMPTED = 12


class Struct(ctypes.Structure):
    """A record of 64-bit integers, which its subclass lists in `_fields_`."""

    def __getattr__(self, name: str) -> Any:  # Tells the type checker that the fields exist.
        raise AttributeError(name)


def integers(names: str, **arrays: int) -> Sequence[tuple[str, Any]]:
    """The `_fields_` of a `Struct`: these words, and then arrays of these lengths."""
    fields: list[tuple[str, Any]] = [(name, ctypes.c_int64) for name in names.split()]
    return [*fields, *((name, ctypes.c_int64 * length) for name, length in arrays.items())]


class Context(Struct):
    """A thread of instructions on a core, with its scoreboard and what it may reach."""

    _fields_ = integers(
        # `cycle` is that of the latest issue, and `slots` are that cycle's.
        "next pc cycle slots free_slots registers divider_free "
        # The latest stop, with its instruction and address; and the user's latest call.
        "stop stopped_at address caller "
        "taken_cycles taken_is_assumed unaligned_cycles unaligned_is_assumed "
        "code first_own last_own "
        # An LDM address a is the host's `ldm + a`, and main memory's is `main + a`.
        "ldm ldm_start ldm_end marks main main_start main_end pages "
        "stack_floor stack_low stack_top "
        # The assumed cycles up to a cycle t of its chain of events are `assumed + all_assumed * t`.
        "assumed all_assumed "
        "number is_mpe id row col core_group agenda ports controller direct_accesses "
        "tally slice_end is_released release_cycle release_assumed barrier_arrivals "
        # Its compiled DMA queue, if it has one. See `dma_state` for the other two.
        "channel transfer awaits "
        # Only an MPE has these.
        "window caches "
        # See `pipeline.note_lap`.
        "effects spin_effects spin_pc spin_digest spin_polls spin_laps spin_is_local spin_polled "
        # The address of what runs it: `pipeline.run`, or with a `Probe`, `stepping.run`.
        "interpreter probe",
        stalls=len(CAUSES),
        barriers=len(BARRIER_SCOPES),
    )


PROBED_STEPS: Final = 1000
"""The instructions of one CPE that a trace keeps."""
LOOP_PLACES: Final = 2**16


class Probe(Struct):
    """What `stepping` keeps for one CPE. Its steps are numbered from 1."""

    _fields_ = integers(
        "interpreter start_cycle stop_cycle searches is_done is_within_step "
        # The latest `ProbedStep`s, and how many there were in all and before `start_cycle`.
        "ring count first "
        # A copy of the ring, from when it held the hottest loop so far.
        "kept kept_count kept_weight loops last_lap "
        # The latest step to take the divider, and to write each register.
        "divider divider_pc",
        writers=BREAKPOINT,
        writer_pcs=BREAKPOINT,
    )


class ProbedStep(Struct):
    """One execution of an instruction."""

    _fields_ = integers(
        # The cycles in which it had its operands and a slot, in which the interpreter left it, in
        # which the front end gave the context back, and in which its result is ready.
        "pc stop reached left resumed ready "
        # Its stalls, and the register that was ready last if it had to wait for that.
        "dependence busy branch operand writer writer_pc divider divider_pc is_lap"
    )


STEP_BYTES: Final = ctypes.sizeof(ProbedStep)

RECENT_STORES: Final = 64


class InstructionWindow(Struct):
    """An MPE's ring of `WindowPlace`s, and its latest stores, each with the cycle of its data."""

    _fields_ = integers(
        "first last oldest", store_addresses=RECENT_STORES, store_cycles=RECENT_STORES
    )


class WindowPlace(Struct):
    """An instruction in the window: the cycle in which it ends, and the cause of a wait for it."""

    _fields_ = integers("end pc cause")


class Caches(Struct):
    """An MPE's two `Cache`s and their costs, and when it has fetched and owned its latest lines."""

    _fields_ = integers(
        "l1 l2 line_bytes l2_cycles memory_cycles ownership_cycles line_ticks free_tick last_owned"
    )


class Cache(Struct):
    """Sets of `CachedLine`s. In each, the one that was used last comes first."""

    _fields_ = integers("lines sets set_bytes misses")


class CachedLine(Struct):
    """`number` is its address over the line size, or 0 for none. An owned line may be written."""

    _fields_ = integers("number arrival is_owned")


PLACE_BYTES: Final = ctypes.sizeof(WindowPlace)
LINE_BYTES: Final = ctypes.sizeof(CachedLine)


class CompiledPort(Struct):
    """The counterpart of `hardware.regbus.Port`. An origin is a cycle and its assumed cycles."""

    _fields_ = integers(
        "next context number priority claimed_cycle claims sent spans "
        # Its line: the first port, the step to the next, how many there are, and its own place.
        "line line_step line_length place broadcast_bit "
        "latency broadcast_latency packet_ticks rate broadcast_rate issue_cycles issue_rate "
        "port_count out_start out_end out_head out_tail out_count send_slots "
        "in_start in_end in_head in_tail out_free_tick in_free_tick "
        "is_putting is_getting blocked_senders "
        "held_cycle held_assumed out_cycle out_assumed in_cycle in_assumed "
        # Of a long line, and otherwise 0. Only a crowded one has segments, `up` and `down`.
        "received extra_cycles up down share_ticks slack_ticks"
    )


class CompiledSegment(Struct):
    """The counterpart of `hardware.long_lines.LineSegment`."""

    _fields_ = integers("free_tick packets cycle assumed")


class OutgoingSlot(Struct):
    """A packet in a send buffer. `target` is 0 for a broadcast."""

    _fields_ = integers("put_cycle assumed target pc", data=4)


class IncomingSlot(Struct):
    """A place in a receive buffer. `free_cycle` is `NEVER` until a get has found its packet."""

    _fields_ = integers("free_cycle arrival assumed sender pc", data=4)


class CompiledBarrier(Struct):
    """The counterpart of `hardware.barriers.Barrier`. `rows` and `cols` are the full masks."""

    _fields_ = integers(
        "size rows cols cycles assumed_cycles count waiting last_cycle last_assumed"
    )


class CompiledController(Struct):
    """What direct accesses need of a memory controller. Each array is by kind of access."""

    _fields_ = integers(
        "free_tick rivals rate word_bytes", accesses=3, ticks=3, cycles=3, is_assumed=3
    )


WHEEL_CYCLES: Final = 1024


class Agenda(Struct):
    """The work that is due: a list for each of the next cycles, and a heap of what comes later."""

    _fields_ = integers(
        "now last_busy near far_count far scratch stopped horizon "
        # The DMA engines that arbitrate in this cycle, and whether the host must add to them first.
        "engines awaits_host",
        channels=WHEEL_CYCLES,
        contexts=WHEEL_CYCLES,
        ports=WHEEL_CYCLES,
    )


PORT_BYTES: Final = ctypes.sizeof(CompiledPort)
SEGMENT_BYTES: Final = ctypes.sizeof(CompiledSegment)
OUTGOING_BYTES: Final = ctypes.sizeof(OutgoingSlot)
INCOMING_BYTES: Final = ctypes.sizeof(IncomingSlot)
