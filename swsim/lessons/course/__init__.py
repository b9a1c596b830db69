"""One module a lesson: what it says, and how its exercise is marked."""
