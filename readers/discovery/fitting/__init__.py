"""Fitting and scoring a candidate in a fraction of a second, since a search tries hundreds.

`readers.population` is exact, and takes many seconds a model. This is an approximation with independent traits.

    panel           many people's decisions, as arrays
    probabilities   runs a candidate's code on a panel, for all people and parameter values at once
    quadratics      the hierarchical model, given a quadratic approximation to each log-likelihood
    variational     alternates those approximations with the population
    validation      each person's marginal likelihood under a population that was fitted to others
"""
