"""Every parameter of a machine, with its unit, its meaning and its legal range.

The values live in machine files. No cost is written in Python.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Annotated, Any, Literal

from pydantic import Field

from swkit.inputs.settings import Section, dotted_fields
from swkit.inputs.units import Count, Real, Size
from swsim.machine.limits import MAX_MESH_SIDE


@dataclass(frozen=True)
class Unit:
    """Marks a field as a parameter of the machine, and names its unit."""

    name: str


@dataclass(frozen=True)
class Retired:
    """Marks a parameter that the model has stopped using. Its field stays, with a default."""

    reason: str
    """Ends the notice that a user gets for setting it."""


# The bounds are far from any real chip. They keep sums of cycles within 64 bits.
Cycles = Annotated[Count, Field(ge=0, le=10**8), Unit("cycles")]
Latency = Annotated[Count, Field(ge=1, le=10**8), Unit("cycles")]
MeanCycles = Annotated[Real, Field(ge=0, le=1e6), Unit("cycles")]
Nanoseconds = Annotated[Real, Field(ge=0, le=1e9), Unit("ns")]
Bytes = Annotated[Size, Field(ge=1, le=2**50), Unit("bytes")]
BytesPerCycle = Annotated[Real, Field(ge=1e-3, le=1e9), Unit("bytes/cycle")]
Bandwidth = Annotated[Real, Field(ge=1e-3, le=1e9), Unit("GB/s")]
Number = Annotated[Count, Field(ge=1, le=10**6), Unit("count")]
MeshSide = Annotated[Count, Field(ge=1, le=MAX_MESH_SIDE), Unit("count")]
PacketCycles = Annotated[Real, Field(ge=1e-3, le=1e6), Unit("cycles")]
CacheBytes = Annotated[Size, Field(ge=1, le=2**26), Unit("bytes")]
Picojoules = Annotated[Real, Field(ge=0, le=1e9), Unit("pJ")]
Watts = Annotated[Real, Field(ge=0, le=1e6), Unit("W")]
SquareMillimetres = Annotated[Real, Field(ge=1e-9, le=1e6), Unit("mm2")]
Switch = Annotated[bool, Unit("switch")]


class Mesh(Section):
    """The shape of a core group's grid of CPEs."""

    rows: MeshSide
    """Rows of CPEs in a core group."""
    cols: MeshSide
    """Columns of CPEs in a core group."""

    @property
    def size(self) -> int:
        """The number of CPEs in a core group."""
        return self.rows * self.cols


class OpCosts(Section):
    """What each kind of operation costs on a core, in `Ops` and as an instruction."""

    vector_bytes: Annotated[Size, Field(ge=8, le=4096, multiple_of=8), Unit("bytes")]
    """Width of the vector unit. LDM allocations are aligned to it."""
    int_op_cycles: MeanCycles
    """An integer add, shift, logic operation, comparison or branch."""
    int_multiply_cycles: MeanCycles
    """An integer multiply."""
    flop_cycles: MeanCycles
    """A scalar or vector float add, multiply or fused multiply-add that others overlap."""
    chained_flop_cycles: MeanCycles
    """A float operation that needs the result of the one before."""
    divide_cycles: MeanCycles
    """A float division."""
    sqrt_cycles: MeanCycles
    """A square root."""
    access_cycles: MeanCycles
    """A scalar load or store."""
    vector_access_cycles: MeanCycles
    """A vector load or store in a streaming loop."""
    exp_cycles: MeanCycles
    """A call of exp."""
    log_cycles: MeanCycles
    """A call of log."""
    sin_cycles: MeanCycles
    """A call of sin or cos."""
    pow_cycles: MeanCycles
    """A call of pow."""
    issue_width: Annotated[Count, Field(ge=1, le=16), Unit("count")]
    """Instructions of C or assembly that may issue in one cycle. Half of them go to each pipe."""
    taken_branch_cycles: Cycles
    """Lost after a taken branch, a call or a return."""
    int_divide_cycles: MeanCycles
    """An integer division or remainder, in C or assembly."""
    divider_busy_cycles: MeanCycles
    """From one division or square root until the next may start, or its latency if that is less."""
    unaligned_cycles: Cycles
    """The trap that a vector load or store takes at an address that is not aligned."""
    library_call_cycles: Cycles
    """A call of the C library that the simulator serves, such as malloc or printf."""


