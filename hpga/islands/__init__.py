"""Who sends migrants to whom, how they travel between ranks, and when they arrive."""
