"""Decisions in their context and history, described in the same terms for every game."""
