"""The vendor's `penv_` calls on hardware event counters. They are stubs, whatever their names."""

import re
from typing import Final

from swsim.isa.assembler import assemble
from swsim.isa.units import LinkUnit, Side
from swsim.runtime.athread.library import served
from swsim.runtime.athread.thread import Thread

_NAME: Final = re.compile(r"penv_\w*?(_ipc_count|_count|_sum|)")
_STUBS: Final = {
    "_ipc_count": "__swsim_no_rate",
    "_count": "__swsim_no_count",
    "": "__swsim_no_counter",
}


def counter_stub(side: Side, name: str) -> LinkUnit | None:
    """The function of this name, if it is one of them."""
    if not (match := _NAME.fullmatch(name)):
        return None
    target = _STUBS[match[1].replace("_sum", "_count")]
    return assemble(f".globl {name}\n{name}: br {target}", "the library", side, is_library=True)


@served("__swsim_no_counter")
def _no_counter(thread: Thread) -> None:
    if "penv" not in thread.environment.shared:
        thread.environment.shared["penv"] = True
        thread.warn("penv", "the penv_ calls are stubs that count nothing: see the profile instead")


@served("__swsim_no_count")
def _no_count(thread: Thread, count: int) -> None:
    _no_counter(thread)
    thread.pack("q", count, 0)


@served("__swsim_no_rate")
def _no_rate(thread: Thread, count: int, cycles: int) -> None:
    """The cycles are real, since programs divide by them."""
    _no_count(thread, count)
    thread.pack("q", cycles, thread.core.clock.now)
