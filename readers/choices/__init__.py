"""Tendencies from choices alone, with no ground truth: a mixed conditional logit."""
