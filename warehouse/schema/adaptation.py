"""Generated levels, and what adapting them to players gave."""

from warehouse.schema.columns import GAME, RUN, SESSION, TRAIT, ColumnSpec, TableSpec
from warehouse.schema.links import OF_LEVEL, OF_LIVE_PLAYER, OF_PLAYER, OF_RUN, OF_SESSION, POOLED

_LEVEL, _ROUND = ColumnSpec("level", "text"), ColumnSpec("round", "int")
_TARGET = ColumnSpec("target", "real", "The difficulty D that was asked for.")

TABLES = {
    "generated_levels": TableSpec(
        "One row per level that was ordered and made. The level itself is in `levels`.",
        (
            ColumnSpec("order_id", "text", "A digest of the profile, target, seed and director."),
            _LEVEL,
            ColumnSpec("player_id", "text", "Whom `generate` made it for, if anyone."),
            ColumnSpec(
                "director", "text", "`procedural`, `staircase`, or `llm:` and the model's name."
            ),
            ColumnSpec("profile", "reals_by_name", "The traits that it was made for."),
            _TARGET,
            ColumnSpec("draft_difficulty", "real", "D as first built. NULL if it was not refined."),
            ColumnSpec("difficulty", "real", "D on the plays that ended refinement."),
            ColumnSpec("rounds", "int", "Rounds of probe plays."),
            ColumnSpec(
                "reached", "bool", "False if the target was out of reach, and this is nearest."
            ),
            ColumnSpec("draft", "text", "The director's draft, as JSON."),
        ),
        key=("order_id",),
        belongs=(OF_LIVE_PLAYER, OF_LEVEL),
    ),
    "surface_fits": TableSpec(
        "The response surface that each `surface` or `knob` run fitted.",
        (RUN, ColumnSpec("parameters", "text", "Its coefficients, as JSON.")),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "surface_predictions": TableSpec(
        "What the surface predicts for each session of its battery.",
        (
            RUN,
            SESSION,
            ColumnSpec("fire_rate", "real", "The fire setting that the level was ordered with."),
            ColumnSpec("predicted", "real", "Hits a minute."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
    "refinement_checks": TableSpec(
        "D measured again on fresh seeds, before and after refinement.",
        (
            RUN,
            _LEVEL,
            _TARGET,
            ColumnSpec("draft_difficulty", "real", "D of the unrefined level."),
            ColumnSpec("difficulty", "real", "D of the refined one."),
            ColumnSpec(
                "probe_bias", "real", "What was taken off both: the standard level's D less 0.5."
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "run_players": TableSpec(
        "The simulated players of each run of the arms or the replay loop.",
        (
            RUN,
            ColumnSpec("player_id", "text"),
            ColumnSpec("kind", "text", "`steady`, `learner`, `tiring` or `sudden`."),
            ColumnSpec("tier", "real"),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "player_offsets": TableSpec(
        "After each session: how far its player's results fall from what their profile predicts, and what comes next.",
        (
            RUN,
            SESSION,
            ColumnSpec(
                "shift",
                "real",
                "The offset: the log of hits over those predicted, or for a knob, how much harder it plays for them.",
            ),
            ColumnSpec("shift_sd", "real", "Its standard deviation."),
            ColumnSpec("next_difficulty", "real", "What the profile and the offset call for."),
            ColumnSpec("reachable", "bool", "False if even that is expected to miss the band."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "round_truths": TableSpec(
        "The traits behind each session of a replay run, on the scale of its profiles.",
        (RUN, SESSION, TRAIT, ColumnSpec("quantile", "real", "Of the trait's prior.")),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "imported_outcomes": TableSpec(
        "How each imported session went. One whose figures changed in a later import has a row for each.",
        (
            SESSION,
            GAME,
            ColumnSpec("player_id", "text"),
            ColumnSpec("started_at", "time", "The time of its first row, if the log has dates."),
            ColumnSpec("position", "long", "Order of appearance, over all imports."),
            ColumnSpec("difficulty", "real", "From 0 to 1."),
            ColumnSpec("value", "real", "Of the challenge's measure."),
            ColumnSpec("outcome", "text", "How it ended."),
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
            ColumnSpec("session_id", "text", "The session played in that round."),
            TRAIT,
            ColumnSpec("alpha", "real"),
            ColumnSpec("beta", "real"),
        ),
        owner="run_rounds",
        belongs=(OF_SESSION, OF_PLAYER, OF_RUN),
    ),
}
