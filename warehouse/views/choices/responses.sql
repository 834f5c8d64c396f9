-- Each player's random slope on each attribute and state column, and on their previous choice, shrunk toward
-- the population. A slope on state is for one option, against its rivals.
-- source: `attribute`, `state` or `previous choice`.
-- offered: The player's decisions to which it applied.
-- estimate: The change in log odds for each unit of the column, or for its category against the others. Extreme values have no part in it: see `choice_notes`.
-- typical: The same for the population.
-- reliability: Of the differences between players. See `personal_variation`.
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
