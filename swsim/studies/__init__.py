"""Sweep, sensitivity and compare, for anything that offers itself as a Workload."""
