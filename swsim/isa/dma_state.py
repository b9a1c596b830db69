"""The records of the compiled DMA engine. As in `state`, they point to each other by address."""

import ctypes
from typing import Final

from swsim.isa.state import Struct, integers

PLAN_BUCKETS: Final = 512

UNCHECKED: Final = 1
"""A context's `transfer` while it waits for the cycle of its `dma`. The host gives a plan."""
FOR_REPLY, FOR_ROOM = 1, 2
"""What a blocked context `awaits`: a write to its LDM, or a place in its queue."""


class Ranges(Struct):
    """`count` pairs of a start and an end at `pairs`, in order and apart."""

    _fields_ = integers("count pairs")


class CompiledEngine(Struct):
    """The counterpart of `hardware.dma.DmaEngine` and its arbiter."""

    _fields_ = integers(
        "next is_due has_new agenda controller channels channel_count queue_depth "
        "command_ticks startup_cycles line_bytes period_bytes alignment_bytes reply_mask "
        "same_line_ticks turnaround_ticks "
        "is_assumed assumes_bridges assumes_same_line assumes_turns "
        "server_free_tick admitted granted reads assumed_ticks turnarounds same_line_holds "
        # Pairs of a line and the tick from which it is free again; and a ring of lines.
        "held_lines held_count open_lines open_capacity opened",
        # The `Ranges` of main memory that are known to be fit for a get, and for a put.
        main_ranges=2,
    )


class CompiledChannel(Struct):
    """One CPE's queue: a ring of `queue_depth` + 1 commands, from number `head` on."""

    _fields_ = integers(
        "next is_due engine context commands head count startups ldm_ranges "
        # Once its oldest command has had its last burst, and otherwise 0.
        "landing_cycle landing_order "
        "last_end_cycle last_end_assumed",
        plans=PLAN_BUCKETS,
    )


class CompiledCommand(Struct):
    """A command in a queue. `line` is -1 once its first burst has gone."""

    _fields_ = integers(
        "plan main ldm reply pc caller is_fenced posted_cycle posted_assumed "
        "is_admitted is_competing ready_tick age_rank line bursts_left assumed_ticks"
    )


class CompiledPlan(Struct):
    """The counterpart of `hardware.dma_paths.CommandPlan`, for one CPE and a legal descriptor."""

    _fields_ = integers(
        # What it is looked up by: two words of the descriptor, and the address's alignment.
        "next first_word second_word offset rivals "
        "is_put main_bytes block_bytes pitch_bytes span_bytes own_bytes most_bytes "
        "bursts memory_ticks mixed_ticks assumed_ticks assumed_cycles "
        "wires wire_count targets target_count "
        # How often it has been carried out, and how many of those bursts met a waiting read.
        "uses mixed_bursts"
    )


class WireUse(Struct):
    """What a burst needs of one wire. `free_tick_at` is the address of that wire's."""

    _fields_ = integers("free_tick_at ticks is_bridge")


class Target(Struct):
    """A CPE's part of a command's bytes: pieces that start at `first`, and `step_bytes` apart."""

    _fields_ = integers("context size_bytes first piece_bytes step_bytes gets_reply")


CHANNEL_BYTES: Final = ctypes.sizeof(CompiledChannel)
COMMAND_BYTES: Final = ctypes.sizeof(CompiledCommand)
WIRE_USE_BYTES: Final = ctypes.sizeof(WireUse)
TARGET_BYTES: Final = ctypes.sizeof(Target)
