"""The course on register communication: its programs, its questions and its marking."""