class CpeSpec(OpCosts):
    """A computing processing element (CPE): its operations and its local data memory."""

    ldm_bytes: Bytes
    """Local data memory of each CPE."""
    ldm_span_bytes: Bytes
    """The largest LDM that a load reaches in access_cycles."""
    ldm_doubling_cycles: MeanCycles
    """Added to a load's latency for each doubling of the LDM past that, or part of one."""
    math_table_bytes: Annotated[Size, Field(ge=0, le=2**30), Unit("bytes")]
    """LDM taken by the table of each of exp, log and sin that a kernel calls."""


class MpeSpec(OpCosts):
    """A management processing element (MPE): its operations, caches and control of the CPEs."""

    spawn_join_cycles: Cycles
    """A spawn and its join together. Each takes half."""
    flag_cycles: Cycles
    """Raising or reading a flag that the CPEs share."""
    window_instructions: Annotated[Count, Field(ge=1, le=1024), Unit("count")]
    """Instructions of C or assembly that may be under way at once, and run out of order."""
    l1_bytes: CacheBytes
    """The first data cache. A hit takes access_cycles."""
    l2_bytes: CacheBytes
    """The second. A miss adds memory.load_cycles, unless a line next to it is in the L1."""
    cache_line_bytes: Annotated[Size, Field(ge=32, le=1024), Unit("bytes")]
    """A line of either cache."""
    cache_ways: Annotated[Count, Field(ge=1, le=64), Unit("count")]
    """Lines in a set of either cache."""
    l2_cycles: Cycles
    """What a miss in the L1 adds."""
    fetch_gb_per_s: Bandwidth
    """Rate at which the caches fetch lines, up to memory.gb_per_s. A copy fetches both sides."""
    ownership_cycles: Cycles
    """What the first store to a line adds, if a load fetched it. These waits do not overlap."""


class RegisterBus(Section):
    """The buses on which CPEs of one row or column send each other packets."""

    latency_cycles: Latency
    """From the start of a put to the end of the get that waits for it."""
    broadcast_latency_cycles: Latency
    """The same, for a broadcast along a row or a column."""
    cycles_per_packet: PacketCycles
    """How long a packet occupies its sender's and receivers' ports. Under 1 acts as 1."""
    width_bytes: Annotated[Size, Field(ge=1, le=4096), Unit("bytes")]
    """Of a line. At half a packet's 32 bytes, a packet takes twice cycles_per_packet."""
    line_channels: Number
    """Packets that may be passing between two neighbours of a line at once, in each direction."""
    reach_cpes: Number
    """The greatest distance that a packet covers within its latency."""
    hop_cycles: MeanCycles
    """Added to that latency for each CPE that it goes further."""
    issue_cycles: Latency
    """A put or get instruction that does not stall."""
    send_slots: Number
    """Packets in a CPE's send buffer. Rows and columns have one buffer each."""
    receive_slots: Number
    """Packets in, or on their way to, a CPE's receive buffer, for rows and again for columns."""
    diagonal_links: Switch
    """Direct links between diagonal neighbours. Each has its own buffers, as deep as a bus's."""
    diagonal_latency_cycles: Latency
    """As latency_cycles, on a diagonal link."""
    diagonal_cycles_per_packet: PacketCycles
    """As cycles_per_packet, on a diagonal link."""


class BarrierSpec(Section):
    """The hardware barriers among CPEs."""

    cycles: Cycles
    """A barrier along one row or column. An array barrier is a row's and then a column's."""
    span_cpes: Number
    """CPEs covered in that time. A longer line pays it again for each further span."""


class Memory(Section):
    """A core group's main memory and its controller."""

    bytes: Bytes
    """Main memory of a core group."""
    gb_per_s: Bandwidth
    """Rate of the memory controller on whole transactions, before any penalty."""
    transaction_bytes: Bytes
    """The unit of access, a line. One that is partly used costs in full."""
    turnaround_cycles: Cycles
    """Lost by a direct store, and by a put that opens a line while a read waits."""
    open_lines: Annotated[Count, Field(ge=0, le=1024), Unit("count")]
    """A put need not open its first line if that is among the last so many that puts opened."""
    mixed_write_cycles: MeanCycles
    """Lost for each transaction_bytes that a put writes while a read waits."""
    row_bytes: Bytes
    """A DRAM row. Strided blocks at least this far apart each take dma.block_cycles."""
    shared_block_cycles: MeanCycles
    """Least time for a block of DMA, for each other core group whose kernel shares the memory."""
    load_cycles: Cycles
    """A direct load by a CPE, or its reading a flag; and what a miss in an MPE's L2 adds."""
    store_cycles: Cycles
    """A direct store by a CPE, or its raising a flag."""


