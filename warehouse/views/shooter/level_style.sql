-- Whether style shows in play. A mid bot plays levels that differ in one trait of their profile.
-- trait: The trait that was 0.1 or 0.9, with the others and D at 0.5.
-- sign: What should be higher on the 0.9 levels.
-- n: Pairs of levels with the same seed.
-- low: Its mean on the 0.1 levels.
-- high: Its mean on the 0.9 levels.
-- change_lo: Lower end of the paired 95% interval for high less low.
-- change_hi: Upper end.

WITH styled AS (
    SELECT run_id, session_id, split, arm AS trait, round AS pair
    FROM run_sessions
    WHERE split IN ('low-style', 'high-style')
),

ratios (trait, sign, counted, per, scale) AS (
    VALUES
        ('collector', 'danger at placed orbs', 'placed_orb_danger_sum', 'placed_orb_checks', 0.01),
        ('aggression', 'strong targets a minute', 'strong_spawned', 'frames', 3600),
        ('aggression', 'share approaching at a slant', 'slanted_spawned', 'enemies_spawned', 1),
        ('skill', 'missile offers a minute', 'missile_offers', 'frames', 3600),
        ('skill', 'strong targets a minute', 'strong_spawned', 'frames', 3600)
),

measured AS (
    SELECT
        run_id, trait, sign, pair, split,
        scale * sum(value) FILTER (measure = counted) / nullif(sum(value) FILTER (measure = per), 0)
            AS value
    FROM styled
    JOIN ratios USING (trait)
    JOIN measures USING (session_id)
    GROUP BY run_id, trait, sign, pair, split, scale
),

pairs AS (
    SELECT run_id, trait, sign, a.value AS at_low, b.value AS at_high
    FROM measured AS a
    JOIN measured AS b USING (run_id, trait, sign, pair)
    WHERE a.split = 'low-style' AND b.split = 'high-style' AND a.value + b.value IS NOT NULL
)

SELECT
    run_id, trait, sign,
    count(*) AS n,
    avg(at_low) AS low,
    avg(at_high) AS high,
    mean_bound(at_high - at_low, -1) AS change_lo,
    mean_bound(at_high - at_low, 1) AS change_hi
FROM pairs
GROUP BY run_id, trait, sign
