"""The stored tables that every game shares. Plain data, so that a query needs no Arrow import."""

from typing import Literal, NamedTuple

Kind = Literal["text", "int", "long", "real", "bool", "time", "texts", "reals_by_name"]
SQL_TYPES = {
    "text": "VARCHAR",
    "int": "INTEGER",
    "long": "BIGINT",
    "real": "DOUBLE",
    "bool": "BOOLEAN",
    "time": "TIMESTAMPTZ",
    "texts": "VARCHAR[]",
    "reals_by_name": "MAP(VARCHAR, DOUBLE)",
}


class Column(NamedTuple):
    name: str
    kind: Kind
    about: str = ""  # empty for the columns in COMMON_COLUMNS


class Table(NamedTuple):
    """With a `key`, a row lands once. With an `owner`, it lands only along with its owner's row."""

    about: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()
    owner: str | None = None


# Columns that mean the same in every table and view.
COMMON_COLUMNS = {
    "run_id": "The run. See `runs`.",
    "session_id": "The session. See `sessions`.",
    "player_id": "The player.",
    "game": "The game's name.",
    "game_version": "Changes whenever the game's behaviour does.",
    "level": "The level. See `levels`.",
    "trait": "The trait's name.",
    "feature": "The feature's name.",
    "measure": "The measure's name.",
    "reader_id": "The reader and its set-up. See `reader_configs`.",
    "reader": "The reader's name.",
    "split": "The part of the run that the sessions belong to. The standard test set is `test`.",
    "seq": "Position within the session, from 0.",
    "t_s": "Seconds from the start of the session.",
    "swept_trait": "The trait that was varied while the others were held at 0.5.",
    "signature_of": "The trait whose signature was measured.",
    "estimate": "The reader's value for the trait, from 0 to 1. NULL if it gave none.",
    "lo": "Lower end of the 90% interval, if there is one.",
    "hi": "Upper end of the 90% interval, if there is one.",
}

_RUN, _SESSION = Column("run_id", "text"), Column("session_id", "text")
_GAME, _VERSION = Column("game", "text"), Column("game_version", "text")
_TRAIT, _SPLIT = Column("trait", "text"), Column("split", "text")
_READER_ID, _READER = Column("reader_id", "text"), Column("reader", "text")
_SEQ, _TIME = Column("seq", "int"), Column("t_s", "real")

TABLES: dict[str, Table] = {
    "game_descriptions": Table(
        "Every description that a game version has been given. `games` has the current ones.",
        (
            _GAME,
            _VERSION,
            Column("described_at", "time", "When it was stored."),
            Column("spec", "text", "Traits, measures, features and wording, as JSON."),
        ),
    ),
    "levels": Table(
        "One row per level that has been played.",
        (
            Column("level", "text", "A built-in name, or the level's name and a digest of it."),
            _GAME,
            _VERSION,
            Column("spec", "text", "The level, as JSON."),
        ),
        key=("game", "game_version", "level"),
    ),
    "sessions": Table(
        "One row per session.",
        (
            Column("session_id", "text", "Opaque. A simulated one is a digest of its inputs."),
            Column("player_id", "text"),
            _GAME,
            _VERSION,
            Column("source", "text", "Where the session came from: `simulated` for a bot's."),
            Column("level", "text"),
            Column("policy", "text", "The bot's family."),
            Column("regime", "text", "The setting it was played in, where that is known."),
            Column("seed", "long", "Seeds the world and the bot."),
            Column("started_at", "time", "Wall-clock start. NULL for a simulated session."),
            Column("duration_s", "real", "Length in seconds of game time."),
            Column("outcome", "text", "How it ended. The shooter has WIN, LOSS and TIMEOUT."),
        ),
        key=("session_id",),
    ),
    "truth": Table(
        "One row per simulated session and trait. Readers get it for training sessions only.",
        (_SESSION, _TRAIT, Column("value", "real", "The bot's setting, from 0 to 1.")),
        owner="sessions",
    ),
    "decisions": Table(
        "One row per choice, declined offers included.",
        (
            _GAME,
            _SESSION,
            _SEQ,
            Column("t_s", "real", "When the offer opened, in seconds from the session's start."),
            Column("kind", "text", "What the choice was about."),
            Column("offered", "texts", "The options."),
            Column("chosen", "text", "The option taken."),
        ),
        owner="sessions",
    ),
    "events": Table(
        "One row per thing that happened, such as a hit or a pickup.",
        (
            _GAME,
            _SESSION,
            _SEQ,
            _TIME,
            Column("kind", "text", "What happened."),
            Column("value", "real", "The number that goes with it, such as the HP left."),
        ),
        owner="sessions",
    ),
    "windows": Table(
        "One row per stretch of a session: ten seconds in the shooter.",
        (
            _GAME,
            _SESSION,
            _TIME,
            Column("duration_s", "real", "The window's length. The last may be short."),
            Column("measures", "reals_by_name", "What was counted in it, as `measures['hits']`."),
        ),
        owner="sessions",
    ),
    "measures": Table(
        "One row per session and thing counted. Features are ratios of these.",
        (
            _GAME,
            _VERSION,
            _SESSION,
            Column("measure", "text"),
            Column("value", "real", "The session's total."),
        ),
        owner="sessions",
    ),
    "run_starts": Table(
        "One row per run, as it began. `runs` adds its status.",
        (
            _RUN,
            Column("experiment", "text", "What the run does, such as `admission` or `recovery`."),
            _GAME,
            _VERSION,
            Column("started_at", "time", "When it first started."),
            Column("seed", "long", "The seed that all its players come from."),
            Column("settings", "text", "Everything else that fixes its result, as JSON."),
            Column("code_version", "text", "The playtell version and a digest of its source."),
        ),
        key=("run_id",),
    ),
    "run_events": Table(
        "One row each time that a run starts, resumes or stops early.",
        (
            _RUN,
            Column("changed_at", "time", "When."),
            Column("status", "text", "`running`, `interrupted` or `failed`."),
        ),
    ),
    "run_finishes": Table(
        "One row per finished run. It lands in the same batch as the run's results.",
        (_RUN, Column("finished_at", "time", "When.")),
        key=("run_id",),
    ),
    "run_sessions": Table(
        "The sessions that each run used. One session can serve many runs.",
        (
            _RUN,
            _SESSION,
            _SPLIT,
            Column("arm", "text", "The condition. In admission, the swept trait."),
            Column("round", "int", "The round, in a run that has rounds."),
        ),
        owner="run_finishes",
    ),
    "run_readers": Table(
        "What each run asked of each reader, so that missing answers can be counted.",
        (_RUN, _READER_ID, _SPLIT, _TRAIT),
        owner="run_finishes",
    ),
    "reader_configs": Table(
        "One row per reader set-up.",
        (
            Column("reader_id", "text", "The plain name for a default set-up, else name-digest."),
            _READER,
            Column("trained_on", "text", "The training sessions, in words."),
            Column("settings", "text", "Its settings, as JSON."),
        ),
        key=("reader_id",),
    ),
    "readings": Table(
        "One row per run, reader, session and trait that was read.",
        (
            _RUN,
            _SESSION,
            _READER_ID,
            _READER,
            _SPLIT,
            _TRAIT,
            Column("estimate", "real"),
            Column("lo", "real"),
            Column("hi", "real"),
        ),
        owner="run_finishes",
    ),
}


def owner_of(table: str) -> str | None:
    """A table that is not shared is a game's own, and its rows belong to sessions."""
    return TABLES[table].owner if table in TABLES else "sessions"
