"""Textbook test functions, neither shifted nor rotated."""
