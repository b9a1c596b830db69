"""What a simulation leaves behind: ledgers, events and results."""
