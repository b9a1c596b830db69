"""Arithmetic on several points at once, for use inside compiled functions.

Each point has a lane of a vector to itself, and no result depends on a neighbouring lane. So a
point's value is the same, bit for bit, in any batch.
"""
