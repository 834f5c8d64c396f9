"""Live play and the human study."""

from warehouse.schema.columns import SESSION, TRAIT, Column, Table
from warehouse.schema.links import NOBODY, OF_LEVEL, OF_LIVE_PLAYER, OF_SESSION

_PLAYER = Column("player_id", "text")

TABLES = {
    "controls": Table(
        "What a person pressed. With the session's level and seed, it gives the record again.",
        (
            SESSION,
            Column("pressed", "bytes", "Four bytes a frame: dx and dy (signed), missile, berserk."),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "live_sessions": Table(
        "The sessions that were played in a browser.",
        (SESSION, Column("stage", "text")),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "live_lag": Table(
        "How good each browser session's connection was.",
        (
            SESSION,
            Column(
                "lag_ms", "real", "The median time for a scene to reach the page and be confirmed."
            ),
            Column("worst_lag_ms", "real", "Its 95th percentile."),
            Column(
                "stalls", "int", "Times that play was paused because nothing came for a second."
            ),
        ),
        owner="sessions",
        belongs=(OF_SESSION,),
    ),
    "live_profiles": Table(
        "A player's profile after each level that they finished in a browser, as it is shown to them.",
        (
            _PLAYER,
            SESSION,
            TRAIT,
            *(Column(name, "real") for name in ("estimate", "lo", "hi", "alpha", "beta")),
            Column("evidence", "text", "From that level, in words."),
            Column("unfamiliar", "bool", "Whether that level rang the alarm."),
        ),
        key=("session_id", "trait"),
        belongs=(OF_SESSION, OF_LIVE_PLAYER),
    ),
    "live_levels": Table(
        "The levels made for each person.",
        (
            _PLAYER,
            Column(
                "slot",
                "text",
                "The study's arm, or `after` and the session that it followed, and whether it is paced.",
            ),
            Column("level", "text"),
            Column("difficulty", "real", "The D that it was aimed at."),
            Column("profile", "reals_by_name", "The traits that it was made for."),
        ),
        key=("player_id", "slot"),
        belongs=(OF_LIVE_PLAYER, OF_LEVEL),
    ),
    "participants": Table(
        "One row per person who consented to the study. Their `player_id` is their code.",
        (
            _PLAYER,
            Column("joined_at", "time", "When they consented."),
            Column("protocol", "text"),
            Column("consent", "text", "The text that they agreed to."),
            Column("first_arm", "text", "Which level came first: `behaviour` or `self-report`."),
            Column("scripted", "bool", "Whether a program drove the browser."),
        ),
        key=("player_id",),
        belongs=(OF_LIVE_PLAYER,),
    ),
    "protocols": Table(
        "The designs under which people have joined the study.",
        (
            Column("protocol", "text"),
            Column("seconds", "int", "What every level is cut to. NULL for whole levels."),
        ),
        key=("protocol",),
        belongs=(NOBODY,),
    ),
    "answers": Table(
        "The study's answers.",
        (
            _PLAYER,
            Column(
                "item",
                "text",
                "A trait, the same with `_reversed`, `experience` or `weekly_hours`.",
            ),
            Column(
                "value", "int", "From 1 to 7. Hours are 1 to 5: none, under 2, 2-7, 7-15, over 15."
            ),
        ),
        key=("player_id", "item"),
        belongs=(OF_LIVE_PLAYER,),
    ),
}
