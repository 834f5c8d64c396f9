-- How much uncertainty one test session leaves, for the readers that give intervals.
-- width_share: The mean width of the 90% credible interval, as a share of the range of the true values.

SELECT run_id, reader_id, trait, avg(hi - lo) / nullif(max(truth) - min(truth), 0) AS width_share
FROM scored_readings
WHERE split = 'test'
GROUP BY run_id, reader_id, trait
HAVING width_share IS NOT NULL
