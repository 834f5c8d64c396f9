"""Tables of live play and the human study."""

from warehouse.schema.columns import SESSION, TRAIT, ColumnSpec, TableSpec
from warehouse.schema.links import NOBODY, OF_LEVEL, OF_LIVE_PLAYER, OF_SESSION

_PLAYER = ColumnSpec("player_id", "text")

TABLES = {
    "controls": TableSpec(
        "The controls that a person pressed in each session. With the session's level and seed, they "
        "reproduce its record.",
        (
            SESSION,
            ColumnSpec(
                "pressed",
                "bytes",
                "Four bytes for each frame: dx and dy (signed), missile and berserk.",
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
        "The quality of the connection in each session that was played in a browser.",
        (
            SESSION,
            ColumnSpec(
                "lag_ms", "real", "The median time for a scene to reach the page and be confirmed."
            ),
            ColumnSpec("worst_lag_ms", "real", "The 95th percentile of that time."),
            ColumnSpec(
                "stalls",
                "int",
                "The number of times that play was paused because nothing came from the page for a second.",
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
            ColumnSpec("evidence", "text", "What that level showed of the trait, in words."),
            ColumnSpec(
                "unfamiliar",
                "bool",
                "Whether the play on that level was flagged as out of distribution.",
            ),
        ),
        key=("session_id", "trait"),
        belongs=(OF_SESSION, OF_LIVE_PLAYER),
    ),
    "live_levels": TableSpec(
        "The levels that were generated for each live player.",
        (
            _PLAYER,
            ColumnSpec(
                "slot",
                "text",
                "What the level was made for: an arm of the study, or `after` and the session that it followed. It "
                "also says whether the level is paced.",
            ),
            ColumnSpec("level", "text"),
            ColumnSpec("difficulty", "real", "The target difficulty."),
            ColumnSpec("profile", "reals_by_name", "The traits that the level was made for."),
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
                "first_arm", "text", "The arm whose level came first: `behaviour` or `self-report`."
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
            ColumnSpec(
                "seconds",
                "int",
                "The time limit of every level. It is NULL if levels are played whole.",
            ),
        ),
        key=("protocol",),
        belongs=(NOBODY,),
    ),
    "answers": TableSpec(
        "One row per participant and item of the study's questionnaire.",
        (
            _PLAYER,
            ColumnSpec(
                "item",
                "text",
                "The item: a trait's name, the same with `_reversed`, `experience` or `weekly_hours`.",
            ),
            ColumnSpec(
                "value",
                "int",
                "The answer, from 1 to 7. Weekly hours are coded from 1 to 5: none, under 2, 2-7, 7-15 and over 15.",
            ),
        ),
        key=("player_id", "item"),
        belongs=(OF_LIVE_PLAYER,),
    ),
}
