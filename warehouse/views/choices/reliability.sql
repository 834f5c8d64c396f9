-- Whether taking an option is a trait: the rows of `personal_variation` for random intercepts, with what more data would give.
-- offers: The harmonic mean of their offers.
-- r: The correlation to expect between two halves of a player's sessions.
-- reliability: The share of the scatter in whole records that is the players' own.
-- reliability_lo: Lower end of its 95% interval.
-- reliability_hi: Upper end of that interval.
-- offers_needed: The offers a player needs for a reliability of 0.8, in sessions as long as theirs. NULL if it is 0.
-- sessions: The harmonic mean of their sessions.
-- player_share: The share of the variation in one session's value that is the player.
-- session_share: The share that is the session.
-- chance_share: The rest.
-- verdict: `reliable`, `differs`, `trait or mood` or `not shown`, as in `personal_variation`.

SELECT
    run_id, kind, option, basis, players, offers,
    reliability / (2 - reliability) AS r,
    reliability, reliability_lo, reliability_hi,
    ceil(4 * offers * (1 - reliability) / nullif(reliability, 0)) AS offers_needed,
    sessions, player_share, session_share, chance_share, verdict, game
FROM personal_variation
WHERE response IS NULL
