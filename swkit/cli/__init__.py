"""What every command shares: its options, its output and its exit status."""
