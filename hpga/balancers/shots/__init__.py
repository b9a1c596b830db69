"""Seismic shots on uneven servers that may fail, after Zhang and others (2014)."""
