"""Each phrase of the course's prose that has a number, worked out from where that number is from.

That is the machine's description, a hand calculation, or an output that the page shows.
"""

import math
import re

import swsim
from hpga.lessons import generation, mates
from swsim.lessons import exchanges
from swsim.lessons.course import broadcast, diagonals, luck, memory, pipeline, reduction, streams
from swsim.lessons.starters import (
    deadlock as deadlock_starter,
    memory as memory_starter,
    senders as senders_starter,
    streams as streams_starter,
)

MACHINE = swsim.load_machine()
BUS, SIDE, CPES = MACHINE.regbus, MACHINE.mesh.cols, MACHINE.mesh.size
FLIGHT, SLOTS = BUS.latency_cycles, BUS.send_slots + BUS.receive_slots
# The paper's section 5.3.1: the fields, and a chromosome of 100 genes of 18 bits, a byte each.
FIELD_BITS = {"data": 192, "respos": 16, "src": 8, "dst": 8, "cva": 16, "cvb": 16}
DATA_BYTES, PAPER_GENES, GENE_BITS = FIELD_BITS["data"] // 8, 100, 18
PAPER_PACKETS = PAPER_GENES * GENE_BITS // DATA_BYTES


def _numbers(text):
    return [int(word.replace(",", "")) for word in re.findall(r"\b\d[\d,]*\b", text)]


def _packet(*_):
    return [
        f"put {sum(FIELD_BITS.values())} bits",
        f"any {sum(FIELD_BITS.values()) // 8} bytes",
        *(f"| `{field}` | {bits} |" for field, bits in FIELD_BITS.items()),
        f"takes {BUS.issue_cycles} cycle, and the packet flies for {FLIGHT} ",
        f"done at cycle {BUS.issue_cycles},",
        f"until cycle {FLIGHT}. It returns {DATA_BYTES} bytes",
        f"that {len('hello')} of them",
    ]


def _streams(output, with_two_slots):
    work, packets = streams_starter.WORK_CYCLES, streams_starter.PACKETS
    early, fewer = (
        sum(end < work for end in _numbers(each.splitlines()[0]))
        for each in (output, with_two_slots)
    )
    assert (early, fewer) == (SLOTS, BUS.send_slots + 2)
    return [
        f"{BUS.send_slots} send slots and {BUS.receive_slots} receive slots",
        f"works for {work} cycles",
        f"the {packets} puts",
        f"{early}: there are {BUS.receive_slots} packets in the receive slots and {BUS.send_slots}",
        f"{BUS.cycles_per_packet} cycles a packet",
        f"Only {fewer} puts",
        "only 2 can be in flight",
        f"within {streams._LIMIT_CYCLES} cycles",
        f"compute for {streams._WORK_CYCLES} cycles",
        f"all {streams._PACKETS} packets",
    ]


def _broadcast(*_):
    flight = BUS.broadcast_latency_cycles
    assert 2 * flight == broadcast._LIMIT_CYCLES
    return [
        f"in {flight} cycles",
        f"other {SIDE - 1} CPEs of the root's row, all at cycle {flight}:",
        f"done at cycle {BUS.issue_cycles}.",
        f"all {CPES} CPEs within {2 * flight} cycles",
    ]


def _senders(output, _):
    pieces = math.ceil(len(senders_starter.TEXTS[0]) / DATA_BYTES)
    assert re.search(r"from CPE 0: a+X+b+\n", output)
    return [f"first {pieces} packets", f"next {pieces} from"]


def _diagonals(*_):
    return [f"At cycle {2 * FLIGHT},", f"within {diagonals._LIMIT_CYCLES} cycles"]


def _deadlock(*_):
    # That 2 packets deadlock on the columns is tested with the command.
    assert exchanges.MOST_PACKETS == PAPER_PACKETS
    return [
        f"Only {SLOTS} packets",
        f"put {deadlock_starter.PACKETS} before",
        "But 2 packets a CPE already deadlock",
        f"from 1 to {PAPER_PACKETS} packets",
    ]


def _reduction(*_):
    hops = SIDE - 1
    return [
        f"best of {CPES}.",
        f"sends {CPES - 1} packets, and each flies for {FLIGHT} cycles",
        f"At cycle {2 * hops * FLIGHT}.",
        f"{hops} hops along a row and {hops} up",
        f"all {CPES} CPEs",
        f"within {reduction._LIMIT_CYCLES} cycles",
    ]


