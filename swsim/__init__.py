"""A timing simulator of the Sunway SW26010 many-core processor."""

from typing import TYPE_CHECKING

from swsim.support.lazy import lazy_names

if TYPE_CHECKING:
    from swsim.api.reporting import report
    from swsim.api.studies import compare, sensitivity, sweep
    from swsim.api.viewing import view
    from swsim.machine.description import Machine
    from swsim.machine.loading import load_machine
    from swsim.machine.ops import Ops
    from swsim.records.faults import Deadlock, LdmOverflow
    from swsim.records.results import Result
    from swsim.records.storage import load
    from swsim.runtime.collectives import broadcast, receive_array, reduce, relay, send_array
    from swsim.runtime.cpe import Cpe
    from swsim.runtime.mpe import Mpe
    from swsim.runtime.offload.calls import place, submit
    from swsim.runtime.offload.job import Job
    from swsim.runtime.packet import Packet
    from swsim.runtime.running import run
    from swsim.support.errors import InputError, ProgramFault
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "api.reporting": ["report"],
            "api.studies": ["compare", "sensitivity", "sweep"],
            "api.viewing": ["view"],
            "records.storage": ["load"],
            "machine.description": ["Machine"],
            "machine.loading": ["load_machine"],
            "machine.ops": ["Ops"],
            "records.faults": ["Deadlock", "LdmOverflow"],
            "records.results": ["Result"],
            "runtime.collectives": ["broadcast", "receive_array", "reduce", "relay", "send_array"],
            "runtime.cpe": ["Cpe"],
            "runtime.mpe": ["Mpe"],
            "runtime.offload.calls": ["place", "submit"],
            "runtime.offload.job": ["Job"],
            "runtime.packet": ["Packet"],
            "runtime.running": ["run"],
            "support.errors": ["InputError", "ProgramFault"],
        },
    )

__all__ = [
    "Cpe",
    "Deadlock",
    "InputError",
    "Job",
    "LdmOverflow",
    "Machine",
    "Mpe",
    "Ops",
    "Packet",
    "ProgramFault",
    "Result",
    "broadcast",
    "compare",
    "load",
    "load_machine",
    "place",
    "receive_array",
    "reduce",
    "relay",
    "report",
    "run",
    "send_array",
    "sensitivity",
    "submit",
    "sweep",
    "view",
]


def __dir__() -> list[str]:
    return __all__
