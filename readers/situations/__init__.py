"""Decisions in their context and history, described in the same terms for every game.

vocabulary   the kinds, options and columns that are used, and how each column becomes numbers
omissions    what a vocabulary had no room for, in words
history      one session's decisions as arrays, with what the player could know at each
summaries    the neural likelihood's inputs
behaviours   the statistics of posterior predictive checks
mismatches   where a game's logs and its simulator use different words or ranges
"""
