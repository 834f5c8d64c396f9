-- For each relation, the yes-or-no column of the people that accounts for most of it, if one accounts for over
-- half. Such a column is often a failed attention check. This is a rough screen, on the profiles' estimates.
-- confounder: That column.
-- plain: The plain correlation, among the people who have that column.
-- partial: The same with the column held fixed.

WITH flags AS (
    SELECT game, player_id, variable AS confounder, number AS flag
    FROM person_variables
    WHERE number IS NOT NULL
    QUALIFY bool_and(number IN (0, 1)) OVER (PARTITION BY game, variable)
),

screened AS (
    SELECT
        run_id, trait, variable, category, confounder,
        corr(estimate, value) AS plain,
        partial_corr(corr(estimate, flag), corr(estimate, value), corr(flag, value)) AS partial
    FROM (SELECT DISTINCT run_id, player_id, variable, category, value FROM related_values)
    JOIN related_estimates USING (run_id, player_id)
    JOIN run_starts USING (run_id)
    JOIN flags USING (game, player_id)
    WHERE confounder <> variable
        AND NOT list_contains(from_json(json_extract(settings, '$.adjust'), '["VARCHAR"]'), confounder)
    GROUP BY run_id, trait, variable, category, confounder
)

FROM screened
WHERE partial / plain < 0.5
QUALIFY row_number() OVER (PARTITION BY run_id, trait, variable, category ORDER BY partial / plain, confounder) = 1
