"""The `posterior` reader: simulation-based inference (Cranmer, Brehmer and Louppe, 2020), in one of two forms.

`reader` picks the form that suits a game, and `storage` keeps its fitted model in the workspace.

The *amortized posterior* maps a session's measures straight to a distribution for each trait:

    network_inputs      the features that it takes
    estimators          the scaler, perceptron and mixture density that it is made of
    moment_networks     predicts each trait's mean and variance, and flags out-of-distribution sessions
    calibration         sets the width of intervals on sessions whose traits are known
    amortized           corrects those moments for each family of bot
    beliefs             the Beta distributions that result, and how those of several sessions combine
    from_measures       trains it on simulated sessions, and reads with it
    planning            which level to play next, and how much play a precision needs
    profile             one player's profile

The *neural likelihood* learns the probability of each choice, and `readers.population` then samples the posterior:

    likelihood_network  the network for one kind of decision
    training_examples   turns simulated sessions into its examples
    neural_likelihood   trains a network for each kind, and checks the intervals that result
"""
