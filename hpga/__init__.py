"""HPGA, an island and cellular genetic algorithm, on a simulated SW26010."""

from typing import TYPE_CHECKING

from swsim.support.lazy import lazy_names

if TYPE_CHECKING:
    from hpga import problems
    from hpga.api.balancing import balance_evaluations, balance_shots
    from hpga.api.functions import minimize, resume, run
    from hpga.api.reporting import report
    from hpga.api.scaling_study import scaling
    from hpga.api.studies import compare, sensitivity, sweep
    from hpga.problems.own.problem import Problem
    from hpga.runs.result import Result
    from hpga.runs.storage import load
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "api.balancing": ["balance_evaluations", "balance_shots"],
            "api.functions": ["minimize", "resume", "run"],
            "api.reporting": ["report"],
            "api.scaling_study": ["scaling"],
            "api.studies": ["compare", "sensitivity", "sweep"],
            "problems": ["problems"],
            "problems.own.problem": ["Problem"],
            "runs.result": ["Result"],
            "runs.storage": ["load"],
        },
    )

__all__ = [
    "Problem",
    "Result",
    "balance_evaluations",
    "balance_shots",
    "compare",
    "load",
    "minimize",
    "problems",
    "report",
    "resume",
    "run",
    "scaling",
    "sensitivity",
    "sweep",
]


def __dir__() -> list[str]:
    return __all__
