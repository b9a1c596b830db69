"""The course: its programs, its questions and its marking."""
