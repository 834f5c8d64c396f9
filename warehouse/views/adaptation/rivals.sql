-- The replay loop compared with a staircase, which sets difficulty from outcomes alone. Both have the same players
-- and seeds. There is one row per run, arm, kind of player, tier and round.
-- arm: `inferred` adapts to the profile and the outcomes, `paced` also adjusts fire during play, and `staircase` is
--   the baseline.
-- kind: `steady`, or `changing` for players who learn, tire or change suddenly.
-- tier: The players' tier, or NULL for all tiers together.
-- n: The number of players.
-- survived: The share of players who survived.
-- in_band: The share of players who survived with a result inside the flow band.
-- flow_score: The mean flow score. Lower is better.
-- lead: This arm's `in_band` minus the staircase's.
-- lead_lo: The lower end of the paired 95% interval for `lead`.
-- lead_hi: The upper end of the paired 95% interval for `lead`.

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
