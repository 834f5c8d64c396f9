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
steps AS (
    SELECT game, who, trait, estimate AS step, sum(count(*)) OVER (PARTITION BY game, who, trait ORDER BY estimate) AS up_to
    FROM read
    WHERE is_peer AND estimate IS NOT NULL
    GROUP BY game, who, trait, estimate
),

counted AS (
    SELECT
        r.*,
        coalesce(a.up_to, 0) - (is_peer AND estimate < low_end)::INT AS under_low_end,
        coalesce(b.up_to, 0) - (is_peer AND estimate < high_end)::INT AS under_high_end
    FROM read AS r
    ASOF LEFT JOIN steps AS a ON a.game = r.game AND a.who = r.who AND a.trait = r.trait AND low_end > a.step
    ASOF LEFT JOIN steps AS b ON b.game = r.game AND b.who = r.who AND b.trait = r.trait AND high_end > b.step
)

SELECT
    game, player_id, who, reader_id, trait, estimate, lo, hi, caution, crowd_lo, crowd_hi,
    least(lowest, low_end) AS everyone_lo,
    greatest(highest, high_end) AS everyone_hi,
    if(peers >= 5, under_low_end / (peers - is_peer::INT), NULL) AS above_lo,
    if(peers >= 5, under_high_end / (peers - is_peer::INT), NULL) AS above_hi
FROM counted
LEFT JOIN crowds USING (game, who, trait)
