"""Live play and the human study."""

from warehouse.schema.columns import SESSION, TRAIT, ColumnSpec, TableSpec
from warehouse.schema.links import NOBODY, OF_LEVEL, OF_LIVE_PLAYER, OF_SESSION

_PLAYER = ColumnSpec("player_id", "text")

TABLES = {
    "controls": TableSpec(
        "What a person pressed. With the session's level and seed, it gives the record again.",
        (
            SESSION,
            ColumnSpec(
                "pressed", "bytes", "Four bytes a frame: dx and dy (signed), missile, berserk."
            ),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "live_sessions": TableSpec(
        "The sessions that were played in a browser.",
        (SESSION, ColumnSpec("stage", "text")),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "live_lag": TableSpec(
        "How good each browser session's connection was.",
        (
            SESSION,
            ColumnSpec(
                "lag_ms", "real", "The median time for a scene to reach the page and be confirmed."
            ),
            ColumnSpec("worst_lag_ms", "real", "Its 95th percentile."),
            ColumnSpec(
                "stalls", "int", "Times that play was paused because nothing came for a second."
            ),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "live_profiles": TableSpec(
        "A player's profile after each level that they finished in a browser, as it is shown to them.",
        (
            _PLAYER,
            SESSION,
            TRAIT,
            *(ColumnSpec(name, "real") for name in ("estimate", "lo", "hi", "alpha", "beta")),
            ColumnSpec("evidence", "text", "From that level, in words."),
            ColumnSpec("unfamiliar", "bool", "Whether that level rang the alarm."),
        ),
        key=("session_id", "trait"),
        belongs=(OF_SESSION, OF_LIVE_PLAYER),
    ),
    "live_levels": TableSpec(
        "The levels made for each person.",
        (
            _PLAYER,
            ColumnSpec(
                "slot",
                "text",
                "The study's arm, or `after` and the session that it followed, and whether it is paced.",
            ),
            ColumnSpec("level", "text"),
            ColumnSpec("difficulty", "real", "The D that it was aimed at."),
            ColumnSpec("profile", "reals_by_name", "The traits that it was made for."),
        ),
        key=("player_id", "slot"),
        belongs=(OF_LIVE_PLAYER, OF_LEVEL),
    ),
    "participants": TableSpec(
        "One row per person who consented to the study. Their `player_id` is their code.",
        (
            _PLAYER,
            ColumnSpec("joined_at", "time", "When they consented."),
            ColumnSpec("protocol", "text"),
            ColumnSpec("consent", "text", "The text that they agreed to."),
            ColumnSpec(
                "first_arm", "text", "Which level came first: `behaviour` or `self-report`."
            ),
            ColumnSpec("scripted", "bool", "Whether a program drove the browser."),
        ),
        key=("player_id",),
        belongs=(OF_LIVE_PLAYER,),
    ),
    "protocols": TableSpec(
        "The designs under which people have joined the study.",
        (
            ColumnSpec("protocol", "text"),
            ColumnSpec("seconds", "int", "What every level is cut to. NULL for whole levels."),
        ),
        key=("protocol",),
        belongs=(NOBODY,),
    ),
    "answers": TableSpec(
        "The study's answers.",
        (
            _PLAYER,
            ColumnSpec(
                "item",
                "text",
                "A trait, the same with `_reversed`, `experience` or `weekly_hours`.",
            ),
            ColumnSpec(
                "value", "int", "From 1 to 7. Hours are 1 to 5: none, under 2, 2-7, 7-15, over 15."
            ),
        ),
        key=("player_id", "item"),
        belongs=(OF_LIVE_PLAYER,),
    ),
}
