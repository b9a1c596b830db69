"""The public functions that run a study and save it."""
