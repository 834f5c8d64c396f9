"""Simulating a study before it is run.

subjects        draws players from a population, and has them play
sample_size     how much a record of each length says of each trait
model_recovery  how often each model wins a study that one of them played
"""
