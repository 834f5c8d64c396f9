-- The step behind `comparisons` and `player_changes`: one row per run, measure, side and player.
-- side: The group, regime or period.
-- baseline: The side that the others are set beside.
-- sessions: The player's sessions on this side.
-- offered: Their offers of the option there, or for a trait their decisions.
-- value: Their rate, or the mean of their sessions' readings.
-- evidence: The independent offers that theirs are worth, given their session effects. For a trait, 1 / the value's variance.
-- knows_moods: Whether enough players have two sessions on one side to show session effects. If not, `evidence` is offers or sessions.

SELECT * EXCLUDE (scale, is_sized, is_tested) FROM _compared_values WHERE scale = 'as read'
