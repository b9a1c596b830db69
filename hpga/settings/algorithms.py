"""The registry of algorithms: the one place that lists them.

The `algorithm` setting, the command's help, the catalog and the report are all derived from it.
It names each algorithm's code without importing it, so that `--help` loads nothing heavy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final, Literal


@dataclass(frozen=True)
class Registration:
    """What the rest of hpga knows of an algorithm before its code is loaded."""

    summary: str
    """A few words for the report's table of settings."""
    plan: str
    """Its subclass of `Plan`, as MODULE:NAME. That module must not import Numba."""
    algorithm: str
    """Its function from such a plan to an `Algorithm`, as MODULE:NAME."""
    defaults: Mapping[str, object] = field(default_factory=dict)
    """Settings, by dotted key, for which it has a default of its own. A preset overrides them."""
    phase_meanings: Mapping[str, str] = field(default_factory=dict)
    """What the report says of each phase that means something else than in `cellular`."""
    ignores: tuple[str, ...] = ()
    """The settings, or whole sections, that its generations never read: see `unused_settings`."""
    offloads: bool = False
    """Whether it takes the `offload` settings. Otherwise they are refused."""
    evaluating_core: Literal["cpe", "mpe"] = "cpe"
    """The kind of core for which an objective in C is compiled and timed."""


_INDEPENDENT_RUNS: Final = {"migration.topology": "isolated"}
_OF_THE_MESH: Final = ("neighborhood", "torus", "exchange")
_OF_BITS: Final = ("encoding", "decoder", "bits_per_gene", "wire", "crossover", "mutation")
_NOT_ON_THE_MPE: Final = (*_OF_THE_MESH, "spawn", "mutation.when", "operators")
_NOT_ON_REAL_NUMBERS: Final = (*_OF_THE_MESH, *_OF_BITS, "selection", "operators")
_OF_OPERATORS: Final[dict[str, Any]] = {
    "plan": "hpga.algorithms.real.plan:RealPlan",
    "algorithm": "hpga.algorithms.real.algorithm:real",
}
_KEEPING_THE_BETTER: Final = "The objective and keeping the better."
_PHASES_ON_THE_MPE: Final = {
    "setup": "Broadcasting the settings; making and evaluating the random generation.",
    "evaluate": "Decoding and the objective.",
    "mutate": "Mutation of the children.",
    "migrate": "The MPE's work to choose, copy, send and receive migrants.",
    "finish": "Gathering the best, and waiting for the end.",
}

DEFAULT_ALGORITHM: Final = "cellular"
ALGORITHMS: Final = {
    DEFAULT_ALGORITHM: Registration(
        "the paper's Algorithm 2",
        plan="hpga.algorithms.cellular.plan:CellularPlan",
        algorithm="hpga.algorithms.cellular.algorithm:cellular",
        ignores=("operators",),
    ),
    "master-slave": Registration(
        "the paper's Algorithm 1, evaluated by the CPEs",
        plan="hpga.algorithms.generational.plan:GenerationalPlan",
        algorithm="hpga.algorithms.generational.algorithm:generational",
        phase_meanings=_PHASES_ON_THE_MPE,
        ignores=_NOT_ON_THE_MPE,
        offloads=True,
    ),
    "mpe-only": Registration(
        "the paper's Algorithm 1, evaluated by the MPE",
        plan="hpga.algorithms.generational.plan:GenerationalPlan",
        algorithm="hpga.algorithms.generational.algorithm:generational",
        phase_meanings=_PHASES_ON_THE_MPE,
        ignores=_NOT_ON_THE_MPE,
        evaluating_core="mpe",
    ),
    "tlbo": Registration(
        "teaching-learning-based optimisation",
        plan="hpga.algorithms.tlbo_jaya.plan:TlboJayaPlan",
        algorithm="hpga.algorithms.tlbo_jaya.algorithm:tlbo",
        defaults=_INDEPENDENT_RUNS,
        phase_meanings={
            "exchange": "Broadcasting the best, and passing partners.",
            "breed": "The teacher's and the learner's equations.",
            "evaluate": "The objective and keeping the better, after each of the two stages.",
            "reduce": "Ranking the island, and finding its mean.",
        },
        ignores=_NOT_ON_REAL_NUMBERS,
    ),
    "jaya": Registration(
        "a move towards the best and away from the worst",
        plan="hpga.algorithms.tlbo_jaya.plan:TlboJayaPlan",
        algorithm="hpga.algorithms.tlbo_jaya.algorithm:jaya",
        defaults=_INDEPENDENT_RUNS,
        phase_meanings={
            "exchange": "Broadcasting the best and the worst.",
            "breed": "Jaya's equation.",
            "evaluate": _KEEPING_THE_BETTER,
        },
        ignores=_NOT_ON_REAL_NUMBERS,
    ),
    "real": Registration(
        "a cellular algorithm on real numbers, which takes your own operators",
        **_OF_OPERATORS,
        phase_meanings={"breed": "The operators.", "evaluate": _KEEPING_THE_BETTER},
        ignores=(*_OF_BITS, "selection"),
    ),
    "de": Registration(
        "self-adapting differential evolution among neighbours",
        **_OF_OPERATORS,
        defaults={"islands": 1, "migration.every": 10},
        phase_meanings={
            "breed": "The difference and the crossover.",
            "evaluate": _KEEPING_THE_BETTER,
        },
        ignores=(*_OF_BITS, "selection", "operators"),
    ),
}


def algorithm_names(quote: str = "") -> str:
    """The registered names as "a, b or c", each between two of `quote`."""
    *others, last = (f"{quote}{name}{quote}" for name in ALGORITHMS)
    return f"{', '.join(others)} or {last}"


def check_algorithm(name: object) -> str:
    """Return `name` if it is registered. Otherwise raise a ValueError that lists the names."""
    if isinstance(name, str) and name in ALGORITHMS:
        return name
    raise ValueError("should be " + algorithm_names(quote="'"))
