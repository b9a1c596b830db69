"""HPGA, an island and cellular genetic algorithm, on a simulated SW26010."""

from typing import TYPE_CHECKING

from swsim.support.lazy import lazy_names

if TYPE_CHECKING:
    from hpga import problems
    from hpga.api.functions import resume, run
    from hpga.api.reporting import report
    from hpga.api.scaling_study import scaling
    from hpga.api.studies import compare, sensitivity, sweep
    from hpga.runs.result import Result
    from hpga.runs.storage import load
else:
    __getattr__ = lazy_names(
        __name__,
        {
            "api.functions": ["resume", "run"],
            "api.reporting": ["report"],
            "api.scaling_study": ["scaling"],
            "api.studies": ["compare", "sensitivity", "sweep"],
            "problems": ["problems"],
            "runs.result": ["Result"],
            "runs.storage": ["load"],
        },
    )

__all__ = [
    "Result",
    "compare",
    "load",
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
