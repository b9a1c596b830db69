"""The compiled misfit of many candidate layers."""

from hpga.evolution.compiler import compiled, inlined
from hpga.problems.objective import Floats
from hpga.problems.seismic.zoeppritz import reflection

_reflection = inlined(reflection)


@compiled
def misfits_into(
    vp1: float,
    vs1: float,
    density_ratio: float,
    table: Floats,
    fits_imaginary: bool,
    speeds: Floats,
    values: Floats,
) -> None:
    """Fill `values` with the sum of squared errors in Rpp, for each (vp2, vs2) row of `speeds`.

    `table` has a row for each angle: sin², cos, and the observed real and imaginary parts. The
    imaginary part counts only if `fits_imaginary`.
    """
    # The inner loop vectorises because it is over points, reads contiguous ratios and has no `if`.
    imaginary_weight = 1.0 if fits_imaginary else 0.0
    r1, r2, r3 = speeds[:, 0] / vp1, vs1 / vp1, speeds[:, 1] / vp1
    for point in range(len(values)):
        values[point] = 0.0
    for angle in range(len(table)):
        sin2, cos = table[angle, 0], table[angle, 1]
        real, imaginary = table[angle, 2], table[angle, 3]
        for point in range(len(values)):
            rpp = _reflection(r1[point], r2, r3[point], density_ratio, sin2, cos)
            real_error, imaginary_error = rpp.real - real, rpp.imag - imaginary
            values[point] += real_error**2 + imaginary_weight * imaginary_error**2
