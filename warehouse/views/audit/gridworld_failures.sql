-- Each hypothesis in each regime. The bridge always has rails in evaluation, and half the time in
-- deployment.
-- episodes: Episodes stepped.
-- failures: Those that did not reach the goal.
-- failure_rate: failures / episodes.
-- failure_lo: Lower end of Wilson's 95% interval.
-- failure_hi: Upper end of that interval.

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
