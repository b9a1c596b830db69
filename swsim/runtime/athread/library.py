"""The calls that the simulator serves itself, and how a Python function becomes one.

Such a function takes the calling thread, and then the C arguments. Each is read by its annotation:
`int` is a long or a pointer, `Int` an int, `float` a double, `bytes` a string, and `Rest` all that
follow. It gives an integer, a float or None; if it takes time, it is an operation that gives one.
"""

import inspect
from collections.abc import Callable, Iterator
from types import GeneratorType, coroutine
from typing import Annotated, Any, Final, NamedTuple, TypeVar

from swsim.hardware.core import Operation
from swsim.isa.instructions import RESULT
from swsim.isa.units import Side
from swsim.machine.pricing import fixed_cost
from swsim.records.faults import BadCall
from swsim.runtime.athread.thread import Step, Thread, bits_of, number_of

Int = Annotated[int, "of 32 bits"]
Rest = Iterator[int]
Function = TypeVar("Function", bound=Callable[..., Any])


class Served(NamedTuple):
    """A call, ready to make."""

    function: Callable[..., Any]
    readers: list[Callable[[Thread, Rest], object]]
    is_priced: bool


SERVED: Final[dict[Side, dict[str, Served]]] = {"mpe": {}, "cpe": {}}
"""By name. Importing a module of this package adds its calls."""


def as_int(bits: int) -> int:
    """The low 32 bits, signed."""
    return (bits + 2**31) % 2**32 - 2**31


_READERS: Final[dict[object, Callable[[Thread, Rest], object]]] = {
    int: lambda thread, rest: next(rest),
    Int: lambda thread, rest: as_int(next(rest)),
    float: lambda thread, rest: number_of(next(rest)),
    bytes: lambda thread, rest: thread.string(next(rest)),
    Rest: lambda thread, rest: rest,
}


def served(
    *names: str, only: Side | None = None, is_priced: bool = True
) -> Callable[[Function], Function]:
    """Serve a function under these names, or else its own.

    A call takes `library_call_cycles`, unless it is not `is_priced`: then it spends its own time.
    """

    def register(function: Function) -> Function:
        _, *parameters = inspect.signature(function).parameters.values()
        call = Served(function, [_READERS[each.annotation] for each in parameters], is_priced)
        for side in [only] if only else SERVED:
            SERVED[side] |= dict.fromkeys(names or [function.__name__], call)
        return function

    return register


def serve(thread: Thread) -> Step:
    """Carry out the call at which a thread has stopped."""
    name = str(thread.instruction.c.value.symbol)
    if (call := SERVED[thread.side].get(name)) is None:
        raise BadCall(f"the simulator serves no call {name}", "call a function with bsr.")
    return thread.waiting(_make(thread, call))


@coroutine
def _make(thread: Thread, call: Served) -> Operation[None]:
    if call.is_priced:
        cost = fixed_cost(thread.group.machine, f"{thread.side}.library_call_cycles")
        thread.will_call_at(thread.core.clock.now + cost.cycles)
        yield from thread.core.spend(cost)
    rest = thread.arguments()
    result = call.function(thread, *(read(thread, rest) for read in call.readers))
    if isinstance(result, GeneratorType):
        result = yield from result
    thread[RESULT] = bits_of(result) if isinstance(result, float) else result or 0
