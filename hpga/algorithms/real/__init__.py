"""A cellular algorithm on real numbers, whose operators are plain functions. DE is one."""
