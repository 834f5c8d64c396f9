-- The traits and constants of each discovered model, and what each is worth: one row per run and parameter.
-- position: The order in which to show the parameters.
-- parameter: Its name in the written file.
-- component: The component that it belongs to.
-- about: What a person who is high in it does.
-- is_trait: Whether people clearly differ in it. If not, it is a constant.
-- median: Its median in the population, or the constant's value.
-- population_lo: Its 5th percentile in the population.
-- population_hi: Its 95th percentile in the population.
-- component_gain: What its whole component is worth, as in `discovered_components.gain`.
-- gain: The cross-validated log-likelihood that is gained by letting people differ in it, in nats over all the
--   searched people. For a constant, it is from the step that made it one. It is NULL if it could never vary.
-- gain_lo: The lower end of the 95% interval for `gain`, paired over people.
-- gain_hi: The upper end of that interval for `gain`.
-- split_half: Spearman's rho between people's estimates from their odd and their even sessions. It is NULL if too
--   few people have several.
-- recovery: Parameter recovery: Spearman's rho between the true and the estimated trait, for simulated people who
--   meet the real people's offers and histories.
-- recovery_lo: The lower end of the 95% interval for `recovery`.
-- recovery_hi: The upper end of the 95% interval for `recovery`.

WITH variation AS (
    SELECT run_id, target AS parameter, gain, gain_lo, gain_hi, split_half
    FROM _discovery_worth WHERE action = 'make constant'
),

-- Each of these is twice the average rank plus one, which serves as well in a correlation.
ranked AS (
    SELECT
        run_id, parameter,
        rank() OVER by_truth + count(*) OVER by_truth AS truth_rank,
        rank() OVER by_estimate + count(*) OVER by_estimate AS estimate_rank
    FROM discovery_recovery_trials
    WINDOW
        by_truth AS (PARTITION BY run_id, parameter ORDER BY truth),
        by_estimate AS (PARTITION BY run_id, parameter ORDER BY estimate)
),

recovered AS (
    SELECT run_id, parameter, count(*) AS n, finite(corr(truth_rank, estimate_rank)) AS recovery
    FROM ranked
    GROUP BY run_id, parameter
),

components AS (SELECT run_id, game, component, gain AS component_gain FROM discovered_components)

SELECT
    run_id, game, position, parameter, component, about, is_trait, median, population_lo, population_hi,
    component_gain, gain, gain_lo, gain_hi, split_half, recovery,
    rho_bound(recovery, n, -1) AS recovery_lo,
    rho_bound(recovery, n, 1) AS recovery_hi
FROM discovery_parameters
JOIN components USING (run_id, component)
LEFT JOIN variation USING (run_id, parameter)
LEFT JOIN recovered USING (run_id, parameter)
