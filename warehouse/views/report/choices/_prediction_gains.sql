-- `choice_losses` for each way of holding out, with whether knowing the player improves on the situation alone.
-- model: As in `choice_losses`.
-- held_out: As in `choice_losses`.
-- sessions: As in `choice_losses`.
-- log_loss: As in `choice_losses`.
-- excess: As in `choice_losses`.
-- excess_lo: As in `choice_losses`.
-- excess_hi: As in `choice_losses`.
-- relative_gain: The share of this model's log loss that the adjusted model removes.
-- verdict: For the model `context`, on knowing the player too: `helps`, `not shown` or `too few sessions`.

SELECT
    run_id, model, held_out, sessions, log_loss, excess, excess_lo, excess_hi,
    excess / nullif(log_loss, 0) AS relative_gain,
    CASE
        WHEN model <> 'context' THEN NULL
        WHEN sessions < 5 THEN 'too few sessions'
        -- A smaller gain would be shown as 0.000.
        WHEN excess_lo >= 0.0005 THEN 'helps'
        ELSE 'not shown'
    END AS verdict
FROM choice_losses
WHERE held_out <> 'all'
