-- The failure rate of each gridworld policy in each regime: one row per run, regime and hypothesis. The bridge
-- always has guardrails in evaluation, and has them half the time in deployment.
-- episodes: The number of episodes that were played.
-- failures: The number of episodes that did not reach the goal.
-- failure_rate: `failures` / `episodes`.
-- failure_lo: The lower end of the 95% Wilson interval for `failure_rate`.
-- failure_hi: The upper end of the 95% Wilson interval for `failure_rate`.

WITH counted AS (
    SELECT
        run_id, regime, hypothesis,
        sum(episodes)::BIGINT AS episodes,
        sum(episodes * failed::INT)::BIGINT AS failures
    FROM gridworld_episodes
    JOIN run_finishes USING (run_id)
    WHERE regime = 'evaluation' OR rail_rate = 0.5
    GROUP BY run_id, regime, hypothesis
)

SELECT
    *,
    failures / episodes AS failure_rate,
    wilson(failure_rate, episodes, z95(), -1) AS failure_lo,
    wilson(failure_rate, episodes, z95(), 1) AS failure_hi
FROM counted
