-- Parameter recovery: how well a reader gives back the traits of simulated players. One row per run,
-- reader and trait. The thresholds are ours, and frozen.
-- split: `test` for players from the priors. `imported` for records like those in the logs, of players from the fitted population if there is one.
-- verdict: `recoverable` if rho is at least 0.7 and it is confused with nothing, `weak` if rho is at least 0.3, else `unrecoverable`.
-- n: Players who were read.
-- rho: Spearman's rho between estimate and truth.
-- rho_lo: Lower end of its 95% interval. Unless it is above 0, the trait is unrecoverable.
-- rho_hi: Upper end.
-- contraction: The share of the variance between those players that a reading removes. For a reader with no posterior, by its squared error.
-- coverage: The share of 90% intervals that hold the truth.
-- too_narrow: Whether that is clearly under 90%, by a one-sided test at 1%.
-- confused_with: Traits whose estimates, or their sizes, follow this one's at |rho| of 0.7 or more, for another reason than that the traits themselves do.
-- decisions: The mean number in a player's record.
-- decisions_needed: A projection of the number that would bring a weak trait's rho to 0.7, by the Spearman-Brown formula. NULL if it is confused.
-- latest: Whether this is the reader's newest result for this game version and split.
-- position: Order within the game's description, from 1.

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

-- The estimates of a trait that shows nothing may follow a good one's by chance, which is no fault of that one.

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

confusions AS (
    SELECT run_id, reader_id, trait, string_agg(other, ', ' ORDER BY other) AS confused_with FROM pairs GROUP BY ALL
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
    coverage, coverage < 0.9 - 2.33 * sqrt(0.09 / n) AS too_narrow, confused_with, decisions,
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
