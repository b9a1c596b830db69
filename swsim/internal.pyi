from .analysis.options import (
    TRACE as TRACE,
    TraceRequest as TraceRequest,
    trace_request as trace_request,
)
from .analysis.traced_timeline import TracedTimeline as TracedTimeline
from .analysis.tracer import Tracer as Tracer, tracing as tracing
from .api.study_driver import StudyDriver as StudyDriver, save_comparison as save_comparison
from .cli.options import MACHINE_OPTIONS as MACHINE_OPTIONS, TRACING as TRACING
from .cli.reporting import add_report_command as add_report_command
from .cli.studies import study_commands as study_commands
from .compiler.hosting import HostedFunction as HostedFunction, hosted as hosted
from .compiler.point_functions import (
    PointFunction as PointFunction,
    point_function as point_function,
)
from .hardware.footprint import BYTES_PER_SIMULATED_CPE as BYTES_PER_SIMULATED_CPE
from .hardware.ldm import aligned as aligned
from .hardware.message_costs import LINKS as LINKS
from .hardware.network_load import LOADS as LOADS
from .hardware.regbus import Lane as Lane
from .hardware.timeline import LAST_CYCLE as LAST_CYCLE, Round as Round, Timeline as Timeline
from .hardware.wiring import DIAGONALS as DIAGONALS
from .lessons.answers import expect_bytes as expect_bytes
from .lessons.inputs import CPES as CPES, neighbors as neighbors
from .lessons.lesson import Lesson as Lesson
from .lessons.submission import Mistake as Mistake, Submission as Submission
from .lessons.trials import Examiner as Examiner, Trial as Trial
from .machine.area import chip_mm2 as chip_mm2
from .machine.description import (
    PARAMETERS as PARAMETERS,
    SETTABLE_KEYS as SETTABLE_KEYS,
    OpCosts as OpCosts,
)
from .machine.limits import MAX_CYCLES as MAX_CYCLES
from .machine.loading import (
    DEFAULT_MACHINE as DEFAULT_MACHINE,
    find_machine as find_machine,
    override as override,
)
from .machine.pricing import (
    CoreKind as CoreKind,
    Cost as Cost,
    priced_work as priced_work,
    whole_cycles as whole_cycles,
)
from .machine.recording import Reads as Reads, plain as plain, recording as recording
from .machine.stored import (
    changed_parameters as changed_parameters,
    digest_exclusions as digest_exclusions,
)
from .machine.timing_cache import TimingCache as TimingCache
from .machine.versions import MODEL_VERSION as MODEL_VERSION
from .records.counters import (
    COUNTERS as COUNTERS,
    MESSAGE_BYTES as MESSAGE_BYTES,
    MESSAGES as MESSAGES,
    PACKET_COUNTERS as PACKET_COUNTERS,
)
from .records.energy import Energy as Energy, energy_of as energy_of
from .records.faults import BadPayload as BadPayload
from .records.ledger import (
    BARRIER as BARRIER,
    CAUSES as CAUSES,
    COMPUTE as COMPUTE,
    IDLE as IDLE,
    NETWORK as NETWORK,
)
from .records.resources import (
    TALLIES as TALLIES,
    limit_of as limit_of,
    utilisation_of as utilisation_of,
)
from .records.results import (
    CriticalPath as CriticalPath,
    Cycles as Cycles,
    CyclesByCause as CyclesByCause,
    Limit as Limit,
    Versioned as Versioned,
)
from .records.storage import restore_record as restore_record
from .records.studies import (
    Comparison as Comparison,
    Metric as Metric,
    Sensitivity as Sensitivity,
    Sweep as Sweep,
)
from .reports.profiles.building import build_report as build_report
from .reports.profiles.document import Report as Report
from .reports.profiles.machine_recipe import machine_recipe as machine_recipe
from .reports.profiles.profile import LdmUse as LdmUse, Profile as Profile
from .reports.studies.saving import study_page as study_page
from .reports.summary import result_summary as result_summary
from .runtime.athread.rehearsal import Rehearsal as Rehearsal
from .runtime.athread.routines import Routines as Routines, packaged_routines as packaged_routines
from .runtime.athread.thread import bits_of as bits_of
from .runtime.athread.trials import FunctionTrial as FunctionTrial
from .runtime.holdups import kernel_cycles as kernel_cycles
from .runtime.measured import (
    INSTRUCTIONS as INSTRUCTIONS,
    Measured as Measured,
    RoutineTotals as RoutineTotals,
)
from .runtime.offload.calls import submit_routine as submit_routine
from .runtime.offload.layout import ItemPart as ItemPart, Layout as Layout
from .runtime.offload.plan import TilePlan as TilePlan
from .runtime.offload.work import Routine as Routine, Worker as Worker
from .runtime.python.mpe import Kernel as Kernel
from .runtime.python.packet import (
    MAX_CPES as MAX_CPES,
    MAX_RESPOS as MAX_RESPOS,
)
from .runtime.python.processor import replay as replay
from .runtime.python.programs import load_module as load_module
from .runtime.python.steps import (
    StepCost as StepCost,
    Stepper as Stepper,
    address_of as address_of,
    call_with as call_with,
)
from .runtime.python.tracebacks import fault_behind as fault_behind
from .studies.comparisons import compare_readings as compare_readings
from .studies.metrics import (
    WORK_DONE as WORK_DONE,
    choose_metric as choose_metric,
    common_metrics as common_metrics,
)
from .studies.quality import BEST_VALUE as BEST_VALUE, ERROR as ERROR
from .studies.workload import Case as Case, Reading as Reading