class Dma(Section):
    """The engine that moves data between main memory and the LDMs."""

    queue_depth: Number
    """Unfinished commands that a CPE may have before it stalls."""
    command_cycles: Cycles
    """Each command, in the one server that all the CPEs share."""
    startup_cycles: Cycles
    """From leaving that server to the first byte. Start-ups overlap."""
    link_bytes_per_cycle: BytesPerCycle
    """Rate into or out of one LDM."""
    broadcast_bytes_per_cycle: BytesPerCycle
    """Rate of a transfer that fills many LDMs with the same data."""
    bus_bytes_per_cycle: BytesPerCycle
    """Rate of one shared data bus."""
    cpes_per_bus: Number
    """Consecutive CPEs that share a data bus. A larger mesh has more buses."""
    bridge_bytes_per_cycle: BytesPerCycle
    """Rate of one bridge, which joins data buses to the memory controller."""
    cpes_per_bridge: Number
    """Consecutive CPEs that share a bridge. A larger mesh has more bridges."""
    burst_bytes: Annotated[Size, Field(ge=32, le=2**50), Unit("bytes")]
    """The most that one transfer moves before the controller arbitrates again."""
    block_cycles: MeanCycles
    """Least time at the controller for a strided block that has a DRAM row of its own."""
    revisit_cycles: MeanCycles
    """If a command makes m transactions for each distinct line, each costs m - 1 times this."""
    same_line_cycles: Cycles
    """Least time between the first bursts of two commands that start in the same line."""
    write_word_bytes: Bytes
    """A block that writes only part of a word this long must read it first."""
    partial_write_cycles: MeanCycles
    """What that read adds. A block has such a word at either end, or at both."""
    alignment_bytes: Bytes
    """Addresses, block sizes and strides must be multiples of this."""


class NetworkSpec(Section):
    """How core groups are joined, and what a message between their MPEs costs."""

    core_groups_per_chip: Number
    """Core groups that share a chip and its one network port."""
    chips_per_supernode: Number
    """Chips joined at full bandwidth."""
    supernodes: Number
    """Supernodes in the whole system."""
    oversubscription: Number
    """Consecutive chips that share one link to, and one from, other supernodes."""
    port_gb_per_s: Bandwidth
    """Rate of a chip's port in each direction, and of a link between supernodes."""
    on_chip_gb_per_s: Bandwidth
    """Rate into a core group from the others on its chip."""
    latency_ns: Nanoseconds
    """Flight time between chips of one supernode."""
    on_chip_latency_ns: Nanoseconds
    """Flight time between core groups of one chip."""
    supernode_hop_ns: Nanoseconds
    """Extra flight time between supernodes."""
    send_cycles: Cycles
    """The MPE's work to send a message."""
    receive_cycles: Cycles
    """The MPE's work to receive a message."""
    copy_bytes_per_cycle: BytesPerCycle
    """Rate at which each MPE copies a small message through the library's buffer."""
    rendezvous_bytes: Bytes
    """From this size, a message takes a handshake instead of those copies."""
    rendezvous_cycles: Cycles
    """Each MPE's extra work for that handshake."""
    rendezvous_port_ns: Nanoseconds
    """How long the handshake holds the two chips' ports."""


