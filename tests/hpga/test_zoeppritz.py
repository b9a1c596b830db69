"""The reflection coefficient, against reference values and the boundary conditions themselves."""

from pathlib import Path

import numpy as np
import pytest

from hpga.problems import zoeppritz_rpp
from swsim import InputError

REFERENCE = Path(__file__).parent.parent / "data" / "zoeppritz_rpp.csv"
STRONG_CONTRAST = (2000, 1000, 2.0, 4000, 2500, 2.5)


def solved_rpp(vp1, vs1, rho1, vp2, vs2, rho2, angle_deg):
    """Continuity of displacement and traction, as four equations in the four scattered waves."""
    slowness = np.sin(np.radians(angle_deg)) / vp1

    def wave(vp, vs, rho, is_shear, direction):
        speed = vs if is_shear else vp
        vertical = direction * np.sqrt(complex(speed**-2 - slowness**2))
        ux, uz = speed * np.array([vertical, -slowness] if is_shear else [slowness, vertical])
        shear_modulus, lame = rho * vs**2, rho * (vp**2 - 2 * vs**2)
        shear = shear_modulus * (vertical * ux + slowness * uz)
        normal = lame * (slowness * ux + vertical * uz) + 2 * shear_modulus * vertical * uz
        return np.array([ux, uz, shear / (rho1 * vp1), normal / (rho1 * vp1)])

    upper, lower = (vp1, vs1, rho1), (vp2, vs2, rho2)
    reflected = [wave(*upper, is_shear, -1) for is_shear in (False, True)]
    transmitted = [-wave(*lower, is_shear, 1) for is_shear in (False, True)]
    return np.linalg.solve(np.transpose(reflected + transmitted), -wave(*upper, False, 1))[0]


def test_reference_values():
    *arguments, real, imaginary = np.loadtxt(REFERENCE, delimiter=",", skiprows=1, unpack=True)
    assert np.count_nonzero(imaginary) == 21
    np.testing.assert_allclose(zoeppritz_rpp(*arguments), real + 1j * imaginary, rtol=0, atol=1e-12)


def test_random_layers_meet_the_boundary_conditions():
    random = np.random.default_rng(1)
    vp = random.uniform(1500, 6000, (2, 300))
    vs, rho = vp * random.uniform(0.3, 0.7, vp.shape), random.uniform(1.8, 3, vp.shape)
    angles = random.uniform(0, 89, 300)
    cases = np.array([vp[0], vs[0], rho[0], vp[1], vs[1], rho[1], angles])
    is_past_both_critical_angles = vs[1] * np.sin(np.radians(angles)) > vp[0]
    assert is_past_both_critical_angles.sum() > 5
    expected = [solved_rpp(*case) for case in cases.T]
    np.testing.assert_allclose(zoeppritz_rpp(*cases), expected, rtol=0, atol=1e-10)


def test_the_angles_at_which_the_printed_formula_fails():
    normal, critical, grazing = zoeppritz_rpp(*STRONG_CONTRAST, [0, 30, 90])
    assert normal == pytest.approx((4000 * 2.5 - 2000 * 2) / (4000 * 2.5 + 2000 * 2), abs=1e-15)
    assert critical == pytest.approx(solved_rpp(*STRONG_CONTRAST, 30), abs=1e-6)
    assert grazing == pytest.approx(-1)


def test_equal_layers_reflect_nothing_at_any_angle():
    rpp = zoeppritz_rpp(3000, 1500, 2.3, 3000, 1500, 2.3, [0, 45, 89.999, 90])
    np.testing.assert_allclose(rpp, 0, atol=1e-14)


def test_arguments_broadcast():
    table = zoeppritz_rpp(2000, 1000, 2.0, [[2500], [4000]], 1500, 2.5, [0, 20, 70])
    assert table.shape == (2, 3)
    assert table[1, 2] == pytest.approx(solved_rpp(2000, 1000, 2.0, 4000, 1500, 2.5, 70))
    assert np.ndim(zoeppritz_rpp(*STRONG_CONTRAST, 10)) == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*STRONG_CONTRAST, [10, 91]), "angle_deg = 91: should be from 0 to 90"),
        ((*STRONG_CONTRAST, np.nan), "angle_deg = nan"),
        ((2000, 0, 2, 4000, 2500, 2.5, 10), "vs1 = 0: should be finite and above 0"),
        ((2000, 1000, 2, "fast", 2500, 2.5, 10), "vp2 should be a real number"),
        ((2000, 1000, 2, [1, 2], 2500, 2.5, [1, 2, 3]), "do not broadcast"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(InputError, match=cause):
        zoeppritz_rpp(*arguments)
