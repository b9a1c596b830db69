"""Showing things to people: tables, plots, progress, and text that must stay text."""
