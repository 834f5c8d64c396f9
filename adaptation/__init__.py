"""Profile in, level out."""
