"""Games, levels and what was played."""

from warehouse.schema.columns import GAME, SEQ, SESSION, TIME, TRAIT, VERSION, ColumnSpec, TableSpec
from warehouse.schema.links import OF_LEVEL, OF_PLAYER, OF_SESSION, OF_VERSION

TABLES: dict[str, TableSpec] = {
    "game_descriptions": TableSpec(
        "Every description that a game version has been given. `games` has the current ones.",
        (
            GAME,
            VERSION,
            ColumnSpec("described_at", "time", "When it was stored."),
            ColumnSpec("spec", "text", "Traits, measures, features and wording, as JSON."),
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
            ColumnSpec("session_id", "text", "Opaque. A simulated one is a digest of its inputs."),
            ColumnSpec("player_id", "text"),
            GAME,
            VERSION,
            ColumnSpec(
                "source",
                "text",
                "`simulated`, `imported`, `human`, or `scripted` for a test's play.",
            ),
            ColumnSpec("level", "text"),
            ColumnSpec("policy", "text"),
            ColumnSpec("regime", "text", "The setting it was played in, where that is known."),
            ColumnSpec("seed", "long", "Seeds the world and the bot."),
            ColumnSpec("started_at", "time", "Wall-clock start. NULL for a simulated session."),
            ColumnSpec("duration_s", "real", "Length in seconds of game time."),
            ColumnSpec(
                "outcome", "text", "How it ended. The shooter has WIN, LOSS, TIMEOUT and ABANDONED."
            ),
        ),
        key=("session_id",),
        belongs=(OF_SESSION, OF_PLAYER),
    ),
    "truth": TableSpec(
        "One row per simulated session and trait. Readers get it for training sessions only.",
        (
            SESSION,
            TRAIT,
            ColumnSpec("value", "real", "The bot's setting, in the trait's own units."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "decisions": TableSpec(
        "One row per choice, declined offers included.",
        (
            GAME,
            SESSION,
            SEQ,
            ColumnSpec(
                "t_s", "real", "When the offer opened, in seconds from the session's start."
            ),
            ColumnSpec("kind", "text", "What the choice was about."),
            ColumnSpec("offered", "texts", "The options."),
            ColumnSpec("chosen", "text", "The option taken."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "choice_counts": TableSpec(
        "`decisions`, counted by session and option. A session whose log has grown has several rows.",
        (
            SESSION,
            ColumnSpec("kind", "text"),
            ColumnSpec("option", "text"),
            ColumnSpec("offered", "long", "Decisions in which it was on offer."),
            ColumnSpec("taken", "long", "Those in which it was chosen."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "events": TableSpec(
        "One row per thing that happened, such as a hit or a pickup.",
        (
            GAME,
            SESSION,
            SEQ,
            TIME,
            ColumnSpec("kind", "text", "What happened."),
            ColumnSpec("value", "real", "The number that goes with it, such as the HP left."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "windows": TableSpec(
        "One row per stretch of a session: ten seconds in the shooter.",
        (
            GAME,
            SESSION,
            TIME,
            ColumnSpec("duration_s", "real", "The window's length. The last may be short."),
            ColumnSpec(
                "measures", "reals_by_name", "What was counted in it, as `measures['hits']`."
            ),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "measures": TableSpec(
        "One row per session and thing counted. Features are ratios of these.",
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
