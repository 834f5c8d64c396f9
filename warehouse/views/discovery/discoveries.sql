-- What each search for a model found: one row per finished run of `discover`.
-- outcome: `model` if a file was written, `no trait` if choices can be predicted but people were not found to
--   differ, or `chance` if no component clearly beats a uniform guess.
-- components: The number of components in the model.
-- traits: The number of its parameters in which people differ.
-- players: The number of people whom the search used.
-- final_players: The number of people who took no part in it. The log losses are theirs.
-- library_size: The number of components that suited the log.
-- changes_fitted: The number of changes that were fitted in full.
-- complete: Whether the search stopped adding components before its time ran out.
-- log_loss: The discovered model's, as in `discovery_log_loss`.
-- chance_log_loss: That of a uniform guess.
-- ceiling_log_loss: That of boosted trees, fitted to the same people as the model.
-- share_of_ceiling: The share of the way from chance to the trees that the model gets. It is above 1 if the model
--   beats the trees, and NULL if the trees do not beat chance.
-- gap: The model's log loss minus that of the trees.
-- gap_lo: The lower end of the paired 95% interval for `gap`. If it is above 0, the model misses something.
-- gap_hi: The upper end of that interval for `gap`.
-- tested_across_sessions: Whether enough people had several sessions to tell a trait from a session effect.
-- carries_over: Whether the model would clearly gain if its memories went on from one session to the next. It is
--   NULL if that cannot be told.
-- likelihood_difference: The most that the written file's log-likelihood differed from the search's, in nats a
--   decision.

WITH sizes AS (
    SELECT run_id, count(*) AS components FROM discovery_components GROUP BY run_id
),

varying AS (SELECT run_id, count(*) AS trait_count FROM discovery_parameters WHERE is_trait GROUP BY run_id),

fits AS (SELECT run_id, count(gain) AS changes_fitted FROM discovery_steps GROUP BY run_id),

losses AS (
    SELECT
        run_id, game,
        any_value(players) AS final_players,
        any_value(log_loss) FILTER (role = 'discovered') AS model_loss,
        any_value(log_loss) FILTER (role = 'chance') AS chance_log_loss,
        any_value(log_loss) FILTER (role = 'ceiling') AS ceiling_log_loss,
        any_value(-excess) FILTER (role = 'ceiling') AS gap,
        any_value(-excess_hi) FILTER (role = 'ceiling') AS gap_lo,
        any_value(-excess_lo) FILTER (role = 'ceiling') AS gap_hi
    FROM discovery_log_loss
    GROUP BY run_id, game
)

SELECT
    run_id, game,
    CASE WHEN trait_count > 0 THEN 'model' WHEN components > 0 THEN 'no trait' ELSE 'chance' END AS outcome,
    coalesce(components, 0) AS components,
    coalesce(trait_count, 0) AS traits,
    players, final_players, library_size,
    coalesce(changes_fitted, 0) AS changes_fitted,
    complete,
    model_loss AS log_loss,
    chance_log_loss, ceiling_log_loss,
    (chance_log_loss - model_loss) / positive(chance_log_loss - ceiling_log_loss) AS share_of_ceiling,
    gap, gap_lo, gap_hi, tested_across_sessions,
    carry_over_gain >= carry_over_needed AS carries_over,
    likelihood_difference
FROM discovery_searches
JOIN losses USING (run_id)
LEFT JOIN sizes USING (run_id)
LEFT JOIN varying USING (run_id)
LEFT JOIN fits USING (run_id)
