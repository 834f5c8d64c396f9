"""Generated levels, and what adapting them to players gave."""

from warehouse.schema.columns import GAME, RUN, SESSION, TRAIT, Column, Table
from warehouse.schema.links import OF_LEVEL, OF_LIVE_PLAYER, OF_PLAYER, OF_RUN, OF_SESSION, POOLED

_LEVEL, _ROUND = Column("level", "text"), Column("round", "int")
_TARGET = Column("target", "real", "The difficulty D that was asked for.")

TABLES = {
    "generated_levels": Table(
        "One row per level that was ordered and made. The level itself is in `levels`.",
        (
            Column("order_id", "text", "A digest of the profile, target, seed and director."),
            _LEVEL,
            Column("player_id", "text", "Whom `generate` made it for, if anyone."),
            Column(
                "director", "text", "`procedural`, `staircase`, or `llm:` and the model's name."
            ),
            Column("profile", "reals_by_name", "The traits that it was made for."),
            _TARGET,
            Column("draft_difficulty", "real", "D as first built. NULL if it was not refined."),
            Column("difficulty", "real", "D on the plays that ended refinement."),
            Column("rounds", "int", "Rounds of probe plays."),
            Column("reached", "bool", "False if the target was out of reach, and this is nearest."),
            Column("draft", "text", "The director's draft, as JSON."),
        ),
        key=("order_id",),
        belongs=(OF_LIVE_PLAYER, OF_LEVEL),
    ),
    "surface_fits": Table(
        "The response surface that each `surface` or `knob` run fitted.",
        (RUN, Column("parameters", "text", "Its coefficients, as JSON.")),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "surface_predictions": Table(
        "What the surface predicts for each session of its battery.",
        (
            RUN,
            SESSION,
            Column("fire_rate", "real", "The fire setting that the level was ordered with."),
            Column("predicted", "real", "Hits a minute."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
    "refinement_checks": Table(
        "D measured again on fresh seeds, before and after refinement.",
        (
            RUN,
            _LEVEL,
            _TARGET,
            Column("draft_difficulty", "real", "D of the unrefined level."),
            Column("difficulty", "real", "D of the refined one."),
            Column(
                "probe_bias", "real", "What was taken off both: the standard level's D less 0.5."
            ),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "run_players": Table(
        "The simulated players of each run of the arms or the replay loop.",
        (
            RUN,
            Column("player_id", "text"),
            Column("kind", "text", "`steady`, `learner`, `tiring` or `sudden`."),
            Column("tier", "real"),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "player_offsets": Table(
        "After each session: how far its player's results fall from what their profile predicts, and what comes next.",
        (
            RUN,
            SESSION,
            Column(
                "shift",
                "real",
                "The offset: the log of hits over those predicted, or for a knob, how much harder it plays for them.",
            ),
            Column("shift_sd", "real", "Its standard deviation."),
            Column("next_difficulty", "real", "What the profile and the offset call for."),
            Column("reachable", "bool", "False if even that is expected to miss the band."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "round_truths": Table(
        "The traits behind each session of a replay run, on the scale of its profiles.",
        (RUN, SESSION, TRAIT, Column("quantile", "real", "Of the trait's prior.")),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "imported_outcomes": Table(
        "How each imported session went. One whose figures changed in a later import has a row for each.",
        (
            SESSION,
            GAME,
            Column("player_id", "text"),
            Column("started_at", "time", "The time of its first row, if the log has dates."),
            Column("position", "long", "Order of appearance, over all imports."),
            Column("difficulty", "real", "From 0 to 1."),
            Column("value", "real", "Of the challenge's measure."),
            Column("outcome", "text", "How it ended."),
        ),
        belongs=(OF_SESSION, OF_PLAYER),
    ),
    "run_rounds": Table(
        "The rounds that each run has completed.",
        (RUN, _ROUND),
        key=("run_id", "round"),
        belongs=(OF_RUN,),
    ),
    "round_profiles": Table(
        "Each player's profile after each round of a replay or probing run.",
        (
            RUN,
            _ROUND,
            Column("arm", "text"),
            Column("player_id", "text"),
            Column("session_id", "text", "The session played in that round."),
            TRAIT,
            Column("alpha", "real"),
            Column("beta", "real"),
        ),
        owner="run_rounds",
        belongs=(OF_SESSION, OF_PLAYER, OF_RUN),
    ),
}
