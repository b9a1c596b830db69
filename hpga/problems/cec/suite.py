"""The table of the 28 functions."""

from dataclasses import dataclass
from typing import Literal

DIMENSIONS = (2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100)
BOUND = 100.0
"""Every coordinate is searched from -BOUND to BOUND."""

Category = Literal["unimodal", "multimodal", "composition"]


@dataclass(frozen=True)
class Component:
    """A kernel, and its part in a composition.

    Component c is centred on shift vector c. Its matrices A and B are numbers c and c + 1.
    """

    kernel: str
    """Its name in both `kernels` and `code`."""
    sigma: float = 1.0
    """The report's sigma: how far from its centre the component has weight."""
    scale: float = 1.0
    """The report's lambda: the factor on the kernel's value."""


@dataclass(frozen=True)
class CecFunction:
    """One of the 28 functions: a single kernel, or a composition of several."""

    title: str
    category: Category
    optimum: float
    components: tuple[Component, ...]
    rotated: bool
    """If not, every matrix is the identity."""


_Entry = tuple[int, CecFunction]


def _basic(number: int, title: str, kernel: str, *, rotated: bool = True) -> _Entry:
    category: Category = "unimodal" if number <= 5 else "multimodal"
    return number, CecFunction(title, category, _optimum(number), (Component(kernel),), rotated)


def _composition(number: int, *parts: tuple[str, float, float], rotated: bool = True) -> _Entry:
    title = f"Composition {number - 20}"
    components = tuple(Component(*part) for part in parts)
    return number, CecFunction(title, "composition", _optimum(number), components, rotated)


def _optimum(number: int) -> float:
    """From -1400 to 1400 in steps of 100, leaving out 0."""
    return 100.0 * (number - 15 if number < 15 else number - 14)


FUNCTIONS = dict(
    [
        _basic(1, "Sphere", "sphere", rotated=False),
        _basic(2, "Rotated high-conditioned elliptic", "elliptic"),
        _basic(3, "Rotated bent cigar", "bent_cigar"),
        _basic(4, "Rotated discus", "discus"),
        _basic(5, "Different powers", "different_powers", rotated=False),
        _basic(6, "Rotated Rosenbrock", "rosenbrock"),
        _basic(7, "Rotated Schaffer F7", "schaffer_f7"),
        _basic(8, "Rotated Ackley", "ackley"),
        _basic(9, "Rotated Weierstrass", "weierstrass"),
        _basic(10, "Rotated Griewank", "griewank"),
        _basic(11, "Rastrigin", "rastrigin", rotated=False),
        _basic(12, "Rotated Rastrigin", "rastrigin"),
        _basic(13, "Non-continuous rotated Rastrigin", "step_rastrigin"),
        _basic(14, "Schwefel", "schwefel", rotated=False),
        _basic(15, "Rotated Schwefel", "schwefel"),
        _basic(16, "Rotated Katsuura", "katsuura"),
        _basic(17, "Lunacek bi-Rastrigin", "lunacek", rotated=False),
        _basic(18, "Rotated Lunacek bi-Rastrigin", "lunacek"),
        _basic(19, "Expanded Griewank plus Rosenbrock", "griewank_rosenbrock", rotated=False),
        _basic(20, "Expanded Schaffer F6", "schaffer_f6"),
        _composition(
            21,
            ("rosenbrock", 10, 1),
            ("different_powers", 20, 1e-6),
            ("bent_cigar", 30, 1e-26),
            ("discus", 40, 1e-6),
            ("sphere", 50, 0.1),
        ),
        _composition(22, *[("schwefel", 20, 1)] * 3, rotated=False),
        _composition(23, *[("schwefel", 20, 1)] * 3),
        _composition(24, ("schwefel", 20, 0.25), ("rastrigin", 20, 1), ("weierstrass", 20, 2.5)),
        _composition(25, ("schwefel", 10, 0.25), ("rastrigin", 30, 1), ("weierstrass", 50, 2.5)),
        _composition(
            26,
            ("schwefel", 10, 0.25),
            ("rastrigin", 10, 1),
            ("elliptic", 10, 1e-7),
            ("weierstrass", 10, 2.5),
            ("griewank", 10, 10),
        ),
        _composition(
            27,
            ("griewank", 10, 100),
            ("rastrigin", 10, 10),
            ("schwefel", 10, 2.5),
            ("weierstrass", 20, 25),
            ("sphere", 20, 0.1),
        ),
        _composition(
            28,
            ("griewank_rosenbrock", 10, 2.5),
            ("schaffer_f7", 20, 2.5e-3),
            ("schwefel", 30, 2.5),
            ("schaffer_f6", 40, 5e-4),
            ("sphere", 50, 0.1),
        ),
    ]
)
