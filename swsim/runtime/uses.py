"""Which of the parameters that the hardware read as it was built a simulation really used."""

from collections.abc import Iterable, Iterator
from typing import Any, Final

from swsim.hardware.controller import LOAD
from swsim.hardware.network_load import idle_network_keys
from swsim.machine.recording import confirm, is_recording, plain
from swsim.records import counters
from swsim.runtime.holdups import packets_by_latency
from swsim.runtime.simulation import Simulation

_WRITING: Final = (
    "memory.turnaround_cycles",
    "memory.mixed_write_cycles",
    "memory.open_lines",
    "dma.write_word_bytes",
    "dma.partial_write_cycles",
)
_TRANSACTING: Final = ("memory.gb_per_s", "memory.transaction_bytes")


def confirm_uses(simulation: Simulation[Any], idle: Iterable[str] = ()) -> None:
    """Tell a recording machine what was used since any reset. `idle` keys are known not to be."""
    if is_recording(simulation.machine):
        confirm(simulation.parts_machine, [*idle, *_idle_prefixes(simulation)])


def _idle_prefixes(simulation: Simulation[Any]) -> Iterator[str]:
    """The beginnings of the keys that price only what did not happen."""
    groups, machine = simulation.groups.values(), plain(simulation.machine)
    counts = [any(each) for each in zip(*(core.counters for core in simulation.cores), strict=True)]
    yield from idle_network_keys(simulation.network.load)
    if not counts[counters.BARRIER_ARRIVALS]:
        yield "barrier."

    wired = [packets_by_latency(group.buses, machine) for group in groups if group.has("buses")]
    flown = {key for packets in wired for key, count in packets.items() if count}
    if not flown:
        yield "regbus."
    yield from {"regbus.latency_cycles", "regbus.broadcast_latency_cycles"} - flown
    if "regbus.diagonal_latency_cycles" not in flown:
        yield "regbus.diagonal_"

    direct = [group.controller.occupancy.accesses for group in groups if group.has("controller")]
    loads, stores = (
        any(each[LOAD] for each in direct),
        any(sum(each) > each[LOAD] for each in direct),
    )
    yield from () if loads else ["memory.load_cycles"]
    yield from () if stores else ["memory.store_cycles"]
    # A command that is still under way as a C program exits has not been counted.
    channels = [each for group in groups if group.has("dma") for each in group.dma.channels]
    is_unfinished = any(each.queue for each in channels)
    if not (stores or counts[counters.DMA_PUT_BYTES] or is_unfinished):
        yield from _WRITING
    if not any(each.startups for each in channels):
        yield from (
            f"dma.{name}"
            for name in type(machine.dma).model_fields
            if f"dma.{name}" not in _WRITING
        )
        yield from () if loads or stores else _TRANSACTING
