"""Encoding, random streams and operators: compiled, with no notion of time."""
