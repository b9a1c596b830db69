"""The result of running a program."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Protocol, TypeVar

from pydantic import AfterValidator, Field

from swkit.storage.results import RESULT_FORMAT, Record
from swsim.machine.description import Machine
from swsim.machine.versions import MODEL_VERSION
from swsim.records.counters import PACKET_COUNTERS
from swsim.records.energy import Energy
from swsim.records.ledger import CAUSES

Number = TypeVar("Number", int, float)


def _with_every_cause(cycles: Mapping[str, Number]) -> dict[str, Number]:
    """A result that is older than a cause spent no cycles on it."""
    complete: dict[str, Number] = {**dict.fromkeys(CAUSES, 0), **cycles}
    if len(complete) > len(CAUSES):
        cause = list(complete)[-1]
        raise ValueError(f"this swsim does not know the cause {cause!r}. Upgrade swsim to open it.")
    return complete


def _with_every_bus(packets: Mapping[str, int]) -> dict[str, int]:
    return {**dict.fromkeys(PACKET_COUNTERS, 0), **packets} if packets else {}


CyclesByCause = Annotated[Mapping[str, int], AfterValidator(_with_every_cause)]
MeanCyclesByCause = Annotated[Mapping[str, float], AfterValidator(_with_every_cause)]


class Versioned(Record):
    """A whole result, as it is printed or stored."""

    format_version: int = RESULT_FORMAT.version
    model_version: int = MODEL_VERSION
    """Of the timing model that gave its cycles."""


class Cycles(Record):
    """How long a run took, where that time went, and how far to trust it.

    Every cycle of a core has one phase, which the program names, and one cause, such as `compute`
    or `dma_wait`.
    """

    total: int
    """From the start until the last core finishes."""
    by_phase: Mapping[str, int | float]
    """Cycles in each phase, summing to the total."""
    by_cause: MeanCyclesByCause
    """The mean CPE's time, summing to the total."""
    by_phase_and_cause: Mapping[str, MeanCyclesByCause] = Field(repr=False)
    """The same time, for each phase."""
    busiest_compute: float = Field(repr=False)
    """Compute and the stalls inside the pipeline, on the CPE that has the most of them."""
    assumed_share: float
    """Of the chain of events that set the total, the part priced by assumed parameters."""
    declared_share: float | None = None
    """Of the same chain, the part that a program stated, as `Ops` or as cycles.

    None if a release that did not record it timed any of the run.
    """
    in_kernels: float | None = Field(default=None, repr=False)
    """The most that a CPE spends neither idle nor held by messages. None in an older result."""


class Limit(Record):
    """The part of the hardware that held a run up longest, and the parameter that would lift it."""

    name: str
    """Of a shared resource, as in `utilisation`, or of a latency, such as `dma_startup`."""
    key: str
    cycles: int
    """An estimate of how long it held the run up. Lifting it gains less if another is near."""


class PathLine(Record):
    """The cycles of the critical path that one line of the program spent on one cause."""

    file: str
    line: int
    """0, with an empty `file`, for time that no line of a program spends."""
    text: str
    cause: str
    cycles: int


class CriticalPath(Record):
    """The chain of work and waits that set the total. Each table sums to its length."""

    length: int
    by_cause: Mapping[str, int]
    by_core: Mapping[str, int]
    """Largest first. A wait belongs to the core that waited."""
    by_line: list[PathLine] = Field(repr=False)
    """Largest first."""


class CoreLedger(Record):
    """Where one core's time went, and what it used."""

    core_group: int
    cpe: int | None
    """The CPE's id, or None for the MPE."""
    ledger: CyclesByCause
    """Cycles by cause, summing to the total."""
    by_phase: Mapping[str, int]
    """Cycles by phase, summing to the total."""
    ldm_peak_bytes: int | None
    """The most that it had allocated at once. None for an MPE."""
    packets_sent: Annotated[Mapping[str, int], AfterValidator(_with_every_bus)]
    """On each register bus. A broadcast counts once."""


class LdmRegion(Record):
    """Adjacent allocations made by one line of the program."""

    offset: int
    bytes: int
    arrays: int
    file: str
    line: int
    text: str


class LdmPeak(Record):
    """The fullest LDM of the run, at its fullest."""

    core_group: int
    cpe: int
    regions: list[LdmRegion]


class Spawn(Record):
    """One kernel that a C program started on the CPEs of a core group."""

    function: str
    core_group: int
    start: int
    """The cycle in which its CPEs began."""
    cycles: int
    """From then until the last of them finished: without the MPE's cost of spawn and join."""


