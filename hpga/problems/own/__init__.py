"""The user's own function to minimise."""
