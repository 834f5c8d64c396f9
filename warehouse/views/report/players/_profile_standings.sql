-- `current_profiles`, with where each estimate stands among players of the same kind.
-- estimate: As in `current_profiles`.
-- lo: As in `current_profiles`.
-- hi: As in `current_profiles`.
-- caution: As in `current_profiles`.
-- who: As in `_session_kinds`.
-- crowd_lo: The 10th percentile of their peers' estimates.
-- crowd_hi: The 90th.
-- everyone_lo: The lowest end of any interval, among the peers and this player.
-- everyone_hi: The highest.
-- above_lo: The share of the other peers whose estimate is under the lower end of this one's interval. It needs 5 peers.
-- above_hi: The same for the upper end.

WITH read AS MATERIALIZED (
    SELECT
        game, player_id, who, is_peer, reader_id, trait, estimate, lo, hi, caution,
        coalesce(lo, estimate) AS low_end,
        coalesce(hi, estimate) AS high_end
    FROM current_profiles
    JOIN _listed_players USING (game, player_id)
),

crowds AS (
    SELECT
        game, who, trait,
        count(estimate) AS peers,
        quantile_cont(estimate, 0.1) AS crowd_lo,
        quantile_cont(estimate, 0.9) AS crowd_hi,
        min(low_end) AS lowest,
        max(high_end) AS highest
    FROM read
    WHERE is_peer
    GROUP BY game, who, trait
),

-- The empirical distribution function of the peers' estimates, as counts.
-- The intervals' ends are sorted in among the peers' estimates, and ahead of any that they equal.
-- DuckDB may plan an ASOF join here as a nested loop, whose time is quadratic in the players.
in_order AS (
    SELECT game, who, trait, player_id, 'peer' AS role, estimate AS value FROM read WHERE is_peer
    UNION ALL SELECT game, who, trait, player_id, 'low end', low_end FROM read
    UNION ALL SELECT game, who, trait, player_id, 'high end', high_end FROM read
),

peers_under AS (
    SELECT
        game, player_id, trait,
        max(under) FILTER (role = 'low end') AS peers_under_low,
        max(under) FILTER (role = 'high end') AS peers_under_high
    FROM (
        SELECT
            *,
            sum((role = 'peer')::INT) OVER (
                PARTITION BY game, who, trait ORDER BY value, role = 'peer' ROWS UNBOUNDED PRECEDING
            ) AS under
        FROM in_order
        WHERE value IS NOT NULL
    )
    GROUP BY game, player_id, trait
),

counted AS (
    SELECT
        *,
        coalesce(peers_under_low, 0) - (is_peer AND estimate < low_end)::INT AS under_low_end,
        coalesce(peers_under_high, 0) - (is_peer AND estimate < high_end)::INT AS under_high_end
    FROM read
    LEFT JOIN peers_under USING (game, player_id, trait)
)

SELECT
    game, player_id, who, reader_id, trait, estimate, lo, hi, caution, crowd_lo, crowd_hi,
    least(lowest, low_end) AS everyone_lo,
    greatest(highest, high_end) AS everyone_hi,
    if(peers >= 5, under_low_end / (peers - is_peer::INT), NULL) AS above_lo,
    if(peers >= 5, under_high_end / (peers - is_peer::INT), NULL) AS above_hi
FROM counted
LEFT JOIN crowds USING (game, who, trait)
