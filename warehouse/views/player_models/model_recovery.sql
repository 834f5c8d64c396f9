-- The model recovery matrix, or confusion matrix, of `plan --models`: one row per run and pair of models.
-- simulated: The model that played the studies.
-- policy: The model that was fitted to them.
-- studies: The number of studies that `simulated` played.
-- won: The share of those in which `policy` had the most evidence.
-- lo: The lower end of Wilson's 95% interval for `won`.
-- hi: The upper end of Wilson's 95% interval for `won`.
-- players_share: The share of the simulated players whose own record is most probable under `policy`.
-- inversion: Of all the studies that `policy` won, the share that `simulated` played. It is NULL if it won none.

WITH judged AS (
    SELECT
        *,
        row_number() OVER (PARTITION BY run_id, simulated, study ORDER BY log_evidence DESC, policy) = 1 AS is_winner,
        sum(players_likeliest) OVER (PARTITION BY run_id, simulated) AS all_players
    FROM recovered_models
),

counted AS (
    SELECT
        run_id, simulated, policy,
        count(*) AS studies,
        avg(is_winner::INT) AS won,
        sum(players_likeliest / all_players) AS players_share
    FROM judged
    GROUP BY run_id, simulated, policy
)

SELECT
    run_id, game, simulated, policy, studies, won,
    wilson(won, studies, z95(), -1) AS lo,
    wilson(won, studies, z95(), 1) AS hi,
    players_share,
    won / nullif(sum(won) OVER (PARTITION BY run_id, policy), 0) AS inversion
FROM counted
JOIN run_starts USING (run_id)
