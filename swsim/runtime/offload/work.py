"""The user's side of a job: the functions and their cost, and the line to name if they fail."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from swkit.errors import InputError
from swsim.hardware.clock import MAX_RUN_CYCLES
from swsim.machine.ops import Ops
from swsim.records.events import Site
from swsim.records.faults import BadCall, quote
from swsim.runtime.offload.layout import ItemPart, Rows
from swsim.runtime.python.collectives import Combine
from swsim.runtime.python.cpe import Cpe
from swsim.runtime.python.tracebacks import fault_behind


class Worker(Protocol):
    """One CPE's part in a `Routine`."""

    async def work(self, items: Rows, part: ItemPart, results: Rows) -> None:
        """Fill a row of `results` from each row of `items`, which holds this CPE's part of one."""

    async def stand_by(self, count: int) -> None:
        """Join the collective calls of so many items, which others work on."""


class Routine(ABC):
    """In place of a function and its cost: a CPE program. It is not public."""

    phase: str
    """Under which the CPEs book their time."""
    ldm_bytes: int
    """What it allocates, and the tiles must leave free."""
    is_lockstep: bool
    """Whether it has collective calls, so that CPEs with no item left must run it too."""

    @abstractmethod
    async def begin(self, cpe: Cpe) -> Worker:
        """Every CPE calls this once for a job."""


@dataclass(frozen=True)
class Work:
    """What a job does to each item."""

    function: Callable[..., Any]
    cost: Ops | float | Routine
    """For one whole item."""
    combine: Combine
    site: Site
    """Where the job was submitted."""

    @property
    def name(self) -> str:
        """The phase under which the CPEs book their time."""
        if isinstance(self.cost, Routine):
            return self.cost.phase
        return getattr(self.function, "__name__", "offload")

    def spend(self, cpe: Cpe, items: float) -> Awaitable[None]:
        """The time of so many items. A team's member has fractions of them."""
        cost = self.cost
        if isinstance(cost, Ops):
            with suppress(InputError):
                return cpe.compute(ops=cost * items)
        elif not isinstance(cost, Routine) and cost * items <= MAX_RUN_CYCLES:
            return cpe.compute(cost * items)
        problem = f"{items:g} items at cost={cost!r} are more work than a run may take"
        raise BadCall(problem, "give the cost of one item, and check its units.", self.site)

    def apply(
        self,
        items: NDArray[Any],
        constants: Sequence[NDArray[Any]],
        part: slice,
        results: NDArray[Any],
    ) -> None:
        """Run the function, and store what it gives in `results`. Raises a fault if it fails."""
        extra = {"part": part} if self._takes_part else {}
        self._store(lambda: self.function(items, *constants, **extra), results)

    def merge(self, results: NDArray[Any], incoming: NDArray[Any]) -> None:
        """Combine a teammate's partial results into this CPE's."""
        self._store(lambda: self.combine(results, incoming), results)

    @cached_property
    def _takes_part(self) -> bool:
        try:
            return "part" in inspect.signature(self.function).parameters
        except (TypeError, ValueError):  # compiled functions may have no signature
            return False

    def _store(self, call: Callable[[], Any], results: NDArray[Any]) -> None:
        try:
            values = np.asarray(call())
        except Exception as error:
            fault = fault_behind(error)
            fault.site = fault.site or self.site
            fault.details = [*fault.details, f"in the job submitted at {quote(self.site)}"]
            raise fault from error
        can_store = np.can_cast(values.dtype, results.dtype, "same_kind")
        if values.shape != results.shape or not can_store:
            problem = (
                f"this job gave {values.dtype} of shape {values.shape} "
                f"where {results.dtype} of shape {results.shape} was due"
            )
            fix = "return a row for each item, and declare its result_shape and result_dtype."
            raise BadCall(problem, fix, self.site)
        results[...] = values
