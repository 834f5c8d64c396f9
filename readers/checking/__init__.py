"""Comparing and checking a plug-in's models on the people in a log. docs/methods.md has the equations.

statistics      test statistics, such as how often a choice is repeated after a loss, and what a model expects
players         one player's evidence, held-out log loss, misfit test and replicates
columns         whether the logs have the columns that a `Player` asks for
models          all of that for every player and model, stored for the views
"""
