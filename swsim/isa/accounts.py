"""Charging a compiled context's cycles to causes, and following its chain of events."""

from typing import Any

from swsim.isa.raw import instruction_at, jit


@jit.inlined
def charge(context: Any, instruction: Any, cause: int, cycles: int, is_assumed: int) -> None:
    """Book cycles in which nothing issues. What is not booked so is compute."""
    instruction.cycles[cause] += cycles
    context.stalls[cause] += cycles
    context.assumed += cycles * (is_assumed - context.all_assumed)


@jit.inlined
def charge_pipeline(
    context: Any, instruction: Any, cause: int, cycles: int, is_assumed: int
) -> None:
    """As `charge`, for a stall that is assumed whenever the whole pipeline is."""
    instruction.cycles[cause] += cycles
    context.stalls[cause] += cycles
    if is_assumed > context.all_assumed:
        context.assumed += cycles


@jit.inlined
def waiter(context: Any, instruction: Any) -> Any:
    """Who is charged with an instruction's wait: within the library, the user's call of it."""
    return instruction if instruction.line or not context.caller else instruction_at(context.caller)


@jit.inlined
def assumed_at(context: Any, cycle: int) -> int:
    """The assumed cycles of the chain of events that has brought a context to `cycle`."""
    return context.assumed + context.all_assumed * cycle  # type: ignore[no-any-return]


@jit.inlined
def follow(context: Any, cycle: int, assumed: int) -> None:
    """The context reaches `cycle` by another's chain of events, with so many assumed cycles."""
    context.assumed = assumed - context.all_assumed * cycle
