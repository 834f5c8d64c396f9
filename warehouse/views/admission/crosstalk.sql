-- The matrix behind C1 and C2: one row per swept trait and signature.
-- n: Sessions in which the signature is defined.
-- rho: Spearman's rho, with average ranks for ties. NULL if the signature never varies.
-- flagged: True where another trait's signature moves with |rho| above 0.5.

WITH ranked AS (
    SELECT
        run_id, swept_trait, signature_of,
        -- Rows before a tie group, plus rows up to its end, order the groups as average ranks do.
        rank() OVER by_setting + count(*) OVER by_setting AS setting_rank,
        rank() OVER by_value + count(*) OVER by_value AS value_rank
    FROM sweep_points
    WINDOW
        by_setting AS (PARTITION BY run_id, swept_trait, signature_of ORDER BY setting),
        by_value AS (PARTITION BY run_id, swept_trait, signature_of ORDER BY value)
),

correlated AS (
    SELECT
        run_id, swept_trait, signature_of,
        count(*) AS n,
        finite(corr(setting_rank, value_rank)) AS rho
    FROM ranked
    GROUP BY run_id, swept_trait, signature_of
)

SELECT *, coalesce(swept_trait <> signature_of AND abs(rho) > 0.5, false) AS flagged
FROM correlated
