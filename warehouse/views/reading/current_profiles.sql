-- The one profile of each player that playtell stands behind: one row per game, player and trait.
-- It is by the best reader that has read them: `likelihood`, then `posterior`, then any other, and among a
-- plug-in's models the one with the most evidence. `profiles` has what every reader found.
-- sessions: The sessions that gave an estimate.
-- estimate: The posterior mean, in the trait's own units. NULL if the trait was never observed.
-- lo: Lower end of the 90% credible interval, if the reader gives one.
-- hi: Upper end.
-- caution: Why not to rely on this row, in words. NULL if no reason is known.

SELECT game, player_id, reader_id, policy, trait, sessions, estimate, lo, hi, caution
FROM _ranked_profiles
QUALIFY reader_rank = min(reader_rank) OVER (PARTITION BY game, player_id)
