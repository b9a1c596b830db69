"""Loading the interpreter of C and assembly before a student's routine runs under a budget.

A run with `max_cycles` takes many seconds without an await for an endless loop, and the first
call of a routine may spend them in compiling the interpreter.
"""

from functools import cache

from swsim.lessons.lesson import STARTERS
from swsim.running import run
from swsim.runtime.athread import routines
from swsim.runtime.python.cpe import Cpe


@cache
def load_interpreter() -> None:
    """Call a routine that is known to end, with no budget."""
    sphere = routines.compile(STARTERS / "pipeline.S").sphere

    async def kernel(cpe: Cpe) -> None:
        if cpe.id == 0:
            await cpe.call(sphere, cpe.ldm.alloc(32), 32)

    run(kernel)
