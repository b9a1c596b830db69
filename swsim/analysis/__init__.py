"""What is made from a run's events: the critical path, and the trace file for Perfetto."""
