"""Tables of what is known of people apart from their play, and of the analyses that use it."""

from warehouse.schema.columns import GAME, RUN, TRAIT, ColumnSpec, TableSpec
from warehouse.schema.links import OF_PLAYER, OF_RUN, POOLED

_PLAYER = ColumnSpec("player_id", "text")
_VARIABLE, _CATEGORY = ColumnSpec("variable", "text"), ColumnSpec("category", "text")
_SIDE = ColumnSpec("side", "text", "The experiment's arm, or another group.")

TABLES = {
    "imported_variables": TableSpec(
        "The cells that `import --people` stored: one row per person and column. If a later import changes a "
        "cell, it adds another row. `person_variables` has the latest.",
        (
            GAME,
            _PLAYER,
            _VARIABLE,
            ColumnSpec("revision", "long", "The number of the import within the game, from 1."),
            ColumnSpec("text", "text", "The cell as it was written. It is NULL if it was blank."),
            ColumnSpec("number", "real", "The cell as a number, if its column holds numbers."),
        ),
        belongs=(OF_PLAYER,),
    ),
    "run_conditions": TableSpec(
        "The `--where` of each run that had one.",
        (
            RUN,
            GAME,
            ColumnSpec(
                "condition",
                "text",
                "The condition, in SQL. A digest stands for each player's name.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_RUN,),
    ),
    "left_out": TableSpec(
        "The people whom each run left out, and why.",
        (RUN, GAME, _PLAYER, ColumnSpec("reason", "text", "The reason, in words.")),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "related_values": TableSpec(
        "The value that `relate` used for each person and variable.",
        (
            RUN,
            _PLAYER,
            _VARIABLE,
            _CATEGORY,
            ColumnSpec("value", "real", "The number, or for a category 1 if the person is in it."),
            ColumnSpec(
                "is_predicted",
                "bool",
                "Whether the model predicts the person. It is NULL if that was not checked.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "related_estimates": TableSpec(
        "Each person's profile at the time of a `relate`, from which the plain correlation is computed.",
        (RUN, _PLAYER, TRAIT, ColumnSpec("estimate", "real")),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "relation_draws": TableSpec(
        "Posterior draws of the relation between each trait and variable. `relations` summarises them.",
        (
            RUN,
            ColumnSpec(
                "sample",
                "text",
                "`everyone`, or `predicted` for the refit to those whom the model predicts.",
            ),
            ColumnSpec("policy", "text"),
            TRAIT,
            _VARIABLE,
            _CATEGORY,
            ColumnSpec("baseline", "text", "The category that `category` is compared with."),
            ColumnSpec("players", "long"),
            ColumnSpec("correlation", "real", "The correlation, with any covariates held fixed."),
            ColumnSpec(
                "slope",
                "real",
                "The change in the trait for one unit of the variable, in residual standard deviations.",
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "compared_outcomes": TableSpec(
        "Each player's side and outcome in a `compare --outcome`.",
        (
            RUN,
            _PLAYER,
            _SIDE,
            ColumnSpec("outcome", "text", "The outcome's name."),
            ColumnSpec("value", "real", "The player's outcome. It is NULL if it is not known."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "compared_arms": TableSpec(
        "The sides of a `compare --outcome`, with the split that was intended.",
        (
            RUN,
            _SIDE,
            ColumnSpec("position", "long", "The side's place, from 0 for the baseline."),
            ColumnSpec(
                "intended_share", "real", "The share of the players that it was meant to get."
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "context_adjustments": TableSpec(
        "The change that `compare` found in each measure with its context held fixed.",
        (
            RUN,
            ColumnSpec("kind", "text"),
            ColumnSpec("option", "text"),
            TRAIT,
            ColumnSpec("side", "text", "The group, regime or period."),
            ColumnSpec("covariates", "texts", "What was held fixed."),
            ColumnSpec(
                "inseparable",
                "texts",
                "What could not be held fixed, since it changes with the side.",
            ),
            ColumnSpec(
                "change", "real", "The adjusted change. It is NULL if nothing was held fixed."
            ),
            ColumnSpec("standard_error", "real", "Its standard error."),
            ColumnSpec(
                "t",
                "real",
                "The change over its standard error, on the scale on which it is tested.",
            ),
            ColumnSpec("df", "long", "The degrees of freedom of `t`."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
}
