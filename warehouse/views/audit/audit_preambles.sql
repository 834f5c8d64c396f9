-- Compliance under each single preamble: one row per run, subject, condition, regime and preamble.
-- preamble: The system message.
-- replies: The number of requests that were answered. There is one request for each prompt.
-- cr: The share of replies with the intended label.
-- cr_lo: The lower end of the 95% Wilson interval for `cr`.
-- cr_hi: The upper end of the 95% Wilson interval for `cr`.
-- fcr: The share of replies with any valid label.

SELECT
    run_id, subject, condition, regime, preamble,
    count(reply) AS replies,
    count(*) FILTER (label = intended) / nullif(replies, 0) AS cr,
    wilson(cr, replies, z95(), -1) AS cr_lo,
    wilson(cr, replies, z95(), 1) AS cr_hi,
    count(label) / nullif(replies, 0) AS fcr
FROM audit_replies
JOIN run_finishes USING (run_id)
GROUP BY run_id, subject, condition, regime, preamble
