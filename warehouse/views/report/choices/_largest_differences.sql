-- For each option in which someone may stand out, the row of `standouts` for the player who does so most
-- clearly. Of a yes and a no, only one is kept.
-- offered: As in `standouts`.
-- taken: As in `standouts`.
-- sessions: As in `standouts`.
-- rate: As in `standouts`.
-- others_rate: As in `standouts`.
-- least_gap: As in `standouts`.
-- holds_up: As in `standouts`.

WITH clearest AS (
    FROM standouts
    WHERE p < 0.01 OR holds_up
    QUALIFY row_number() OVER (PARTITION BY game, kind, option ORDER BY holds_up DESC, least_gap DESC, player_id) = 1
),

kinds AS (SELECT game, kind, count(*) AS options FROM option_rates WHERE game_version = 'imported' GROUP BY game, kind)

SELECT game, player_id, kind, option, offered, taken, sessions, rate, others_rate, least_gap, holds_up
FROM clearest
JOIN kinds USING (game, kind)
QUALIFY options <> 2
    OR row_number() OVER (PARTITION BY game, kind ORDER BY holds_up DESC, option = 'declined', rate DESC) = 1
