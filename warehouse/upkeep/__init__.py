"""Compacting, forgetting, exporting and checking a workspace."""
