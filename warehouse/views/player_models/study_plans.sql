-- How many people a study needs for `relate` to find a correlation with one variable, from `plan`: one row per run,
-- trait and number of trials.
-- trials: The number of decisions that each person makes.
-- recovery: The correlation between the estimates and the true values, on the normal scale.
-- reliability: What one person is worth to `relate`, as a share of one whose traits are known exactly.
-- correlation: The true correlation that is to be found.
-- power: The wanted probability that it comes out `clear`, after Bonferroni's correction for the number of traits.
-- people: The number of people who are needed.
-- people_lo: The lower end of a 95% interval for `people`, from the simulation's own error.
-- people_hi: The upper end of that interval.

WITH planned AS (
    SELECT
        *,
        try_cast(json_extract_string(settings, '$.correlation') AS DOUBLE) AS correlation,
        try_cast(json_extract_string(settings, '$.power') AS DOUBLE) AS power,
        count(*) OVER (PARTITION BY run_id, trials) AS traits
    FROM planned_records
    JOIN run_starts USING (run_id)
),

-- The z that the estimate must be expected to reach. Measurement error attenuates the correlation that is seen.
needed AS (SELECT *, normal_isf(0.025 / traits) + normal_isf(1 - power) AS z FROM planned)

SELECT
    run_id, game, trait, trials, recovery, reliability, correlation, power,
    people_to_find(correlation * sqrt(reliability), z) AS people,
    people_to_find(correlation * sqrt(reliability_hi), z) AS people_lo,
    people_to_find(correlation * sqrt(reliability_lo), z) AS people_hi
FROM needed
