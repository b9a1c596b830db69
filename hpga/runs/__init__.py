"""A whole run: the generation loop and its result."""
