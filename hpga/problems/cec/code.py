"""The constants and the tables with which hpga/routines/cec.c computes a function."""

import math
import struct
from functools import partial
from typing import Final

import numpy as np

from hpga.problems.cec.data import load_matrices, load_shifts, stretch_factors
from hpga.problems.cec.suite import BOUND, CecFunction
from hpga.problems.huge_angles import pieces_for
from hpga.problems.objective import ConstantTable, EvaluationCode, Floats

_A, _B = 0, 1
# In the order of that file: each kernel's products with a matrix, and the arrays that it reads.
_KERNELS: Final[dict[str, tuple[tuple[int, ...], tuple[str, ...]]]] = {
    "sphere": ((), ()),
    "elliptic": ((_A,), ("weights",)),
    "bent_cigar": ((_A, _B), ("indices",)),
    "discus": ((_A,), ()),
    "different_powers": ((_A,), ("indices",)),
    "rosenbrock": ((_A,), ()),
    "schaffer_f7": ((_A, _B), ("indices", "stretch_10")),
    "ackley": ((_A, _B), ("indices", "stretch_10")),
    "weierstrass": ((_A, _B), ("indices", "stretch_10")),
    "griewank": ((_A,), ("stretch_100", "inverse_roots")),
    "rastrigin": ((_A, _B, _A), ("indices", "stretch_10")),
    "step_rastrigin": ((_A, _B, _A), ("indices", "stretch_10")),
    "schwefel": ((_A,), ("stretch_10",)),
    "katsuura": ((_A, _B), ("indices", "stretch_100")),
    "lunacek": ((_A, _B), ("stretch_100",)),
    "griewank_rosenbrock": ((), ()),
    "schaffer_f6": ((_A, _B), ("indices",)),
}
_LIGHT: Final = {"sphere": (1, 0), "different_powers": (2, 5), "rosenbrock": (2, 5)}
"""The work vectors and the stack of the kernels that need no maths routine."""
_CONSTANTS: Final = struct.Struct("<7h2x4d")
_COMPONENT: Final = struct.Struct("<4h2d")
_ALIGNMENT: Final = 4
"""Of each array, in doubles."""


def matrix_products(function: CecFunction) -> tuple[int, ...]:
    """For each matrix-vector product in turn, the number of its matrix."""
    components = enumerate(function.components if function.rotated else ())
    return tuple(c + which for c, each in components for which in _KERNELS[each.kernel][0])


def evaluation_code(function: CecFunction, lower: Floats, upper: Floats) -> EvaluationCode:
    """For points within these bounds."""
    dim, products = len(lower), matrix_products(function)
    matrices = (
        ConstantTable("matrices", dim, 8 * dim, partial(_columns, dim, number))
        for number in range(max(products, default=-1) + 1)
    )
    first, *others = (component.kernel for component in function.components)
    work_vectors, stack_vectors = _LIGHT.get("" if others else first, (3, 21))
    return EvaluationCode(
        "cec.c",
        _constants(function, lower, upper),
        stack_vectors=stack_vectors,
        work_lengths=(dim,) * work_vectors,
        tables=tuple(matrices),
        reads=products,
    )


def _columns(dim: int, number: int) -> Floats:
    return np.transpose(load_matrices(dim)[number])


def _constants(function: CecFunction, lower: Floats, upper: Floats) -> bytes:
    dim, components = len(lower), function.components
    reach = 2 * math.hypot(*np.maximum(abs(lower), abs(upper)) + BOUND)
    pieces = [pieces_for(_largest_angle_bits(each.kernel, reach)) for each in components]
    blob, arrays = bytearray(_CONSTANTS.size + len(components) * _COMPONENT.size), _arrays(dim)

    def add(array: Floats) -> int:
        blob.extend(bytes(-len(blob) % (8 * _ALIGNMENT)))
        blob.extend(array.tobytes())
        return len(blob) // 8 - len(array)

    wanted = {name for each in components for name in _KERNELS[each.kernel][1]}
    offsets = [add(array) if name in wanted else 0 for name, array in arrays.items()]
    for c, component in enumerate(components):
        kernel, width = list(_KERNELS).index(component.kernel), 2.0 * dim * component.sigma**2
        # Table 0 is the grid's.
        places = add(load_shifts(dim)[c]), len(pieces[c]), 1 + c if function.rotated else 0
        at = _CONSTANTS.size + c * _COMPONENT.size
        _COMPONENT.pack_into(blob, at, kernel, *places, width, component.scale)
    steepness = 1.0 - 1.0 / (2.0 * math.sqrt(dim + 20.0) - 8.2)
    scalars = function.optimum, 10.0 / dim**1.2, steepness, 2.5 + math.sqrt(5.25 / steepness)
    _CONSTANTS.pack_into(blob, 0, len(components), *offsets, add(max(pieces, key=len)), *scalars)
    return bytes(blob)


def _arrays(dim: int) -> dict[str, Floats]:
    squares, indices = stretch_factors(100, dim) ** 2, np.arange(dim, dtype=np.float64)
    return {
        "indices": indices,
        "stretch_10": stretch_factors(10, dim),
        "stretch_100": stretch_factors(100, dim),
        "weights": squares * (squares * squares),
        "inverse_roots": 1.0 / np.sqrt(indices + 1.0),
    }


def _largest_angle_bits(kernel: str, reach: float) -> float:
    """The logarithm of a bound on what a kernel takes the sine of, within `reach` of its centre."""
    bits = math.log2(reach)
    bounds = {
        "ackley": 8 + bits * (1 + 0.5 * math.sqrt(reach)),
        "griewank": 6 + bits,
        "schwefel": (6 + bits) / 2,
        "griewank_rosenbrock": 9 + 4 * math.log2(0.05 * reach + 1),
    }
    return bounds.get(kernel, 0)