class EnergyPrices(Section):
    """What each event costs in energy, and what a node draws when nothing happens."""

    float_pj: Picojoules
    """A float operation in one lane, with its registers."""
    instruction_pj: Picojoules
    """Any instruction, on top of that. A vector instruction counts once."""
    ldm_access_pj: Picojoules
    """Reading or writing up to 32 bytes of a 64 KB LDM. It grows as the root of the LDM's size."""
    packet_pj_per_mm: Annotated[Real, Field(ge=0, le=1e9), Unit("pJ/mm")]
    """A packet on a register bus."""
    transfer_pj_per_bit: Annotated[Real, Field(ge=0, le=1e9), Unit("pJ/bit")]
    """Crossing the chip, between a core and the memory controller."""
    scale: Annotated[Real, Field(ge=0, le=1e3), Unit("factor")]
    """Multiplies the five prices above, for clocks, pipeline registers and voltage."""
    dram_pj_per_bit: Annotated[Real, Field(ge=0, le=1e9), Unit("pJ/bit")]
    """In main memory, for every bit of a transaction."""
    standing_watts: Watts
    """A chip of 256 CPEs that does nothing. Another draws in proportion to its CPEs."""
    ldm_leakage_watts: Watts
    """Added for each further 64 KB of each LDM."""
    dram_watts: Watts
    """A node's main memory, at all times."""
    network_watts: Watts
    """A node's share of the network. Links are always on."""
    supply_efficiency: Annotated[Real, Field(ge=0.01, le=1), Unit("factor")]
    """The share of the power from the wall that reaches the node."""


class AreaPrices(Section):
    """The real die, and what a change to it adds."""

    die_mm2: SquareMillimetres
    """The SW26010, with its 256 CPEs."""
    cpe_mm2: SquareMillimetres
    """One of its CPEs, with 64 KB of LDM, four lanes and 20 slots for packets."""
    ldm_mm2: SquareMillimetres
    """Each 64 KB of LDM."""
    lane_mm2: SquareMillimetres
    """Each 8 bytes of a vector's width."""
    slot_mm2: SquareMillimetres
    """Each slot of a send or a receive buffer."""
    pitch_mm: Annotated[Real, Field(ge=0, le=1e3), Unit("mm")]
    """From one of its CPEs to the next. It grows as the root of a CPE's area."""


Status = Literal["published", "fitted", "assumed"]


@dataclass(frozen=True)
class Provenance:
    """Where a parameter's value comes from: how far to trust it, and its source in words."""

    status: Status
    source: str


class Machine(Section):
    """Every parameter of a simulated system. Get one from `load_machine`.

    Read a parameter as ``machine.regbus.latency_cycles`` or ``machine["regbus.latency_cycles"]``.
    `provenance` has the status and source of each, by the same key. A machine cannot be changed:
    ``load_machine(machine, set=...)`` gives a changed copy.
    """

    name: str
    clock_hz: Annotated[Real, Field(ge=1e3, le=1e12), Unit("Hz")]
    """Clock of all cores. What is given in GB/s or ns does not speed up with it."""
    mesh: Mesh
    cpe: CpeSpec
    mpe: MpeSpec
    regbus: RegisterBus
    barrier: BarrierSpec
    memory: Memory
    dma: Dma
    network: NetworkSpec
    energy: EnergyPrices
    area: AreaPrices
    provenance: dict[str, Provenance] = Field(repr=False)

    def __hash__(self) -> int:
        return hash(tuple(self[key] for key in PARAMETERS))

    def __getitem__(self, key: str) -> Any:
        """The value of a parameter, by its dotted key."""
        return reduce(getattr, key.split("."), self)

    def assumes(self, *keys: str) -> bool:
        """Whether any of these parameters is assumed, rather than published or fitted."""
        return any(self.provenance[key].status == "assumed" for key in keys)

    def bytes_per_cycle(self, gb_per_s: float) -> float:
        """A rate in 10**9 bytes a second, as bytes in a cycle of this machine's clock."""
        return gb_per_s * 1e9 / self.clock_hz

    def cycles_in(self, nanoseconds: float) -> float:
        """A time as cycles of this machine's clock, not rounded."""
        return nanoseconds * self.clock_hz / 1e9

    @property
    def core_groups(self) -> int:
        """How many core groups the whole system has."""
        network = self.network
        return network.core_groups_per_chip * network.chips_per_supernode * network.supernodes


@dataclass(frozen=True)
class Parameter:
    """What the documentation and the reports say of a parameter, whatever its value."""

    unit: str
    meaning: str


RETIRED = {
    key: mark.reason
    for key, field in dotted_fields(Machine)
    for mark in field.metadata
    if isinstance(mark, Retired)
}
PARAMETERS = {
    key: Parameter(unit.name, field.description or "")
    for key, field in dotted_fields(Machine)
    for unit in field.metadata
    if isinstance(unit, Unit) and key not in RETIRED
}
SETTABLE_KEYS = (*PARAMETERS, *RETIRED)
