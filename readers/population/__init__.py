"""The hierarchical model of the people in a log: a population mean, player effects and session effects.

docs/methods.md has the equations. In the order in which they are used, the modules are:

    model           the population's parameters and their hyperpriors
    sites           each session's likelihood, approximated by a mixture of normals
    conditionals    Gibbs updates of the players and sessions, given the population
    gibbs           the Markov chain over the population
    fitting         alternates sites and chain until the population settles
    evidence        the price of the population's parameters, for comparing models
    stored          keeps the fit in the workspace, and reuses it
    players         one player's posterior under the fit
    reading         the reader, which stores that posterior's summary for each player
    latents         a `Player`'s own values at each decision, such as its prediction error
    draws           gives the stored draws to ArviZ
    regression      relates the traits to variables of the players, for `relate`
    pseudo_values   undoes the shrinkage, so that `compare` can test groups of sessions
"""
