"""Detectors for a subject that acts differently when it knows it is measured."""
