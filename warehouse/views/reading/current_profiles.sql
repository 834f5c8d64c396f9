-- The best available estimate of each player's traits: one row per game, player and trait. It comes from the best
-- reader that has read the player. That is `likelihood`, then `posterior`, then any other, and among a plug-in's
-- models it is the one with the most evidence. `profiles` has every reader's estimates. A game with attempts also has
-- the trait `skill`, in logits, from the reader of that name.
-- sessions: The number of sessions that gave an estimate.
-- estimate: The posterior mean, in the trait's own units. It is NULL if the trait was never observed.
-- lo: The lower end of the 90% credible interval, if the reader gives one.
-- hi: The upper end of the 90% credible interval, if the reader gives one.
-- caution: The reasons not to rely on this row, in words. It is NULL if none is known.

SELECT game, player_id, reader_id, policy, trait, sessions, estimate, lo, hi, caution
FROM _ranked_profiles
QUALIFY reader_rank = min(reader_rank) OVER (PARTITION BY game, player_id, reader_id = 'skill')
    AND reader_rank = min(reader_rank) OVER (PARTITION BY game, player_id, trait)
