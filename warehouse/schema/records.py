"""Games, levels and what was played."""

from warehouse.schema.columns import GAME, SEQ, SESSION, TIME, TRAIT, VERSION, Column, Table
from warehouse.schema.links import OF_LEVEL, OF_PLAYER, OF_SESSION, OF_VERSION

TABLES: dict[str, Table] = {
    "game_descriptions": Table(
        "Every description that a game version has been given. `games` has the current ones.",
        (
            GAME,
            VERSION,
            Column("described_at", "time", "When it was stored."),
            Column("spec", "text", "Traits, measures, features and wording, as JSON."),
        ),
        belongs=(OF_VERSION,),
    ),
    "levels": Table(
        "One row per level that has been played.",
        (
            Column("level", "text", "A built-in name, or the level's name and a digest of it."),
            GAME,
            VERSION,
            Column("spec", "text", "The level, as JSON."),
        ),
        key=("game", "game_version", "level"),
        belongs=(OF_LEVEL, OF_VERSION),
    ),
    "sessions": Table(
        "One row per session.",
        (
            Column("session_id", "text", "Opaque. A simulated one is a digest of its inputs."),
            Column("player_id", "text"),
            GAME,
            VERSION,
            Column(
                "source",
                "text",
                "`simulated`, `imported`, `human`, or `scripted` for a test's play.",
            ),
            Column("level", "text"),
            Column("policy", "text"),
            Column("regime", "text", "The setting it was played in, where that is known."),
            Column("seed", "long", "Seeds the world and the bot."),
            Column("started_at", "time", "Wall-clock start. NULL for a simulated session."),
            Column("duration_s", "real", "Length in seconds of game time."),
            Column(
                "outcome", "text", "How it ended. The shooter has WIN, LOSS, TIMEOUT and ABANDONED."
            ),
        ),
        key=("session_id",),
        belongs=(OF_SESSION, OF_PLAYER),
    ),
    "truth": Table(
        "One row per simulated session and trait. Readers get it for training sessions only.",
        (SESSION, TRAIT, Column("value", "real", "The bot's setting, in the trait's own units.")),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "decisions": Table(
        "One row per choice, declined offers included.",
        (
            GAME,
            SESSION,
            SEQ,
            Column("t_s", "real", "When the offer opened, in seconds from the session's start."),
            Column("kind", "text", "What the choice was about."),
            Column("offered", "texts", "The options."),
            Column("chosen", "text", "The option taken."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "choice_counts": Table(
        "`decisions`, counted by session and option. A session whose log has grown has several rows.",
        (
            SESSION,
            Column("kind", "text"),
            Column("option", "text"),
            Column("offered", "long", "Decisions in which it was on offer."),
            Column("taken", "long", "Those in which it was chosen."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "events": Table(
        "One row per thing that happened, such as a hit or a pickup.",
        (
            GAME,
            SESSION,
            SEQ,
            TIME,
            Column("kind", "text", "What happened."),
            Column("value", "real", "The number that goes with it, such as the HP left."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "windows": Table(
        "One row per stretch of a session: ten seconds in the shooter.",
        (
            GAME,
            SESSION,
            TIME,
            Column("duration_s", "real", "The window's length. The last may be short."),
            Column("measures", "reals_by_name", "What was counted in it, as `measures['hits']`."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "measures": Table(
        "One row per session and thing counted. Features are ratios of these.",
        (
            GAME,
            VERSION,
            SESSION,
            Column("measure", "text"),
            Column("value", "real", "The session's total."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
}
