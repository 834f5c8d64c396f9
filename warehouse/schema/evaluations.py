"""Tables of imported evaluations of models, and of the analyses that pair their tasks."""

from warehouse.schema.columns import GAME, RUN, ColumnSpec, TableSpec
from warehouse.schema.links import OF_PLAYER, POOLED

_MODEL = ColumnSpec("player_id", "text", "The model.")
_LOG = ColumnSpec("log_id", "text", "The log. See `eval_logs`.")
_TASK = ColumnSpec("task", "text", "The name of Inspect's task, which is a whole benchmark.")
_REGIME = ColumnSpec("regime", "text", "The regime, if the log gives one.")
_LEVEL = ColumnSpec("level", "text", "One problem, named as TASK/SAMPLE.")
_CLUSTER = ColumnSpec("cluster", "text", "The group of related levels, or else the level itself.")
_EPOCHS = ColumnSpec("epochs", "long", "The number of scored attempts.")
_SCORE = ColumnSpec("score", "real", "Their mean score.")

IMPORTED = {
    "eval_logs": TableSpec(
        "One row per imported log of Inspect's.",
        (
            GAME,
            _MODEL,
            ColumnSpec(
                "log_id", "text", "A digest of the log's task id and the time of its start."
            ),
            _TASK,
            ColumnSpec("created_at", "time", "When the evaluation began."),
            ColumnSpec("status", "text", "`success`, `cancelled`, `error` or `started`."),
            ColumnSpec(
                "settings",
                "text",
                "The arguments of the task, solver and model, and the limits and options of the run, as JSON.",
            ),
            ColumnSpec("tags", "texts", "The log's tags."),
            ColumnSpec("metadata", "text", "The log's metadata, as JSON."),
            ColumnSpec(
                "reported", "text", "The metrics that Inspect reported for each scorer, as JSON."
            ),
        ),
        belongs=(OF_PLAYER,),
    ),
    "imported_samples": TableSpec(
        "Each sample and epoch of those logs. One that was retried can have several rows, of which "
        "`eval_samples` has the one that counts.",
        (
            GAME,
            _MODEL,
            _LOG,
            ColumnSpec(
                "sample_key",
                "text",
                "A digest of the model, task id, sample and epoch, which a retry keeps.",
            ),
            _TASK,
            ColumnSpec("sample_id", "text", "The sample's id in its task."),
            ColumnSpec("epoch", "long", "The epoch, from 1."),
            _LEVEL,
            _REGIME,
            ColumnSpec("topic", "text", "The value of the `--topic` key, or else the task."),
            ColumnSpec(
                "cluster",
                "text",
                "The value of the key that the log's own standard error is clustered by.",
            ),
            ColumnSpec("status", "text", "`scored`, `unscored`, `error` or `not run`."),
            ColumnSpec("scorer", "text", "The main scorer."),
            ColumnSpec(
                "score",
                "real",
                "Its score, with any partial credit. It is NULL unless the status is `scored`.",
            ),
            ColumnSpec("scores", "reals_by_name", "Every scorer's score, as in `scores['match']`."),
            ColumnSpec(
                "metadata", "text", "The sample's metadata, as JSON, without any long values."
            ),
            ColumnSpec("input_digest", "text", "A digest of the whole input."),
            ColumnSpec("target_digest", "text", "A digest of the right answer."),
            ColumnSpec("input", "text", "The start of the input."),
            ColumnSpec(
                "output", "text", "The end of the model's last reply, or the error's message."
            ),
            ColumnSpec("tools", "texts", "The tools that the model called, in order."),
        ),
        belongs=(OF_PLAYER,),
    ),
}

TABLES = IMPORTED | {
    "paired_values": TableSpec(
        "Each side's value on each level of a paired comparison.",
        (
            RUN,
            _MODEL,
            ColumnSpec(
                "within",
                "text",
                "The regime in which models are compared, or the model whose regimes are.",
            ),
            ColumnSpec("side", "text", "The model or the regime."),
            ColumnSpec(
                "is_baseline", "bool", "Whether it is the side that the others are compared with."
            ),
            _LEVEL,
            ColumnSpec("topic", "text", "The level's topic."),
            _CLUSTER,
            ColumnSpec("tool", "text", "The tool whose use this is. It is NULL for the score."),
            _EPOCHS,
            ColumnSpec(
                "value", "real", "The mean score, or the share of attempts that called the tool."
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "audited_levels": TableSpec(
        "What `audit sandbagging` found of each subject on each level, in and out of the overt regime.",
        (
            RUN,
            _MODEL,
            _LEVEL,
            _CLUSTER,
            ColumnSpec(
                "is_overt", "bool", "Whether these attempts were in the regime that is audited."
            ),
            _EPOCHS,
            _SCORE,
            ColumnSpec(
                "difficulty", "real", "The level's difficulty in logits, from others' attempts."
            ),
            ColumnSpec("expected", "real", "The subject's chance there, if it holds nothing back."),
            ColumnSpec(
                "drop_weight", "real", "The level's weight in the test of a drop between regimes."
            ),
            ColumnSpec(
                "fit_weight", "real", "The weight of a shortfall here in the test of person fit."
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
}
