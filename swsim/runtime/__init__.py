"""What a program sees, and the loop that runs it."""
