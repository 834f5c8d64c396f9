"""Tables of imported attempts at levels, and of the skill model's fits to them."""

from warehouse.schema.columns import GAME, READER_ID, RUN, SEQ, SESSION, TIME, ColumnSpec, TableSpec
from warehouse.schema.links import OF_PLAYER, OF_RUN, OF_SESSION, POOLED

_PLAYER = ColumnSpec("player_id", "text")
_LEVEL = ColumnSpec("level", "text", "The level, puzzle or question, as the log names it.")
_ATTEMPTS = ColumnSpec("attempts", "int", "The number of attempts that the row counts.")
_WINS = ColumnSpec("wins", "int", "The number of those attempts that were won.")

TABLES = {
    "attempts": TableSpec(
        "One row per row of a log of attempts. A session holds either attempts or decisions, never both.",
        (
            GAME,
            SESSION,
            SEQ,
            TIME,
            _LEVEL,
            ColumnSpec("topic", "text", "The value in the `--topic` column, if there was one."),
            _ATTEMPTS,
            _WINS,
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "skill_fits": TableSpec(
        "One row per fit of the skill model.",
        (
            RUN,
            READER_ID,
            ColumnSpec("players", "long"),
            ColumnSpec("attempts", "long", "The number of attempts that were fitted."),
            ColumnSpec(
                "topic_slots", "int", "How many of a player's latest topics are remembered."
            ),
            ColumnSpec("jump_rate", "real", "The probability that skill jumps after an attempt."),
            ColumnSpec("has_sessions", "bool", "Whether any player has more than one session."),
            ColumnSpec("converged", "bool", "Whether the fit converged."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "skill_parameters": TableSpec(
        "The parameters of the skill model that all players share: one row per fit and parameter.",
        (
            RUN,
            ColumnSpec("parameter", "text", "A part of skill, or a fixed effect."),
            ColumnSpec(
                "variance",
                "real",
                "For a part of skill, its variance. For `drift`, that of one attempt.",
            ),
            ColumnSpec(
                "effect",
                "real",
                "For a fixed effect, the logits gained for each unit of the logarithm of one plus its count.",
            ),
            ColumnSpec("effect_sd", "real", "The posterior standard deviation of `effect`."),
            ColumnSpec(
                "free_sd",
                "real",
                "The same if the effect is taken to be there. An effect under about three times this is set to zero.",
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "level_fits": TableSpec(
        "The skill model's fit for each level. `level_difficulty` presents it.",
        (
            RUN,
            _LEVEL,
            ColumnSpec("topic", "text", "The topic that most of the level's rows have."),
            ColumnSpec("attempts", "long", "The number of its attempts that were fitted."),
            ColumnSpec(
                "met_after", "real", "The mean number of other levels that players met before it."
            ),
            ColumnSpec("difficulty", "real", "The posterior mean of its difficulty, in logits."),
            ColumnSpec(
                "variance",
                "real",
                "The posterior variance of `difficulty`, given its players' skill.",
            ),
            ColumnSpec(
                "shared_variance",
                "real",
                "The further variance that it shares with its players' skill and with other levels.",
            ),
            ColumnSpec(
                "discrimination",
                "real",
                "The slope of the log odds of a win against skill. Its mean over the levels is 1.",
            ),
            ColumnSpec(
                "usual_ability",
                "real",
                "The skill of its usual player, apart from the growth that all players share.",
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "attempt_predictions": TableSpec(
        "For each row of the players who were held out of a fit, the chance of a win that each model gave.",
        (
            RUN,
            _PLAYER,
            _ATTEMPTS,
            _WINS,
            ColumnSpec("skill", "real", "The chance from the skill model."),
            ColumnSpec("elo", "real", "The chance from a tuned Elo rating."),
            ColumnSpec("win_rate", "real", "The chance from the level's win rate."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "compared_skill": TableSpec(
        "The change in skill that `compare` found between the first side and each other. `comparisons` presents it.",
        (
            RUN,
            ColumnSpec("side", "text", "The group, regime or period."),
            ColumnSpec(
                "is_paired", "bool", "Whether most players of the smaller side are on both."
            ),
            ColumnSpec("players", "long"),
            ColumnSpec("fewest_players", "long", "The number of them on the smaller side."),
            ColumnSpec("before", "real", "Their mean skill on the first side."),
            ColumnSpec("change", "real", "The estimated change, in logits."),
            ColumnSpec("standard_error", "real", "The posterior standard deviation of `change`."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "skill_tracks": TableSpec(
        "One row per run and player who was read, with their skill after each row of their attempts. "
        "`skill_history` presents it.",
        (
            RUN,
            GAME,
            _PLAYER,
            ColumnSpec("skill", "reals", "The posterior means, in logits."),
            ColumnSpec("sd", "reals", "The posterior standard deviations."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
}
