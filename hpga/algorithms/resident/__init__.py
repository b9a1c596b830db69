"""What the algorithms share whose individuals live in the LDMs, one on each CPE."""
