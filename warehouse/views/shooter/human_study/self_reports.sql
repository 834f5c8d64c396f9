-- What each participant said of each trait, beside the reading from their baseline level: one row per participant
-- and trait.
-- self_report: The mean of the trait's forward and reverse-scored items, rescaled from 1-7 to 0-1.

SELECT
    protocol, player_id, trait,
    ((forward.value + 8 - reversed.value) / 2 - 1) / 6 AS self_report,
    estimate, lo, hi
FROM (FROM study_sessions WHERE stage = 'baseline')
JOIN live_profiles USING (player_id, session_id)
JOIN (SELECT player_id, item AS trait, value FROM answers) AS forward USING (player_id, trait)
JOIN (SELECT player_id, item[:-10] AS trait, value FROM answers WHERE item LIKE '%_reversed') AS reversed
    USING (player_id, trait)
