"""Analyses of models that have been given the same tasks. docs/methods.md gives their equations.

scores       loads each model's mean score on each level
pairing      stores the sides of a paired comparison
person_fit   says what a subject is expected to score, and how much each level tells of its holding back
sandbagging  stores that for each audited subject
"""
