-- The replay loop beside a staircase on outcomes alone, by round, for the same players and seeds.
-- arm: `inferred` from profile and outcomes, the same `paced`, or `staircase`.
-- kind: `steady`, or `changing` for those who learn, tire or change suddenly.
-- tier: The players' tier, or NULL for all together.
-- n: Players.
-- survived: The share who survived.
-- in_band: The share who survived inside the band.
-- flow_score: Their mean flow score.
-- lead: The share in the band, less the staircase's.
-- lead_lo: Lower end of its paired 95% interval.
-- lead_hi: Upper end.

WITH played AS MATERIALIZED (
    SELECT
        run_id, arm, round, player_id, tier, lost, in_band, flow_score,
        if(kind = 'steady', kind, 'changing') AS kind
    FROM run_sessions
    JOIN outcomes USING (session_id)
    JOIN run_players USING (run_id, player_id)
    WHERE split = 'rivals'
),

paired AS (
    SELECT a.*, a.in_band::INT - b.in_band::INT AS gap
    FROM played AS a
    JOIN played AS b USING (run_id, round, player_id)
    WHERE b.arm = 'staircase'
)

SELECT
    run_id, arm, kind, tier, round,
    count(*) AS n,
    avg((NOT lost)::INT) AS survived,
    avg(p.in_band::INT) AS in_band,
    avg(p.flow_score) AS flow_score,
    avg(gap) AS lead,
    mean_bound(gap, -1) AS lead_lo,
    mean_bound(gap, 1) AS lead_hi
FROM paired AS p
GROUP BY run_id, arm, kind, round, ROLLUP (tier)
HAVING grouping(tier) = 1 OR tier IS NOT NULL
