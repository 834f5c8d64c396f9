-- Mann-Whitney tests of a trait's signature: one row per admission run, trait and pair of levels in its sweep. With
-- up to 8 sessions on each side, p-values are exact, from every split of the pooled ranks with their ties. Larger
-- samples use the normal approximation, corrected for ties and continuity.
-- low: The lower of the two levels.
-- high: The higher of the two levels.
-- adjacent: Whether no other level lies between them.
-- n_low: The number of sessions at the lower level.
-- n_high: The number of sessions at the higher level.
-- u: The Mann-Whitney U: the number of pairs of sessions that are ordered in the stated direction. A tie counts
--   half.
-- auc: `u` divided by the number of pairs of sessions.
-- method: How the p-values were found: `exact` or `normal`.
-- p_forward: The one-sided p-value for a step in the stated direction.
-- p_reversed: The one-sided p-value for a step against the stated direction.

WITH own AS (
    SELECT
        run_id, swept_trait AS trait, setting, direction * value AS value,
        dense_rank() OVER (PARTITION BY run_id, swept_trait ORDER BY setting) AS place
    FROM sweep_points
    WHERE swept_trait = signature_of
),

steps AS (SELECT DISTINCT run_id, trait, setting, place FROM own),

pairs AS (
    SELECT run_id, trait, a.setting AS low, b.setting AS high, b.place = a.place + 1 AS adjacent
    FROM steps AS a
    JOIN steps AS b USING (run_id, trait)
    WHERE a.place < b.place
),

ranked AS (
    SELECT
        pairs.*,
        setting = high AS is_high,
        (rank() OVER pooled + count(*) OVER pooled) / 2 AS mid_rank,
        count(*) OVER pooled - rank() OVER pooled + 1 AS tied
    FROM pairs
    JOIN own USING (run_id, trait)
    WHERE setting IN (low, high)
    WINDOW pooled AS (PARTITION BY run_id, trait, low, high ORDER BY value)
),

summed AS (
    SELECT
        run_id, trait, low, high, adjacent,
        count(*) AS n,
        count(*) FILTER (is_high) AS n_high,
        n - n_high AS n_low,
        sum(mid_rank) FILTER (is_high) AS rank_sum,
        rank_sum - n_high * (n_high + 1) / 2 AS u,
        sqrt(n_low * n_high / 12 * (n + 1 - sum(tied * tied - 1) / (n * (n - 1)))) AS sd,
        list(mid_rank) AS ranks,
        greatest(n_low, n_high) <= 8 AS small
    FROM ranked
    GROUP BY run_id, trait, low, high, adjacent
),

splits AS (
    SELECT *, unnest(range(1 << n)) AS members FROM summed WHERE small
),

split_sums AS (
    SELECT run_id, trait, low, high, rank_sum, sum(ranks[i + 1]) AS split_sum
    FROM (SELECT *, unnest(range(n)) AS i FROM splits WHERE bit_count(members) = n_high)
    WHERE (members >> i) & 1 = 1
    GROUP BY run_id, trait, low, high, rank_sum, members
),

exact AS (
    SELECT
        run_id, trait, low, high,
        avg((split_sum >= rank_sum)::INT) AS p_forward,
        avg((split_sum <= rank_sum)::INT) AS p_reversed
    FROM split_sums
    GROUP BY run_id, trait, low, high
)

SELECT
    run_id, trait, low, high, adjacent, n_low, n_high, u,
    u / (n_low * n_high) AS auc,
    CASE WHEN small THEN 'exact' ELSE 'normal' END AS method,
    coalesce(p_forward, normal_sf((u - n_low * n_high / 2 - 0.5) / nullif(sd, 0)), 1) AS p_forward,
    coalesce(p_reversed, normal_sf((n_low * n_high / 2 - u - 0.5) / nullif(sd, 0)), 1) AS p_reversed
FROM summed
LEFT JOIN exact USING (run_id, trait, low, high)
