"""Each algorithm as a list of steps that both engines follow."""
