"""The computer that runs the simulator: its memory and cores, MPI ranks, and signals."""
