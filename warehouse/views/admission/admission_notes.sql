-- Remarks on each verdict of `admission`: one row per admission run and trait. They never change a verdict.
-- crosstalk_size: The largest `size` in the trait's row and column of `crosstalk_sizes`, among those that differ
--   significantly from zero.
-- note: The remarks, in words. They cover a borderline verdict, cross-talk that fails C2 or has a size over 0.5, a
--   signature that is flat or reverses, and a verdict of `recoverability` that disagrees.

WITH verdicts AS MATERIALIZED (FROM admission JOIN (SELECT run_id, game, game_version FROM run_starts) USING (run_id)),

sizes AS (
    SELECT
        run_id, trait,
        max(size) AS crosstalk_size,
        max(size_lo) AS least_size,
        arg_max(
            printf('%s moves the signature of %s %.0f%% as much as %s does (%.0f%% to %.0f%%)',
                swept_trait, signature_of, 100 * size, signature_of, 100 * size_lo, 100 * size_hi)
                || if(size_hi < 0.25, ', which is small, and the rank test ignores size', ''),
            size
        ) AS in_words
    FROM (
        FROM crosstalk_sizes
        QUALIFY size > (size_hi - size) * normal_isf(0.025 / count(*) OVER (PARTITION BY run_id)) / z95()
    )
    CROSS JOIN LATERAL (VALUES (swept_trait), (signature_of)) AS sides (trait)
    GROUP BY run_id, trait
),

-- A step is flat if its AUC is significantly under 0.7, the value at which two levels count as different.
steps AS (
    SELECT
        *,
        p_reversed < 0.025 / count(*) OVER (PARTITION BY run_id, trait) AS turns,
        adjacent AND auc + normal_isf(0.025 / count(*) FILTER (adjacent) OVER (PARTITION BY run_id, trait))
            * sqrt((n_low + n_high + 1) / (12 * n_low * n_high)) < 0.7 AS is_flat
    FROM level_pairs
),

shapes AS (
    SELECT
        run_id, trait,
        coalesce(
            arg_min(printf('its signature turns back between %.3g and %.3g', low, high), (auc, high - low)) FILTER (turns),
            'its signature is nearly flat, at least ' || rtrim(string_agg(
                if(opens, printf('from %.3g', low), '') || if(closes, printf(' to %.3g, ', high), ''), '' ORDER BY low
            ) FILTER (is_flat), ', ')
        ) AS shape,
        bool_or(p_forward < 0.001) AS moves
    FROM (
        SELECT
            *,
            NOT lag(is_flat, 1, false) OVER in_order AS opens,
            NOT lead(is_flat, 1, false) OVER in_order AS closes
        FROM steps
        WINDOW in_order AS (PARTITION BY run_id, trait, adjacent ORDER BY low)
    )
    GROUP BY run_id, trait
),

recovered AS (
    SELECT
        game, game_version, trait,
        max(rho) AS best_rho,
        arg_max(reader_id, rho) FILTER (verdict = 'recoverable' AND rho_lo >= 0.7) AS recovered_by,
        bool_and(verdict <> 'recoverable' AND coalesce(rho_hi, 0) < 0.7) AS by_none,
        max(rho) FILTER (verdict = 'recoverable' AND rho_lo >= 0.7) AS its_rho
    FROM recoverability
    WHERE latest AND split = 'test'
    GROUP BY game, game_version, trait
)

SELECT
    run_id, trait, crosstalk_size,
    concat_ws(
        '; ',
        if(borderline, printf('borderline: %.0f%% of resamples agree', 100 * sureness), NULL),
        if(verdict = 'non-identifiable' OR flagged OR least_size > 0.5, in_words, NULL),
        if(moves, shape, NULL),
        if(verdict IN ('rejected', 'non-identifiable'), printf('yet %s recovers it (rho %.2f)', recovered_by, its_rho), NULL),
        if(verdict = 'admitted' AND by_none, printf('yet no reader recovers it well (rho %.2f at best)', best_rho), NULL)
    ) AS note
FROM verdicts
LEFT JOIN sizes USING (run_id, trait)
LEFT JOIN shapes USING (run_id, trait)
LEFT JOIN recovered USING (game, game_version, trait)
