-- Each reader's latest draws of each person's traits, without those whom `--where` has since left out.
-- draws: As in `player_draws`.

SELECT game, game_version, player_id, reader_id, trait, draws
FROM player_draws
JOIN current_runs USING (run_id, game)
ANTI JOIN (FROM _excluded_players WHERE NOT is_of_skill) USING (game, player_id)
QUALIFY row_number() OVER (PARTITION BY game, player_id, reader_id, trait ORDER BY finished_at DESC, run_id) = 1
