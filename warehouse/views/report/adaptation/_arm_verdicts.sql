-- Each arm against `inferred`, over all tiers. The intervals are widened by Bonferroni's correction for the arms.
-- flow_change: As in `adaptation_differences`.
-- in_band_change: As in `adaptation_differences`.
-- survived_change: As in `adaptation_differences`.
-- flow_lo: Lower end of the 95% interval of `flow_change`.
-- flow_hi: Upper end of that interval.
-- flow_verdict: On this arm, by the flow score: `better`, `worse` or `not distinguished`.
-- band_lo: Lower end of the 95% interval of `in_band_change`.
-- band_hi: Upper end of that interval.
-- band_verdict: The same as `flow_verdict`, by the share in the band.

WITH tested AS (
    SELECT *, bonferroni_factor(count(*) OVER (PARTITION BY run_id)) AS factor
    FROM adaptation_differences
    WHERE baseline = 'inferred' AND tier IS NULL
)

SELECT
    run_id, arm, flow_change, in_band_change, survived_change,
    widened(flow_change, flow_change_lo, factor) AS flow_lo,
    widened(flow_change, flow_change_hi, factor) AS flow_hi,
    sign_verdict(flow_lo, flow_hi, 'worse', 'better') AS flow_verdict,
    greatest(widened(in_band_change, in_band_change_lo, factor), -1) AS band_lo,
    least(widened(in_band_change, in_band_change_hi, factor), 1) AS band_hi,
    sign_verdict(band_lo, band_hi, 'better', 'worse') AS band_verdict
FROM tested
