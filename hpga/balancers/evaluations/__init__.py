"""Balanced master-worker evaluation, after Aizpurua and others."""
