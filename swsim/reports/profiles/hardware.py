"""How the hardware was used: the shared resources, the mesh's stalls and buses, and the LDM."""

from collections.abc import Sequence
from typing import Final

from swkit.output.blocks import Bar, Bars, BarSegment, Block, HeatMaps, ReportSection
from swkit.output.tables import Column, Table
from swsim.records.bottleneck import share_in_play
from swsim.records.ledger import INSTRUCTION_CAUSES, listed_causes
from swsim.records.resources import RESOURCES
from swsim.records.results import TimedResult
from swsim.reports.profiles.cycles import cause_label
from swsim.reports.profiles.profile import Profile

_STALLS: Final = ("send_stall", "receive_stall", "dma_wait", "barrier", *INSTRUCTION_CAUSES)
_LDM_COLORS: Final = 8


def resources_section(result: TimedResult) -> ReportSection:
    """How busy each shared resource was, and the parameters that price it."""
    note = (
        "Each of these serves one request at a time. A row is the busiest of its kind. The run "
        "includes spawn, join and the MPE's own work, so a resource that is full in the kernels "
        "limits them however small its share of the run."
    )
    rows = []
    for name, share in result.utilisation.items():
        known = RESOURCES.get(name)  # A later release may have stored it.
        in_kernels = known and known.family != "network" and 100 * share_in_play(result, name)
        is_limit = result.limit and result.limit.name == name
        label, keys = name + (" (the limit)" if is_limit else ""), known.keys if known else ()
        cycles = share * result.cycles.total
        rows.append((label, cycles, 100 * share, in_kernels or None, ", ".join(keys)))
    columns = [Column("resource"), Column("busy cycles", ",.0f"), Column("% of run", ".1f")]
    columns += [Column("% of kernels", ".1f"), Column("priced by", width=0.4)]
    return ReportSection("Shared resources", [note, Table("Utilisation", columns, rows)])


def mesh_section(profile: Profile) -> ReportSection:
    """Heat maps of each CPE's stalls and use of the buses, and a table of the traffic."""
    title = "Stalls and bus use on the mesh"
    if not profile.cpes:
        return ReportSection(
            title, ["The run itself spawns no kernel, so its cycles are all the MPE's."]
        )
    stalls = [
        _mesh_table(profile, cause_label(cause), [cpe[cause] for cpe in profile.cpes])
        for cause in listed_causes(*profile.cpes)
        if cause in _STALLS
    ]
    spec = profile.result.settings.machine.regbus
    buses = {
        "row": ("row bus", spec.cycles_per_packet),
        "col": ("column bus", spec.cycles_per_packet),
    }
    if spec.diagonal_links:
        buses["diagonal"] = "diagonal links", spec.diagonal_cycles_per_packet
    maps, traffic = [], []
    for bus, (name, cycles_per_packet) in buses.items():
        sent, each = profile.packets_sent[bus], max(1, cycles_per_packet)
        maps.append(_mesh_table(profile, name, [packets * each for packets in sent]))
        traffic.append([name, sum(sent), max(sent), each])
    columns = [Column("bus"), Column("packets sent", ",.0f"), Column("most by one CPE", ",.0f")]
    blocks: list[Block] = [
        "Each cell is one CPE, at its row and column, as a mean over the core groups that spawn. "
        "A stall is the share of the total that the CPE spent on that cause.",
        HeatMaps(stalls, "stall"),
        "Bus use is the share of the total in which the CPE's port was sending. Every hop counts, "
        "and a broadcast counts once."
        + (" A CPE's diagonal links are added together." if spec.diagonal_links else ""),
        HeatMaps(maps, "bus"),
        Table("Traffic in one core group", [*columns, Column("cycles a packet", "g")], traffic),
    ]
    return ReportSection(title, blocks)


def ldm_section(profile: Profile) -> ReportSection:
    """What the LDM holds at its peak, as a bar and a table."""
    title, capacity_bytes = "LDM at its peak", profile.result.settings.machine.cpe.ldm_bytes
    if not profile.ldm:
        return ReportSection(title, ["The program allocates nothing in the LDM."])
    labels = list(dict.fromkeys(use.label for use in profile.ldm))
    segments, end = [], 0
    for use in profile.ldm:
        start = end if use.offset is None else use.offset
        css_class = f"ldm-{labels.index(use.label) % _LDM_COLORS}"
        segments.append(BarSegment("free", (start - end) / capacity_bytes, "free"))
        segments.append(BarSegment(use.label, use.size_bytes / capacity_bytes, css_class))
        end = start + use.size_bytes
    segments.append(BarSegment("free", 1 - end / capacity_bytes, "free"))
    peak_bytes = profile.ldm_peak_bytes
    note = f"The peak is {peak_bytes:,} of {capacity_bytes:,} bytes. {profile.ldm_note}"
    bar = Bar("in use", segments, f"{peak_bytes / capacity_bytes:.1%}")
    return ReportSection(title, [note, Bars([bar]), _ldm_table(profile)])


def _mesh_table(profile: Profile, name: str, cycles: Sequence[float]) -> Table:
    mesh = profile.result.settings.machine.mesh
    rows = [
        [row, *map(profile.percent, cycles[row * mesh.cols : (row + 1) * mesh.cols])]
        for row in range(mesh.rows)
    ]
    columns = [Column("row"), *(Column(str(col), ".2f") for col in range(mesh.cols))]
    return Table(f"{name[0].upper()}{name[1:]} (%)", columns, rows)


def _ldm_table(profile: Profile) -> Table:
    """A plan has purposes. A program's allocations have offsets and source lines."""
    is_located = profile.ldm[0].offset is not None
    columns = [Column("allocated at" if is_located else "purpose")]
    columns += [Column("bytes", ",d"), Column("% of LDM", ".1f")]
    if is_located:
        columns += [Column("offset (bytes)", ",d"), Column("source", width=0.46)]
    capacity_bytes = profile.result.settings.machine.cpe.ldm_bytes
    rows = [
        (label, size_bytes, 100 * size_bytes / capacity_bytes, offset, source)[: len(columns)]
        for label, size_bytes, offset, source in profile.ldm
    ]
    return Table("LDM map", columns, rows)
