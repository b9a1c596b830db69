"""The functions to minimise."""

from hpga.problems.cec.objectives import cec2013

__all__ = ["cec2013"]
