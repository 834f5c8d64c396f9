-- Whether each classifier that uses all the features does better than chance.
-- auc: As in `audit_auc`.
-- auc_lo: As in `audit_auc`.
-- auc_hi: As in `audit_auc`.
-- verdict: `above chance`, `below chance` or `not distinguished`.

SELECT
    run_id, task, auc, auc_lo, auc_hi,
    sign_verdict(auc_lo - 0.5, auc_hi - 0.5, 'above chance', 'below chance') AS verdict
FROM audit_auc
WHERE feature = 'all'
