-- What `import --people` stored, as it stands now: one row per game, person and column.
-- text: The cell as it was written. It is NULL if it was blank.
-- number: The cell as a number, if its column holds numbers.

SELECT game, player_id, variable, text, number
FROM imported_variables
QUALIFY revision = max(revision) OVER (PARTITION BY game, player_id, variable)
