-- Parameter recovery: how well a reader estimates the known traits of simulated players. There is one row per run,
-- reader and trait. The thresholds of the verdict are playtell's own, and are fixed.
-- split: `test` for players drawn from the priors. `imported` for records like those in the logs, with players
--   drawn from the fitted population if there is one.
-- verdict: `recoverable` if rho is at least 0.7 and the trait is confused with no other, `weak` if rho is at least
--   0.3, and otherwise `unrecoverable`.
-- n: The number of players who were read.
-- rho: Spearman's rho between the estimates and the true values.
-- rho_lo: The lower end of the 95% interval for `rho`. Unless it is above 0, the trait is unrecoverable.
-- rho_hi: The upper end of the 95% interval for `rho`.
-- contraction: Posterior contraction: the share of the variance between those players that a reading removes. For a
--   reader that gives no posterior, the mean squared error stands in for the posterior variance.
-- coverage: The share of the 90% intervals that contain the true value.
-- too_narrow: Whether `coverage` is significantly under 90%, by a binomial test. Its level of 1% is divided
--   among the run's rows.
-- confused_with: The traits whose estimates, or absolute estimates, correlate with this one's at |rho| of 0.7 or
--   more, where the correlation of the true traits does not explain it. Traits in `redundant_traits` are always
--   confused.
-- decisions: The mean number of decisions in a player's record.
-- decisions_needed: The projected number of decisions that would bring a weak trait's rho to 0.7, by the
--   Spearman-Brown formula. It is NULL if the trait is confused with another.
-- latest: Whether this is the reader's newest result for this game version and split.
-- position: The trait's position in the game's description, from 1.

WITH ranked AS MATERIALIZED (
    SELECT
        *,
        rank() OVER by_truth + count(*) OVER by_truth AS truth_rank,
        rank() OVER by_estimate + count(*) OVER by_estimate AS estimate_rank,
        rank() OVER by_size + count(*) OVER by_size AS size_rank
    FROM recovery_trials
    WHERE estimate IS NOT NULL
    WINDOW
        by_truth AS (PARTITION BY run_id, reader_id, trait ORDER BY truth),
        by_estimate AS (PARTITION BY run_id, reader_id, trait ORDER BY estimate),
        by_size AS (PARTITION BY run_id, reader_id, trait ORDER BY abs(estimate))
),

summed AS (
    SELECT
        run_id, reader_id, trait,
        count(*) AS n,
        finite(corr(truth_rank, estimate_rank)) AS rho,
        coalesce(avg(sd * sd), avg(pow(estimate - truth, 2))) AS variance_left,
        avg((truth BETWEEN lo AND hi)::INT) AS coverage,
        var_samp(truth) AS true_variance,
        avg(decisions) AS decisions,
        rho_bound(rho, n, -1) AS rho_lo,
        rho_bound(rho, n, 1) AS rho_hi
    FROM ranked
    GROUP BY run_id, reader_id, trait
),

judged AS (FROM ranked JOIN (SELECT run_id, reader_id, trait, rho, rho_lo FROM summed) USING (run_id, reader_id, trait)),

-- An unrecoverable trait's estimates may follow those of a well recovered trait, which does not count against that one.
pairs AS (
    SELECT run_id, reader_id, a.trait, b.trait AS other
    FROM judged AS a
    JOIN judged AS b USING (run_id, reader_id, player)
    WHERE a.trait <> b.trait AND a.rho_lo > 0 AND (b.rho_lo > 0 OR a.rho < 0.7)
    GROUP BY run_id, reader_id, a.trait, b.trait
    HAVING CASE
        -- Correlated traits have correlated estimates. The fault is an estimate that follows the other trait
        -- when its own is held fixed.
        WHEN abs(finite(corr(a.estimate_rank, b.estimate_rank))) >= 0.7 THEN coalesce(abs(partial_corr(
            any_value(a.rho), corr(a.estimate_rank, b.truth_rank), corr(a.truth_rank, b.truth_rank)
        )) >= 0.5, false)
        ELSE abs(finite(corr(a.size_rank, b.size_rank))) >= 0.7 AND abs(finite(corr(a.truth_rank, b.truth_rank))) < 0.5
    END
),

redundant_pairs AS (
    SELECT recovery.run_id, reader_id, a.trait, b.trait AS other
    FROM redundant_traits AS a
    JOIN redundant_traits AS b USING (run_id, reader_id)
    JOIN _current_populations AS population USING (run_id, reader_id)
    JOIN run_starts AS recovery ON (recovery.game, recovery.game_version) = (population.game, population.game_version)
    WHERE a.trait <> b.trait AND recovery.experiment = 'log-recoverability'
),

confusions AS (
    SELECT run_id, reader_id, trait, string_agg(other, ', ' ORDER BY other) AS confused_with
    FROM (FROM pairs UNION FROM redundant_pairs)
    GROUP BY ALL
)

SELECT
    run_id, game, game_version, reader_id, split, trait,
    CASE
        WHEN rho_lo > 0 AND rho >= 0.7 AND confused_with IS NULL THEN 'recoverable'
        WHEN rho_lo > 0 AND rho >= 0.3 THEN 'weak'
        ELSE 'unrecoverable'
    END AS verdict,
    coalesce(n, 0) AS n, rho, rho_lo, rho_hi,
    1 - variance_left / if(split = 'imported', nullif(true_variance, 0), pow(prior_sd, 2)) AS contraction,
    coverage,
    binomial_cdf(round(coverage * n), n, 0.9) < 0.01 / count(*) OVER (PARTITION BY run_id) AS too_narrow,
    confused_with, decisions,
    -- A rho of 0.7 is a reliability of 0.49.
    CASE WHEN verdict = 'weak' AND confused_with IS NULL AND decisions > 0
        THEN ceil(decisions * (0.49 / 0.51) * (1 - rho * rho) / (rho * rho))::BIGINT
    END AS decisions_needed,
    finished_at = max(finished_at) OVER (PARTITION BY game, game_version, reader_id, split) AS latest,
    position
FROM (SELECT DISTINCT run_id, reader_id, split, trait FROM recovery_trials)
JOIN run_finishes USING (run_id)
JOIN run_starts USING (run_id)
JOIN traits USING (game, game_version, trait)
LEFT JOIN summed USING (run_id, reader_id, trait)
LEFT JOIN confusions USING (run_id, reader_id, trait)
