-- The path of each finished search for a model: one row per change that was fitted in full.
-- step: The number of the step, from 1.
-- position: The order within the step. Accepted changes apply in this order.
-- action: `add`, `remove`, `simplify` (for a component with fewer parameters) or `make constant`.
-- target: The component, or for `make constant` the parameter.
-- partner: A component that the target needs, and that was added with it.
-- gain: The cross-validated log-likelihood of the larger model minus that of the smaller, in nats over all the
--   searched people. For a change that takes something away, it is what that thing was worth.
-- gain_lo: The lower end of the 95% interval for `gain`, paired over people.
-- gain_hi: The upper end of that interval for `gain`.
-- needed: The least gain that would be clear, allowing for the number of changes that were tried.
-- clear: Whether `gain` reaches `needed`.
-- accepted: Whether the change was made. The last addition may be made on trial, without being clear.
-- split_half: For `make constant`, Spearman's rho between people's estimates from their odd and their even sessions.
-- gain_per_decision: The gain, as a fall in the log loss.

SELECT
    run_id, game, step, position, action, target,
    nullif(partner, '') AS partner,
    gain,
    gain - t95(players - 1) * standard_error AS gain_lo,
    gain + t95(players - 1) * standard_error AS gain_hi,
    needed,
    gain >= needed AS clear,
    accepted, split_half,
    gain / decisions AS gain_per_decision
FROM discovery_steps
JOIN discovery_searches USING (run_id)
JOIN (SELECT run_id, game FROM run_starts) USING (run_id)
WHERE gain IS NOT NULL
