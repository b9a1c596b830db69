"""Micro-benchmarks, as ordinary programs, and their comparison with the real chip."""
