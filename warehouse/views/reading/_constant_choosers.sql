-- The people in the logs who took one option in all of 20 or more decisions, although most people there vary.
-- A model can only explain that by extreme traits, but the usual cause is that the person did not attend.

WITH by_option AS (
    SELECT game, player_id, option, sum(offered) AS offered, sum(taken) AS taken
    FROM choice_counts
    JOIN sessions USING (session_id)
    WHERE source = 'imported'
    GROUP BY game, player_id, option
),

by_player AS (
    SELECT game, player_id, count_if(taken > 0) = 1 AND sum(offered) - sum(taken) >= 20 AND sum(taken) >= 20 AS is_constant
    FROM by_option
    GROUP BY game, player_id
)

SELECT game, player_id
FROM by_player
QUALIFY is_constant AND avg(is_constant::INT) OVER (PARTITION BY game) < 0.5
