"""The functions to minimise."""

from hpga.problems.cec.family import cec2013
from hpga.problems.seismic.zoeppritz import zoeppritz_rpp

__all__ = ["cec2013", "zoeppritz_rpp"]
