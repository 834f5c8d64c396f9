-- The rank correlation of every swept trait with every signature: one row per admission run, swept trait and
-- signature. Cross-talk is the effect of one trait on another trait's signature. Criteria C1 and C2 are judged on
-- this matrix.
-- n: The number of sessions in which the signature is defined.
-- rho: Spearman's rho, with average ranks for ties. It is NULL if the signature never varies.
-- flagged: Whether this is another trait's signature and |rho| is above 0.5.

WITH ranked AS (
    SELECT
        run_id, swept_trait, signature_of,
        -- The first rank of a group of ties plus its last is twice its average rank, which gives the same rho.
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
