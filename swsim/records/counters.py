"""What happened, counted. Each core has one vector of counters, in the order of `COUNTERS`.

To add a counter, declare it here and add to it where the thing happens. Step costs, checkpoints,
results and reports carry the whole vector.
"""

from typing import Final

COUNTERS: Final[dict[str, str]] = {}
"""The meaning of each counter, by its name."""


def _counter(name: str, meaning: str) -> int:
    COUNTERS[name] = meaning
    return len(COUNTERS) - 1


ROW_PACKETS: Final = _counter("row_packets", "Sent along a row. A broadcast counts once.")
COL_PACKETS: Final = _counter("col_packets", "Sent along a column. A broadcast counts once.")
DIAGONAL_PACKETS: Final = _counter("diagonal_packets", "Sent over a diagonal link.")
BARRIER_ARRIVALS: Final = _counter("barrier_arrivals", "Times that a CPE reached a barrier.")
DMA_COMMANDS: Final = _counter("dma_commands", "Executed. One that CPEs share counts once.")
DMA_GET_BYTES: Final = _counter("dma_get_bytes", "Read from main memory by DMA.")
DMA_PUT_BYTES: Final = _counter("dma_put_bytes", "Written to main memory by DMA.")
DIRECT_ACCESSES: Final = _counter("direct_accesses", "Loads and stores of main memory by CPEs.")
TRANSACTIONS: Final = _counter(
    "memory_transactions", "At the controller, for DMA and direct accesses."
)
MESSAGES: Final = _counter("messages", "Sent between core groups.")
MESSAGE_BYTES: Final = _counter("message_bytes", "Sent in messages between core groups.")
INSTRUCTIONS: Final = _counter("cpe_instructions", "Of C and assembly, executed by CPEs.")
MPE_INSTRUCTIONS: Final = _counter("mpe_instructions", "Of C and assembly, executed by MPEs.")
FLOPS: Final = _counter("cpe_flops", "Of those CPE instructions. A multiply-add is 2 in each lane.")
LDM_ACCESSES: Final = _counter("ldm_accesses", "Loads and stores among those CPE instructions.")
L1_MISSES: Final = _counter("mpe_l1_misses", "Lines that an MPE's C or assembly missed in the L1.")
L2_MISSES: Final = _counter("mpe_l2_misses", "Those among them that came from main memory.")
FLOAT_OPERATIONS: Final = _counter(
    "float_operations", "Of any core, in instructions and in Ops: one for each lane."
)
IMPLIED_INSTRUCTIONS: Final = _counter(
    "implied_instructions", "Those that Ops, divisions and maths functions stand for."
)
WORD_ACCESSES: Final = _counter(
    "word_accesses", "Of up to 32 bytes, to an LDM or an MPE's cache: by code, Ops and DMA."
)
STATED_CYCLES: Final = _counter("stated_cycles", "Computing that a program gave only as cycles.")
BUS_SPANS: Final = _counter("bus_spans", "Gaps between neighbours that packets crossed on a line.")
FOR_ENERGY: Final = tuple(COUNTERS)[FLOAT_OPERATIONS:]
"""The names of those that only price what the others count."""

PACKET_COUNTERS: Final = {"row": ROW_PACKETS, "col": COL_PACKETS, "diagonal": DIAGONAL_PACKETS}
"""By kind of register bus. Only some machines have diagonal links."""