def _memory(output, overflow):
    values, load = memory_starter.VALUES, MACHINE.memory.load_cycles
    _, dma, registers = (_numbers(line)[0] for line in output.splitlines())
    assert f"{PAPER_GENES**2 * 8:,} bytes do not fit" in overflow
    return [
        f"its {MACHINE.cpe.ldm_bytes // 1024} KB",
        f"in {load} cycles",
        f"same {values} values",
        f"take {values * load:,} cycles, the DMA takes {dma}, and the registers {registers}.",
        f"at {PAPER_GENES} variables",
        f"at most {memory._LIMIT_CYCLES_PER_VALUE} cycles a value",
        f"tables of {min(memory._TABLE_VALUES):,} values",
    ]


def _generation(output, _):
    genes = generation.starter.SETTINGS["dim"]
    exchange, *_, migrate, wait = (_numbers(line)[0] for line in output.splitlines()[:7])
    # 4 corners have 3 neighbours, 24 edge cells have 5, and the 36 others have 8.
    packets = (4 * 3 + 24 * 5 + 36 * 8) * (genes * GENE_BITS // DATA_BYTES + 1)
    assert f"{2 * packets:,} packets" in output
    return [
        f"takes {exchange:,} cycles for {packets:,} packets",
        f"takes {migrate + wait:,}, with its wait",
        f"takes {PAPER_PACKETS} packets",
        f"from 1 to {mates.MOST_GENES} genes of {GENE_BITS} bits",
        f"within {mates.LIMIT_CYCLES} cycles",
    ]


def _exchange(output, _):
    cycles = _numbers(output)[0]
    return [
        f"every {BUS.cycles_per_packet} cycles",
        f"sends {PAPER_PACKETS}. That makes {round(2 * PAPER_PACKETS * BUS.cycles_per_packet)} ",
        f"{cycles:,} cycles, or {round(cycles / (2 * PAPER_PACKETS))} a packet",
        f"loses {MACHINE.cpe.taken_branch_cycles} cycles",
        f"from 1 to {exchanges.MOST_PACKETS}.",
    ]


def _pipeline(output, with_one_pipe):
    load, branch = int(MACHINE.cpe.access_cycles) + 1, MACHINE.cpe.taken_branch_cycles
    loads = pipeline.LESSON.starter.read_text(encoding="utf-8").count("vldd")
    # The last product shares its cycle with `addl`. Then come `subl`, and the branch that needs it.
    turn = loads * load + 3 + branch
    both, one = (_numbers(each)[2] for each in (output, with_one_pipe))
    assert (both, round(turn / loads)) == (turn, 5)
    return [
        f"ready {load} cycles after its load, and a sum {MACHINE.cpe.chained_flop_cycles:g} after",
        f"branch loses {branch}.",
        f"has {loads} loads for P1 and {loads} multiply-adds",
        f"{turn}. Each multiply-add waits {load} cycles",
        f"its {loads} multiply-adds in {turn} cycles",
        f"Only {one - both} cycles a turn",
        f"{pipeline._TIMED_VALUES:,} values take at most {pipeline._LIMIT_CYCLES:,} cycles",
        f"multiple of {4 * loads}.",
        # As docs/pipeline.md and docs/instructions.md have them.
        "`$9` to `$15` belong to the caller, and `$26` and `$30` hold",
    ]


def _luck(*_):
    return [
        f"from 1 to {luck._MOST_PACKETS} packets",
        f"With {luck._TIMED_PACKETS}, the two must take at most {luck._LIMIT_CYCLES} cycles",
    ]


def _index():
    return [
        f"{CPES} compute cores",
        f"{MACHINE.mesh.rows} by {SIDE}",
        "is in row {} and column {}".format(*divmod(9, SIDE)),
        f"{MACHINE.mpe.spawn_join_cycles // 2:,} cycles earlier",
        # The tests of the command meet each of these.
        *(f"| {status} |" for status in range(4)),
    ]


def _teacher(_):
    # The first two have tests of their own.
    return ["90 minutes", "Python 3.11", f"at least {generation._SPEEDUP} times"]


# For each page, a function of the outputs that it shows.
TRUE_PHRASES = {
    "packet": _packet,
    "streams": _streams,
    "broadcast": _broadcast,
    "senders": _senders,
    "diagonals": _diagonals,
    "deadlock": _deadlock,
    "reduction": _reduction,
    "memory": _memory,
    "generation": _generation,
    "exchange": _exchange,
    "pipeline": _pipeline,
    "luck": _luck,
    "index": _index,
    "teacher": _teacher,
}
