-- Each player's skill over time: one row per game, player and row of their attempts. Each estimate uses that row and
-- those before it, so the last is the player's row in `current_profiles`.
-- seq: The row's place among all of the player's rows, from 0.
-- skill: The posterior mean, in logits. A typical newcomer has 0.
-- lo: The lower end of the 90% credible interval.
-- hi: The upper end of the 90% credible interval.

WITH latest AS (
    SELECT game, player_id, arg_max(run_id, (finished_at, run_id)) AS run_id
    FROM skill_tracks
    JOIN run_finishes USING (run_id)
    GROUP BY game, player_id
),

steps AS (
    SELECT
        run_id, game, player_id,
        generate_subscripts(t.skill, 1) - 1 AS seq,
        unnest(t.skill)::DOUBLE AS skill,
        unnest(t.sd) AS sd
    FROM skill_tracks AS t
    JOIN latest USING (run_id, game, player_id)
)

SELECT run_id, game, player_id, seq, skill, skill - z90() * sd AS lo, skill + z90() * sd AS hi
FROM steps
