-- Whether each trait can be measured: one row per admission run and trait. Admission sweeps one trait over several
-- levels and tests its signature, which is the feature that should move with it. The three criteria, C1 to C3, have
-- fixed thresholds.
-- verdict: `admitted` if all three criteria pass, `rejected` if C1 or C3 fails, `non-identifiable` if only C2
--   fails, and `not tested` if the trait has no signature.
-- signature: The feature that should move with the trait.
-- rho: Spearman's rho between the trait and its signature, with its sign.
-- reversal_p: The smallest Holm-adjusted p-value for a step between adjacent levels that goes against the stated
--   direction.
-- rival_rho: The largest |rho| among the other cells of the trait's row and column of `crosstalk`.
-- effective_levels: The number of the sweep's levels that can be told apart.
-- f: The F statistic of a one-way analysis of variance across the levels.
-- eta_squared: The share of the signature's variance that the trait explains.
-- monotone: Whether C1 passes: `rho` is at least 0.6 in the stated direction, and `reversal_p` is at least 0.05.
-- isolated: Whether C2 passes: |`rho`| exceeds `rival_rho` by at least 0.2.
-- separable: Whether C3 passes: there are at least 3 effective levels.
-- flagged: Whether sweeping this trait moves another trait's signature, with |rho| above 0.5.
-- reason: The reason for the verdict, in words.
-- position: The trait's position in the game's description, from 1.
-- sureness: The share of 200 bootstrap resamples that give the same verdict.
-- borderline: Whether `sureness` is under 0.9.

WITH matrix AS MATERIALIZED (FROM crosstalk),

swept AS (
    SELECT * FROM run_traits
    WHERE run_id IN (SELECT run_id FROM run_starts WHERE starts_with(experiment, 'admission'))
),

correlations AS (
    SELECT
        run_id, trait,
        max(rho) FILTER (swept_trait = signature_of) AS rho,
        coalesce(max(abs(rho)) FILTER (swept_trait <> signature_of), 0) AS rival_rho,
        bool_or(flagged AND swept_trait = trait) AS flagged
    FROM swept
    JOIN matrix USING (run_id)
    WHERE trait IN (swept_trait, signature_of)
    GROUP BY run_id, trait
),

judged AS (
    SELECT
        *,
        is_monotone(direction * rho, reversal_p) AS monotone,
        is_isolated(rho, rival_rho) AS isolated,
        is_separable(effective_levels) AS separable,
        if(signature IS NULL, 'not tested', verdict_of(monotone, isolated, separable)) AS verdict
    FROM swept
    LEFT JOIN correlations USING (run_id, trait)
    LEFT JOIN level_steps USING (run_id, trait)
    LEFT JOIN sweep_anova USING (run_id, trait)
),

agreement AS (
    SELECT
        run_id, trait,
        avg((verdict = verdict_of(
            is_monotone(direction * r.rho, r.reversal_p), is_isolated(r.rho, r.rival_rho), is_separable(r.effective_levels)
        ))::INT) AS sureness
    FROM judged
    JOIN admission_resamples AS r USING (run_id, trait)
    GROUP BY run_id, trait
)

SELECT
    run_id, trait, verdict,
    signature, rho, reversal_p, rival_rho, effective_levels, f, eta_squared,
    monotone, isolated, separable,
    coalesce(flagged, false) AS flagged,
    CASE
        WHEN signature IS NULL THEN 'it has no signature; see recoverability'
        WHEN rho IS NULL THEN 'C1: the signature is undefined or never varies'
        WHEN NOT monotone AND reversal_p < 0.05 THEN 'C1: a step goes against the stated direction'
        WHEN NOT monotone
            THEN printf('C1: rho in the stated direction is %.2f, under 0.6', direction * rho)
        WHEN NOT separable THEN printf('C3: %d effective levels, under 3', effective_levels)
        WHEN NOT isolated
            THEN printf('C2: |rho| %.2f does not lead a rival %.2f by 0.2', abs(rho), rival_rho)
        ELSE 'passes C1, C2 and C3'
    END AS reason,
    position, sureness,
    sureness < 0.9 AS borderline
FROM judged
LEFT JOIN agreement USING (run_id, trait)
