"""The hpga command."""
