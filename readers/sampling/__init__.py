"""Sampling one player's posterior from any model that gives the probability of their choices."""
