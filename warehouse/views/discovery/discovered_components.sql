-- The components of each discovered model, and what each is worth: one row per run and component.
-- position: The order in which to show the components.
-- component: The component's name.
-- about: What it does, in words.
-- equation: What it does to w(a), the weight of the option a.
-- citation: Where it comes from.
-- gain: The cross-validated log-likelihood that is lost without it and all that builds on it, in nats over all the
--   searched people. They also chose it, so a gain that only just passed is likely to be overstated.
-- gain_lo: The lower end of the 95% interval for `gain`, paired over people.
-- gain_hi: The upper end of that interval for `gain`.
-- gain_per_decision: The gain, as a fall in the log loss.

WITH removals AS (
    SELECT run_id, target AS component, gain, gain_lo, gain_hi, gain_per_decision
    FROM _discovery_worth WHERE action = 'remove'
)

SELECT run_id, game, position, component, about, equation, citation, gain, gain_lo, gain_hi, gain_per_decision
FROM discovery_components
JOIN (SELECT run_id, game FROM run_starts) USING (run_id)
LEFT JOIN removals USING (run_id, component)
