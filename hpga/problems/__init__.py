"""The functions to minimise."""
