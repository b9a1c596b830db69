"""No column of observations or of times is dropped unseen."""

import pytest

from hpga.balancers.evaluations.time_laws import law_from
from hpga.problems.seismic.family import read_observations
from swsim import InputError


def observed(folder, heading):
    (folder / "ava.csv").write_bytes(f"angle,rpp,{heading}\n0,0.1,0\n55,-0.3,-0.6\n".encode())
    return read_observations(folder / "ava.csv")


@pytest.mark.parametrize(
    "heading",
    [
        *("imaginary", "imag", "amplitude_imag", "rpp_imag", "imaginary part", "Imag. part", "Im"),
        *("Im(Rpp)", "Amplitude (imaginary)", "imaginary part of amplitude", "虚部"),
    ],
)
def test_a_heading_that_means_the_imaginary_part(tmp_path, heading):
    assert observed(tmp_path, heading).imaginary.tolist() == [0, -0.6]


@pytest.mark.parametrize("heading", ["imaginery", "Imaginaire", "imagnary"])
def test_a_misspelt_one_is_refused(tmp_path, heading):
    with pytest.raises(InputError, match=f"line 1: is '{heading}' the column imaginary"):
        observed(tmp_path, heading)


@pytest.mark.parametrize("heading", ["image", "phase", "amplitude_err", "rpp_mag"])
def test_any_other_is_named(tmp_path, heading):
    with pytest.warns(UserWarning, match=f"ignoring 1 column: '{heading}'. If one is .* imaginary"):
        assert observed(tmp_path, heading).imaginary is None


def test_a_table_of_times_names_what_it_ignores(tmp_path):
    (tmp_path / "times.csv").write_text("size,cores,seconds,minutes\n8,1,30,2\n")
    with pytest.warns(UserWarning, match="ignoring 1 column: 'minutes'"):
        assert law_from(tmp_path / "times.csv")(8, 1) == 30
