"""What a traced run makes of its events: the critical path, and a file for Perfetto."""
