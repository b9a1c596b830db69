from .api.checking import check as check
from .api.reporting import report as report
from .api.studies import (
    compare as compare,
    sensitivity as sensitivity,
    study as study,
    sweep as sweep,
)
from .api.viewing import view as view
from .machine.description import Machine as Machine
from .machine.loading import load_machine as load_machine
from .machine.ops import Ops as Ops
from .records.faults import (
    Deadlock as Deadlock,
    InputError as InputError,
    LdmOverflow as LdmOverflow,
    ProgramFault as ProgramFault,
)
from .records.results import Result as Result
from .records.storage import load as load
from .running import run as run
from .runtime.athread.program import CProgram as CProgram
from .runtime.athread.routines import compile as compile
from .runtime.offload.calls import place as place, submit as submit
from .runtime.offload.job import Job as Job
from .runtime.python.collectives import (
    broadcast as broadcast,
    receive_array as receive_array,
    reduce as reduce,
    relay as relay,
    send_array as send_array,
)
from .runtime.python.cpe import Cpe as Cpe
from .runtime.python.mpe import Mpe as Mpe
from .runtime.python.packet import Packet as Packet
