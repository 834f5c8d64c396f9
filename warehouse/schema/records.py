"""Tables of games, levels and the sessions that were played."""

from warehouse.schema.columns import GAME, SEQ, SESSION, TIME, TRAIT, VERSION, ColumnSpec, TableSpec
from warehouse.schema.links import OF_LEVEL, OF_PLAYER, OF_SESSION, OF_VERSION

TABLES: dict[str, TableSpec] = {
    "game_descriptions": TableSpec(
        "Every description that a game version has been given. `games` has the current ones.",
        (
            GAME,
            VERSION,
            ColumnSpec("described_at", "time", "When the description was stored."),
            ColumnSpec(
                "spec", "text", "The game's traits, measures, features and wording, as JSON."
            ),
        ),
        belongs=(OF_VERSION,),
    ),
    "levels": TableSpec(
        "One row per level that has been played.",
        (
            ColumnSpec("level", "text", "A built-in name, or the level's name and a digest of it."),
            GAME,
            VERSION,
            ColumnSpec("spec", "text", "The level, as JSON."),
        ),
        key=("game", "game_version", "level"),
        belongs=(OF_LEVEL, OF_VERSION),
    ),
    "sessions": TableSpec(
        "One row per session.",
        (
            ColumnSpec(
                "session_id",
                "text",
                "The session's opaque identifier. For a simulated session it is a digest of the inputs.",
            ),
            ColumnSpec("player_id", "text"),
            GAME,
            VERSION,
            ColumnSpec(
                "source",
                "text",
                "Where the session came from: `simulated`, `imported`, `human`, or `scripted` for live play by a "
                "program.",
            ),
            ColumnSpec("level", "text"),
            ColumnSpec("policy", "text"),
            ColumnSpec(
                "regime", "text", "The setting that the session was played in, if that is known."
            ),
            ColumnSpec("seed", "long", "The seed of the game's randomness and of the bot's."),
            ColumnSpec(
                "started_at",
                "time",
                "The wall-clock time at which the session started. It is NULL for a simulated session.",
            ),
            ColumnSpec("duration_s", "real", "The session's length, in seconds of game time."),
            ColumnSpec(
                "outcome",
                "text",
                "How the session ended. The shooter has WIN, LOSS, TIMEOUT and ABANDONED.",
            ),
        ),
        key=("session_id",),
        belongs=(OF_SESSION, OF_PLAYER),
    ),
    "truth": TableSpec(
        "The true traits of simulated players: one row per session and trait. Readers are given them only for "
        "training sessions.",
        (
            SESSION,
            TRAIT,
            ColumnSpec(
                "value", "real", "The value that the bot was given, in the trait's own units."
            ),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "decisions": TableSpec(
        "One row per decision, including offers that were declined.",
        (
            GAME,
            SESSION,
            SEQ,
            ColumnSpec(
                "t_s", "real", "When the offer opened, in seconds from the session's start."
            ),
            ColumnSpec("kind", "text", "The kind of decision: what the choice was about."),
            ColumnSpec("offered", "texts", "The options that were on offer."),
            ColumnSpec("chosen", "text", "The option that was chosen."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "choice_counts": TableSpec(
        "The rows of `decisions`, counted by session and option. A session that later imports have added to "
        "has several rows for an option.",
        (
            SESSION,
            ColumnSpec("kind", "text"),
            ColumnSpec("option", "text"),
            ColumnSpec(
                "offered", "long", "The number of decisions in which the option was on offer."
            ),
            ColumnSpec("taken", "long", "The number of decisions in which it was chosen."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "events": TableSpec(
        "One row per event in a session, such as a hit or a pickup.",
        (
            GAME,
            SESSION,
            SEQ,
            TIME,
            ColumnSpec("kind", "text", "What happened."),
            ColumnSpec(
                "value",
                "real",
                "The number that goes with the event, such as the HP that was left.",
            ),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "windows": TableSpec(
        "One row per time window of a session. In the shooter, a window is ten seconds.",
        (
            GAME,
            SESSION,
            TIME,
            ColumnSpec(
                "duration_s",
                "real",
                "The window's length, in seconds. A session's last window may be shorter.",
            ),
            ColumnSpec(
                "measures",
                "reals_by_name",
                "The counts in the window, by name, as in `measures['hits']`.",
            ),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "measures": TableSpec(
        "One row per session and measure, which is something that the game counts. Features are computed from "
        "these.",
        (
            GAME,
            VERSION,
            SESSION,
            ColumnSpec("measure", "text"),
            ColumnSpec("value", "real", "The session's total."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
}
