"""A user's own simulator: one Python file with `TRAITS`, and `play`, a `Player` or both."""
