-- Whether the tendency to take an option is a stable trait: one row per run, option and basis. These are the rows
-- of `personal_variation` for random intercepts, with a projection of the data that a reliable measure needs.
-- offers: The harmonic mean of the players' numbers of offers.
-- r: The split-half correlation: the one to expect between two halves of a player's sessions.
-- reliability: The share of the variance between players' whole records that reflects true differences between
--   them.
-- reliability_lo: The lower end of the 95% interval for `reliability`.
-- reliability_hi: The upper end of the 95% interval for `reliability`.
-- offers_needed: The number of offers that a player needs for a reliability of 0.8, in sessions of the present
--   length, by the Spearman-Brown formula. It is NULL if the reliability is 0.
-- sessions: The harmonic mean of the players' numbers of sessions.
-- player_share: The share of the variance of a single session's value that is due to the player.
-- session_share: The share of that variance that is due to the session effect.
-- chance_share: The share of that variance that is sampling error.
-- verdict: `reliable`, `differs`, `trait or mood` or `not shown`, as in `personal_variation`.

SELECT
    run_id, kind, option, basis, players, offers,
    reliability / (2 - reliability) AS r,
    reliability, reliability_lo, reliability_hi,
    ceil(4 * offers * (1 - reliability) / nullif(reliability, 0)) AS offers_needed,
    sessions, player_share, session_share, chance_share, verdict, game
FROM personal_variation
WHERE response IS NULL
