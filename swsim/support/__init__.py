"""Plumbing that both packages share. Not public."""
