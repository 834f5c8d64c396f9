"""Benchmarks of the shooter's own code."""
