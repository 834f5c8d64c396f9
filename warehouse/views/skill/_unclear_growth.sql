-- The fits of the skill model that found no growth with practice, in a log that could have hidden a good deal.
-- hidden_growth: The logits that a player could gain in 100 attempts without it being found.

SELECT run_id, 3 * free_sd * ln(100) AS hidden_growth
FROM skill_parameters
WHERE parameter = 'practice' AND abs(effect) < free_sd AND hidden_growth > 0.5
