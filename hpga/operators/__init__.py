"""Operators on real numbers: the user's own, and ours, which are written as theirs are."""
