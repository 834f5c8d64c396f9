-- Whether levels that were generated for different profiles differ in play. A bot with middling traits plays pairs
-- of levels whose profiles differ in one trait. There is one row per run, trait and sign.
-- trait: The trait that was set to 0.1 or 0.9. The other traits and the difficulty were 0.5.
-- sign: The quantity that should be higher on the levels for 0.9.
-- n: The number of pairs of levels. The two levels of a pair have the same seed.
-- low: The mean of the quantity on the levels for 0.1.
-- high: The mean of the quantity on the levels for 0.9.
-- change_lo: The lower end of the paired 95% interval for `high` - `low`.
-- change_hi: The upper end of the paired 95% interval for `high` - `low`.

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
