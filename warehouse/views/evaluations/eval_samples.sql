-- Each sample and epoch of the imported evaluations, once. Of a retried one, this is the row that got furthest.
-- log_id: The log. See `eval_logs`.
-- sample_key: A digest of the model, task id, sample and epoch, which a retry keeps.
-- task: The name of Inspect's task, which is a whole benchmark.
-- sample_id: The sample's id in its task.
-- epoch: The epoch, from 1.
-- level: One problem, named as TASK/SAMPLE.
-- regime: The regime, if the log gives one.
-- topic: The value of the `--topic` key, or else the task.
-- cluster: The value of the key that the log's own standard error is clustered by.
-- status: `scored`, `unscored`, `error` or `not run`.
-- scorer: The main scorer.
-- score: Its score, with any partial credit. It is NULL unless the status is `scored`.
-- scores: Every scorer's score, as in `scores['match']`.
-- metadata: The sample's metadata, as JSON, without any long values.
-- input_digest: A digest of the whole input.
-- target_digest: A digest of the right answer.
-- input: The start of the input.
-- output: The end of the model's last reply, or the error's message.
-- tools: The tools that the model called, in order.

FROM imported_samples
QUALIFY row_number() OVER (
    PARTITION BY game, sample_key ORDER BY list_position(['scored', 'unscored', 'error', 'not run'], status), log_id
) = 1
