"""The plan of a cellular algorithm on real numbers: its operators, and room for their traits."""

import hashlib
import inspect
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Final

import numpy as np

from hpga.algorithms.cellular.plan import NeighborlyPlan
from hpga.algorithms.ldm import FLOAT_BYTES, Buffer, Needs, block_bytes, padding, plan_ldm
from hpga.algorithms.plan import (
    RESIDENT_FACTS,
    RESIDENT_SOURCES,
    check_is_continuous,
    check_record_can_travel,
)
from hpga.evolution.wire import RealWire
from hpga.operators import built_in
from hpga.operators.operator import ChosenOperator, choose_operator
from hpga.problems.objective import Objective
from hpga.settings.model import Settings
from swkit.storage.files import read_text
from swsim import InputError

if TYPE_CHECKING:
    from hpga.operators.pricing import Sampling

_STACK_BYTES: Final = 1024
"""Set aside for an operator's stack, its cell and the pointers to its neighbours."""


class RealPlan(NeighborlyPlan):
    """Raises InputError for integer variables, or for operators that cannot go together."""

    gene_type = np.float64
    facts = RESIDENT_FACTS
    sources = *RESIDENT_SOURCES, "cellular.c", "real.c"

    def __init__(self, settings: Settings, objective: Objective) -> None:
        check_is_continuous(settings, objective)
        super().__init__(settings, objective)
        self.operators = _operators_of(settings)
        with_traits = [x.operator.traits for x in self.operators.values() if x.operator.traits]
        if len(set(with_traits)) > 1:
            raise InputError(
                "the operators share one list of traits, and these give different ones"
            )
        self.traits = np.array(with_traits[0] if with_traits else (), np.float64)
        machine, dim = self.machine, objective.dim
        self.box = np.array([objective.lower, objective.upper], np.float64)
        self.wire = RealWire(dim, 64, True, machine.dma.alignment_bytes, len(self.traits))
        self.rule += self.box.tobytes() + self.traits.tobytes()
        # A record is a point too, which loops read and write in whole blocks.
        slot_bytes = padding(machine)(max(self.record_bytes, block_bytes(dim, machine.cpe)))
        kept, passing = self.buffers(slot_bytes, "best point")
        passing.append(Buffer("operators", "operators' stack", _STACK_BYTES + 8 * FLOAT_BYTES))
        needs = Needs(
            self.evaluation, slot_bytes, len(self.rule), kept, passing, "routes and bounds"
        )
        self.ldm = plan_ldm(machine, objective, needs)
        if settings.exchange == "registers":
            check_record_can_travel(self.record_bytes, "Lower the dimension.")

    @property
    def gene_count(self) -> int:
        """The traits follow the point."""
        return self.objective.dim + len(self.traits)

    @property
    def cost_key(self) -> object:
        """With the operators."""
        return super().cost_key, self.operators_digest

    @cached_property
    def sampling(self) -> "Sampling":
        """With the run's `breeder`. This loads Numba, and compiles the operators."""
        from hpga.operators.breeding import OperatorSet
        from hpga.operators.pricing import Sampling

        most = max(len(self.neighborhood.neighbors(cell)) for cell in range(self.cells))
        return Sampling(OperatorSet(self.operators, self.box), self.box, self.traits, most)

    @cached_property
    def operators_digest(self) -> str:
        """Of their text, their costs, and what they give for some inputs. Raises `InputError`."""
        from hpga.operators.pricing import probe

        parts: list[object] = []
        for chosen in self.operators.values():
            if (given := probe(chosen, self.sampling)) != probe(chosen, self.sampling):
                warnings.warn(
                    f"{chosen.title} is not deterministic, so equal settings will not give equal "
                    "results. Take random numbers from cell.random, cell.integers or cell.normal.",
                    stacklevel=1,
                )
            parts += [
                chosen.role,
                given,
                chosen.cost_at(self.objective.dim),
                chosen.operator.traits,
            ]
            parts += [read_text(chosen.routine[0]), chosen.routine[1]] if chosen.routine else []
            fun = getattr(chosen.operator.fun, "py_func", chosen.operator.fun)
            if self.settings.own_operators and getattr(fun, "__name__", "<").isidentifier():
                with suppress(OSError, TypeError):
                    parts.append(
                        inspect.getsource(fun) if fun.__module__ != built_in.__name__ else ""
                    )
        return hashlib.sha256(repr(parts).encode()).hexdigest()

    @property
    def digest(self) -> str:
        """Our own operators belong to the release, and not to the user's code."""
        is_own = self.settings.algorithm == "real" and self.settings.own_operators
        return f"{super().digest} {self.operators_digest}" if is_own else super().digest

    @property
    def notes(self) -> Sequence[str]:
        """Which operators run slowly, and which have no cost."""
        unpriced = [
            f"The time of {each.title} is a placeholder: give it a cost or a routine."
            for each in self.operators.values()
            if each.operator.cost is None and not each.routine
        ]
        return [*self.sampling.breeder.notes, *unpriced]


def _operators_of(settings: Settings) -> Mapping[str, ChosenOperator]:
    own = settings.own_operators if settings.algorithm == "real" else {}
    if "update" in own and len(own) > 1:
        other = next(role for role in own if role != "update")
        raise InputError(f"an update rule makes the whole child, so it takes no operators.{other}")
    ours = (
        {} if "update" in own else built_in.DE if settings.algorithm == "de" else built_in.DEFAULTS
    )
    return {role: choose_operator(role, each, Path()) for role, each in ours.items()} | dict(own)
