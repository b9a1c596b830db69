"""`swsim check`: what one run proves of every other timing, and a search for one that fails."""
