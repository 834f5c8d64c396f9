-- How often each player took each option when it was on offer.
-- An option that a player was never offered has no row: never offered is not zero.
-- offered: Decisions in which it was on offer.
-- taken: Those in which it was chosen.
-- rate: taken / offered.
-- lo: Lower end of Wilson's 90% interval.
-- hi: Upper end of that interval.

WITH counted AS (
    SELECT
        game, game_version, player_id, kind, option,
        sum(offered)::BIGINT AS offered,
        sum(taken)::BIGINT AS taken
    FROM choice_counts
    JOIN sessions USING (session_id)
    GROUP BY game, game_version, player_id, kind, option
)

SELECT
    game, player_id, kind, option, offered, taken,
    taken / offered AS rate,
    wilson(rate, offered, z90(), -1) AS lo,
    wilson(rate, offered, z90(), 1) AS hi,
    game_version
FROM counted
