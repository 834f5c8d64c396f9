-- Each player's random slopes in the choice model, shrunk toward the population: one row per run, player and slope.
-- There is a slope on each attribute, on each state column and on the previous choice. A slope on state belongs to
-- one option, relative to the others.
-- source: What the slope is on: `attribute`, `state` or `previous choice`.
-- offered: The number of the player's decisions to which the slope applied.
-- estimate: The change in log odds for each unit of the column, or for its category relative to the others. Extreme
--   values do not affect it: see `choice_notes`.
-- typical: The population's mean slope.
-- reliability: The reliability of the differences between players, as in `personal_variation`.
-- verdict: `reliable`, `differs`, `trait or mood` or `not shown`, as in `personal_variation`.

SELECT
    f.run_id, run_starts.game, player_id, f.source, f.response, f.kind, f.option, offered,
    estimate, lo, hi, typical, reliability,
    coalesce(verdict, 'not shown') AS verdict
FROM response_fits AS f
JOIN run_finishes USING (run_id)
JOIN run_starts USING (run_id)
LEFT JOIN personal_variation AS v
    ON (v.run_id, v.source, v.response, v.kind, v.option) IS NOT DISTINCT FROM (f.run_id, f.source, f.response, f.kind, f.option)
