"""Two ways to follow an algorithm's steps, with one answer."""
