"""Seismic AVA inversion: the wave speeds below an interface, from its reflections by angle."""
