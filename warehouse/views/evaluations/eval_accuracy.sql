-- Each model's mean score: one row per game, model, regime, task and scorer. Epochs are averaged within each sample
-- first, as Inspect does by default.
-- regime: The regime, if the logs give one.
-- task: The name of Inspect's task.
-- scorer: The scorer, or `scorer.key` for a part of a score that is a dictionary.
-- is_main: Whether it is the scorer that attempts and comparisons use.
-- levels: The number of samples that it scored in at least one epoch.
-- scored: The number of samples and epochs that it scored.
-- errors: The number that ended in an error.
-- unscored: The number that ran, and that it did not score.
-- not_run: The number that a cancelled or failed evaluation never reached.
-- accuracy: The mean score.
-- standard_error: Its standard error, over samples.
-- accuracy_lo: The lower end of its 95% interval: Wilson's if every score is 0 or 1, and otherwise Student's.
-- accuracy_hi: The upper end of that interval.

WITH samples AS (SELECT game, player_id, regime, task, level, status, scorer, scores FROM eval_samples),

scorers AS (
    SELECT DISTINCT game, player_id, task, unnest(list_append(map_keys(scores), scorer)) AS name FROM samples
),

by_level AS (
    SELECT
        game, player_id, regime, task, name, level,
        bool_or(name = scorer) AS is_main,
        avg(scores[name]) AS score,
        count(scores[name]) AS scored,
        count(*) FILTER (status = 'error') AS errors,
        count(*) FILTER (status = 'not run') AS not_run,
        count(*) AS epochs
    FROM samples
    JOIN scorers USING (game, player_id, task)
    GROUP BY game, player_id, regime, task, name, level
    QUALIFY name IS NOT NULL OR count(name) OVER (PARTITION BY game, player_id, task) = 0
),

summed AS (
    SELECT
        game, player_id, regime, task,
        name AS scorer,
        coalesce(bool_or(is_main), name IS NULL) AS is_main,
        count(score) AS levels,
        sum(scored)::BIGINT AS scored,
        sum(errors)::BIGINT AS errors,
        sum(epochs - scored - errors - not_run)::BIGINT AS unscored,
        sum(not_run)::BIGINT AS not_run,
        avg(score) AS accuracy,
        stddev_samp(score) / sqrt(levels) AS standard_error,
        bool_and(score IN (0, 1)) AS is_rate
    FROM by_level
    GROUP BY game, player_id, regime, task, name
)

SELECT
    * EXCLUDE (is_rate),
    if(is_rate, wilson(accuracy, levels, z95(), -1), accuracy - t95(nullif(levels, 1) - 1) * standard_error) AS accuracy_lo,
    if(is_rate, wilson(accuracy, levels, z95(), 1), accuracy + t95(nullif(levels, 1) - 1) * standard_error) AS accuracy_hi
FROM summed
