-- Whether the arm `inferred` serves any tier of players worse than it serves them all.
-- overall: The share in the band over all tiers.
-- in_band: The share in this tier.
-- simultaneous_lo: Lower end of its 95% interval, widened by Bonferroni's correction for the tiers.
-- simultaneous_hi: Upper end of that interval.
-- is_served_worse: Whether the whole interval is under `overall`.

WITH tested AS (
    SELECT
        *,
        sum(in_band * n) OVER tiers / sum(n) OVER tiers AS overall,
        z95() * bonferroni_factor(count(*) OVER tiers) AS z
    FROM adaptation_arms
    WHERE arm = 'inferred'
    WINDOW tiers AS (PARTITION BY run_id)
)

SELECT
    run_id, tier, overall, in_band,
    wilson(in_band, n, z, -1) AS simultaneous_lo,
    wilson(in_band, n, z, 1) AS simultaneous_hi,
    coalesce(simultaneous_hi < overall, false) AS is_served_worse
FROM tested
