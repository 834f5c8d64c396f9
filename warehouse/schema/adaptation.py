"""Tables of generated levels, and of the results of adapting them to players."""

from warehouse.schema.columns import GAME, RUN, SESSION, TRAIT, ColumnSpec, TableSpec
from warehouse.schema.links import OF_LEVEL, OF_LIVE_PLAYER, OF_PLAYER, OF_RUN, OF_SESSION, POOLED

_LEVEL, _ROUND = ColumnSpec("level", "text"), ColumnSpec("round", "int")
_TARGET = ColumnSpec("target", "real", "The difficulty that was requested.")

TABLES = {
    "generated_levels": TableSpec(
        "One row per level that was requested from the generator. The level itself is in `levels`.",
        (
            ColumnSpec("order_id", "text", "A digest of the profile, target, seed and director."),
            _LEVEL,
            ColumnSpec(
                "player_id", "text", "The player that `generate` made the level for, if any."
            ),
            ColumnSpec(
                "director",
                "text",
                "What drafted the level: `procedural`, `staircase`, or `llm:` and a model's name.",
            ),
            ColumnSpec("profile", "reals_by_name", "The traits that the level was made for."),
            _TARGET,
            ColumnSpec(
                "draft_difficulty",
                "real",
                "The measured difficulty before refinement. It is NULL if the level was not refined.",
            ),
            ColumnSpec(
                "difficulty",
                "real",
                "The difficulty that was measured in the last round of refinement.",
            ),
            ColumnSpec("rounds", "int", "The number of rounds of trial play that refinement took."),
            ColumnSpec(
                "reached",
                "bool",
                "Whether the target was within reach. If not, this level is the nearest to it.",
            ),
            ColumnSpec("draft", "text", "The director's draft, as JSON."),
        ),
        key=("order_id",),
        belongs=(OF_LIVE_PLAYER, OF_LEVEL),
    ),
    "surface_fits": TableSpec(
        "The response surface that each `surface` or `knob` run fitted. It predicts the challenge's measure "
        "from a player's traits and a level's difficulty.",
        (RUN, ColumnSpec("parameters", "text", "The surface's coefficients, as JSON.")),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "surface_predictions": TableSpec(
        "The response surface's prediction for each session of the run that fitted it.",
        (
            RUN,
            SESSION,
            ColumnSpec("fire_rate", "real", "The rate of fire that was requested for the level."),
            ColumnSpec("predicted", "real", "The predicted hits a minute."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
    "refinement_checks": TableSpec(
        "Each checked level's difficulty before and after refinement, measured again on fresh seeds.",
        (
            RUN,
            _LEVEL,
            _TARGET,
            ColumnSpec(
                "draft_difficulty", "real", "The difficulty of the level before refinement."
            ),
            ColumnSpec("difficulty", "real", "The difficulty of the level after refinement."),
            ColumnSpec(
                "probe_bias",
                "real",
                "The correction that was subtracted from both: the standard level's measured difficulty minus 0.5.",
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "run_players": TableSpec(
        "One row per simulated player of each adaptation run or replay run.",
        (
            RUN,
            ColumnSpec("player_id", "text"),
            ColumnSpec(
                "kind",
                "text",
                "How the player changes over rounds: `steady`, `learner`, `tiring` or `sudden`.",
            ),
            ColumnSpec("tier", "real"),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "replayed_rates": TableSpec(
        "For a challenge that is a yes or no, the win rate behind each simulated session of an experiment.",
        (
            RUN,
            SESSION,
            ColumnSpec(
                "win_rate",
                "real",
                "The measure's mean when the same player plays the same level 30 more times.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "player_offsets": TableSpec(
        "The player's offset after each session, and the difficulty that it calls for next. The offset is how "
        "far their results lie from what their profile predicts.",
        (
            RUN,
            SESSION,
            ColumnSpec(
                "shift",
                "real",
                "The offset. In the shooter it is the log of the ratio of observed to predicted hits. For a game with "
                "a difficulty knob, it is how much harder the game plays for this player.",
            ),
            ColumnSpec("shift_sd", "real", "The standard deviation of the offset."),
            ColumnSpec(
                "next_difficulty",
                "real",
                "The difficulty that the profile and the offset call for.",
            ),
            ColumnSpec(
                "reachable",
                "bool",
                "Whether that difficulty is expected to bring the player inside the flow band.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "round_truths": TableSpec(
        "The true traits behind each session of a replay run, on the same scale as its profiles.",
        (
            RUN,
            SESSION,
            TRAIT,
            ColumnSpec("quantile", "real", "The true value, as a quantile of the trait's prior."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "imported_outcomes": TableSpec(
        "How each imported session went. A session whose figures changed in a later import has a row for each "
        "import.",
        (
            SESSION,
            GAME,
            ColumnSpec("player_id", "text"),
            ColumnSpec(
                "started_at", "time", "The time of the session's first row, if the log has dates."
            ),
            ColumnSpec("position", "long", "The order of appearance, over all imports."),
            ColumnSpec("difficulty", "real", "The session's difficulty, from 0 to 1."),
            ColumnSpec("value", "real", "The session's value of the challenge's measure."),
            ColumnSpec("outcome", "text", "How the session ended."),
        ),
        belongs=(OF_SESSION, OF_PLAYER),
    ),
    "run_rounds": TableSpec(
        "The rounds that each run has completed.",
        (RUN, _ROUND),
        key=("run_id", "round"),
        belongs=(OF_RUN,),
    ),
    "round_profiles": TableSpec(
        "Each player's profile after each round of a replay or probing run.",
        (
            RUN,
            _ROUND,
            ColumnSpec("arm", "text"),
            ColumnSpec("player_id", "text"),
            ColumnSpec("session_id", "text", "The session that was played in that round."),
            TRAIT,
            ColumnSpec("alpha", "real"),
            ColumnSpec("beta", "real"),
        ),
        owner="run_rounds",
        belongs=(OF_SESSION, OF_PLAYER, OF_RUN),
    ),
}
