"""A mixed conditional logit (McFadden, 1974; McFadden and Train, 2000), fitted to a log with no ground truth.

An option is chosen with a probability that is the softmax of its utility among the options on offer, where

    utility = fixed effects + the player's random intercepts and slopes + the session's departures from those

docs/methods.md has the equations. In the order in which they are used, the modules are:

    offers            a log's decisions, as arrays with a row for each option on offer
    covariates        the log's columns, standardised and with their extreme values set apart
    design            the fixed effects, and their design matrix
    fixed_weights     estimates the fixed effects' weights and their prior variances
    random_effects    which random intercepts and slopes the model has
    effect_blocks     how those enter the utilities, and the likelihood's score and information for them
    hierarchy         the normal posterior of the player and session effects
    variance_updates  the empirical Bayes estimates of the variances between players and between sessions
    variational       the iteration that alternates the likelihood's approximation and that posterior
    model             fits all of the above, and reads further players under the fit
    contrasts         the quantities that are reported, as linear combinations of the random effects
    rates             turns a contrast in log odds into a rate of choosing
    result_tables     each player's estimates, as the columns of the stored tables
    notes             what the model left out, in words
    forecasts         predictions of held-out decisions, beside those of simpler models
    tendencies        the run that fits a game's log and stores the results

These serve the command `compare`:

    sides             divides a log's rows into sides
    context           loads each measure's rows, with the context that they were in
    adjusting         estimates each change with that context held fixed
    comparison        the run that stores all of that
"""
