"""The exact reflection coefficient of a P wave at the welded interface of two solids."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hpga.problems.objective import Floats
from swsim import InputError


def zoeppritz_rpp(
    vp1: ArrayLike,
    vs1: ArrayLike,
    rho1: ArrayLike,
    vp2: ArrayLike,
    vs2: ArrayLike,
    rho2: ArrayLike,
    angle_deg: ArrayLike,
) -> NDArray[np.complex128]:
    """The exact reflection coefficient Rpp of a P wave that comes down through layer 1 to layer 2.

    Each argument is a number or an array, and they broadcast. Only ratios of speeds and of
    densities matter, so any units do.

    Args:
        vp1: The speed of P waves in the upper layer.
        vs1: The speed of S waves there.
        rho1: The density there.
        vp2: The speed of P waves in the lower layer.
        vs2: The speed of S waves there.
        rho2: The density there.
        angle_deg: The angle of incidence, from 0 to 90 degrees from the vertical.

    Returns:
        The reflected amplitude over the incident one, in the broadcast shape. It is complex, for
            time dependence exp(-iωt), and its imaginary part is 0 up to the critical angle.

    Raises:
        InputError: If an argument is not real, a speed or density is not finite and above 0, an
            angle is out of range, or the shapes do not broadcast.
    """
    layers = {"vp1": vp1, "vs1": vs1, "rho1": rho1, "vp2": vp2, "vs2": vs2, "rho2": rho2}
    arrays = {name: _positive(name, value) for name, value in layers.items()}
    angles = _reals("angle_deg", angle_deg)
    _require("angle_deg", angles, (angles >= 0) & (angles <= 90), "from 0 to 90")
    shapes = [array.shape for array in (*arrays.values(), angles)]
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        raise InputError(f"the shapes {shapes} do not broadcast together") from None
    r1, r2, r3 = (arrays[name] / arrays["vp1"] for name in ("vp2", "vs1", "vs2"))
    radians = np.radians(angles)
    rpp: NDArray[np.complex128] = reflection(
        r1, r2, r3, arrays["rho2"] / arrays["rho1"], np.sin(radians) ** 2, np.cos(radians)
    )
    return rpp


def reflection(r1: Any, r2: Any, r3: Any, r4: Any, sin2: Any, c0: Any) -> Any:
    """Equations 8 to 14 of the HPGA paper, on arrays or, once compiled, on numbers.

    r1, r2 and r3 are vp2, vs1 and vs2 over vp1. r4 is rho2 / rho1, which the paper misprints.
    sin2 is the squared sine of the angle, and c0 its cosine. The paper's fraction is 0/0 at
    0 degrees and has poles at the critical angles, so both halves are multiplied by
    c0 c1 c2 c3 / sin2, where ck is the cosine of the angle of the wave with speed ratio rk.
    """

    def cosine(ratio: Any) -> Any:
        # Not 1 - (ratio sin)², which loses every digit towards 90 degrees if the ratio is 1.
        square = c0 * c0 + (1 - ratio * ratio) * sin2
        root = np.sqrt(np.abs(square))
        # The root is real or imaginary, by the square's sign. An `if` would not work on arrays.
        real = (root + np.copysign(root, square)) / 2
        return real + 1j * (root - real)

    c1, c2, c3 = cosine(r1), cosine(r2), cosine(r3)
    q = 2 * (r4 * r3 * r3 - r2 * r2)
    big_q = q * sin2
    a, b, c = r4 - big_q, 1 + big_q, r4 - big_q - 1
    u = c0 * (q * big_q * c1 * c2 * c3 + r4 * r1 * r2 * c3 + a * a * r1 * r3 * c2)
    v = r4 * r3 * c1 * c2 + b * b * r2 * c1 * c3 + c * c * r1 * r2 * r3 * sin2
    denominator = u + v
    # Numba's complex division can raise, which stops a loop from vectorising.
    norm = denominator.real * denominator.real + denominator.imag * denominator.imag
    return (u - v) * np.conj(denominator) * (1 / norm)


def _positive(name: str, value: ArrayLike) -> Floats:
    array = _reals(name, value)
    _require(name, array, np.isfinite(array) & (array > 0), "finite and above 0, as in a solid")
    return array


def _reals(name: str, value: ArrayLike) -> Floats:
    try:
        return np.asarray(value).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"{name} should be a real number or an array of them") from None


def _require(name: str, array: Floats, is_legal: NDArray[np.bool_], rule: str) -> None:
    if not is_legal.all():
        raise InputError(f"{name} = {array[~is_legal].flat[0]:g}: should be {rule}")
