"""The public functions, and the checks that come before any work."""
