"""The `skill` reader: a dynamic item response model of who wins which level. docs/methods.md gives its equations.

attempts     loads the attempts of a game as arrays
experience   counts what each player had done before each attempt
model        the fitted parameters, and the state-space form that they give some attempts
binomial     what wins and losses say about a Gaussian signal
smoothing    one pass of expectation propagation over the attempts
evidence     what such a pass says about the levels and the population
levels       the hierarchical model of the levels
newton       the step on all that players share
fitting      iterates until those settle
averaging    decides which fixed effects are there
tracking     follows players under a fitted model, and forecasts their next attempt
baselines    Elo and win rates, for comparison
stored       fits once, and keeps the fit in the workspace
reading      keeps each player's skill up to date
comparison   estimates the change in skill between the sides of `compare`
"""

NAME = "skill"  # of the reader, and of the one trait that it gives