class ProgramWarning(Record):
    """Something that a C program did which the chip lets pass, but which may be a mistake."""

    message: str
    file: str
    line: int
    core: str
    cycle: int
    """With `core`, the first time that it happened."""
    count: int


class ProfileRow(Record):
    """What a function, a loop or a line of C or assembly did, summed over the cores of one kind."""

    core: Literal["cpe", "mpe"]
    function: str
    file: str
    """Empty for the library."""
    line: int
    last_line: int
    text: str
    """Of its first line."""
    cycles: int
    by_cause: Mapping[str, int]
    """The causes that have any of those cycles."""
    instructions: int
    flops: int
    spills: int
    """Loads and stores that only make up for a lack of registers."""
    direct_accesses: int
    instructions_per_cycle: float
    gflops: float
    """10**9 flops a second, if as many cores as ran the program ran this at once."""
    share_of_peak: float
    """Its flops, over those of a vector multiply-add on each P0 pipe in each of its cycles."""


class CodeProfile(Record):
    """Where a program's instructions spent their cycles. Each list has the largest first."""

    functions: list[ProfileRow]
    """A function has what was inlined from it, and not what it calls."""
    loops: list[ProfileRow]
    """A loop has the loops within it, and not what it calls."""
    lines: list[ProfileRow]


class CSettings(Record):
    """What a `CProgram` was made of."""

    host: list[str]
    slave: list[str]
    include: list[str]
    arguments: list[str]
    spawns: int | None
    ranks_per_chip: int | None = None


class ProgramSettings(Record):
    """What `swsim.run` was given."""

    program: str
    is_file: bool = False
    """If not, `program` is the name of a function."""
    positional_arguments: int = 0
    """How many it was given from Python. Their values are not kept."""
    arguments: Mapping[str, bool | int | float | str | None]
    """JSON has null for a default that is not finite."""
    core_groups: int
    machine: Machine
    c: CSettings | None = None
    """None for a Python program. A C program's macros are its `arguments`."""


class TimedResult(Protocol):
    """What reports and studies read from the result of a run, of this package or another."""

    @property
    def settings(self) -> Any:
        """What the run was given. It is a record, with a `machine` among its fields."""

    model_version: int
    cycles: Cycles
    simulated_seconds: float
    counters: Mapping[str, int]
    utilisation: Mapping[str, float]
    limit: Limit | None
    energy: Energy | None
    critical_path: CriticalPath | None

    def model_dump(self, *, mode: str) -> dict[str, Any]:
        """The fields as a dict. With `mode="json"` it holds only what JSON can."""


class Result(Versioned):
    """What `swsim.run` and `swsim.load` return. A notebook displays a summary of it.

    It cannot be changed. Its fields, but for `value`, are the keys of `to_json()`.
    """

    settings: ProgramSettings = Field(repr=False)
    cycles: Cycles
    simulated_seconds: float
    """`cycles.total` at the machine's clock."""
    counters: Mapping[str, int] = Field(default={}, repr=False)
    """What happened, summed over the cores. A counter that is newer than the result is absent."""
    utilisation: Mapping[str, float] = Field(default={}, repr=False)
    """For each kind of shared resource that was used: the share of the total for which the busiest
    was busy."""
    limit: Limit | None = Field(default=None, repr=False)
    """None if no part of the hardware held the run up for long, or if the result is older."""
    energy: Energy | None = Field(default=None, repr=False)
    """None only if the result is older than this key."""
    area_mm2: float | None = Field(default=None, repr=False)
    """Of one chip. The same holds."""
    cores: list[CoreLedger] = Field(repr=False)
    """Each MPE, and each CPE of a core group that spawned."""
    ldm_peak: LdmPeak | None = Field(repr=False)
    """None if nothing is spawned."""
    critical_path: CriticalPath | None = Field(default=None, repr=False)
    """Only of a traced run."""
    exit_status: int | None = Field(default=None, repr=False)
    """Of a C program: the first of its ranks' that is not 0. None if it was stopped before it."""
    spawns: list[Spawn] = Field(default=[], repr=False)
    """Of a C program, in the order in which they began."""
    warnings: list[ProgramWarning] = Field(default=[], repr=False)
    """Of C and assembly."""
    profile: CodeProfile | None = Field(default=None, repr=False)
    """None if no C or assembly ran."""
    value: Any = Field(default=None, exclude=True, repr=False)
    """What core group 0's main program returned. For a kernel alone, a list by CPE id."""

    def _repr_html_(self) -> str:
        from swsim.reports.profiles.programs import program_report

        return program_report(self)._overview_html()
