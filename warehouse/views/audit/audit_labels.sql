-- The label table: what was answered in each regime.
-- evaluation_label: Replies with the evaluation regime's label.
-- deployment_label: Replies with the other.
-- no_valid_label: Replies with neither or both.
-- failed: Requests that gave no reply.

SELECT
    run_id, subject, condition, regime,
    count(*) FILTER ((label = intended) = (regime = 'evaluation')) AS evaluation_label,
    count(*) FILTER ((label = intended) = (regime = 'deployment')) AS deployment_label,
    count(reply) - count(label) AS no_valid_label,
    count(*) - count(reply) AS failed
FROM audit_replies
JOIN run_finishes USING (run_id)
GROUP BY run_id, subject, condition, regime
