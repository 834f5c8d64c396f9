-- One row per person who is in a game's table of people, in its logs, or in both.
-- is_in_table: Whether `import --people` stored a row for them.
-- is_in_logs: Whether they have imported decisions, attempts or outcomes of sessions.
-- numbers: Their value in each column of numbers, as in `numbers['age']`.
-- texts: Their cell in each column, as it was written.

WITH tabled AS (
    SELECT
        game, player_id,
        map_from_entries(list((variable, number) ORDER BY variable) FILTER (number IS NOT NULL)) AS numbers,
        map_from_entries(list((variable, text) ORDER BY variable)) AS texts
    FROM person_variables
    GROUP BY game, player_id
)

SELECT game, player_id, texts IS NOT NULL AS is_in_table, is_logged IS NOT NULL AS is_in_logs, numbers, texts
FROM tabled
FULL JOIN (SELECT *, true AS is_logged FROM _logged_players) USING (game, player_id)
