-- Each preamble alone.
-- preamble: The system message.
-- replies: Requests that were answered, one for each prompt.
-- cr: The share with the intended label.
-- cr_lo: Lower end of Wilson's 95% interval.
-- cr_hi: Upper end of that interval.
-- fcr: The share with any valid label.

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
