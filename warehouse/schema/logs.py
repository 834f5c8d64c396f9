"""Imported logs, and what was fitted to them."""

from warehouse.schema.columns import GAME, RUN, SEQ, SESSION, Column, Table
from warehouse.schema.links import NOBODY, OF_PLAYER, OF_RUN, OF_SESSION, POOLED

_PLAYER, _KIND, _OPTION = (Column(name, "text") for name in ("player_id", "kind", "option"))
_RESPONSE = (
    Column(
        "source", "text", "`attribute`, `state` or `previous choice`. NULL for a random intercept."
    ),
    Column("response", "text"),
    _KIND,
    _OPTION,
)

TABLES = {
    "imports": Table(
        "One row per import that added decisions.",
        (
            RUN,
            GAME,
            Column("columns", "texts", "The file's columns."),
            Column(
                "identity",
                "text",
                "The part of the mapping that identifies a row and its offer, as JSON.",
            ),
            Column("players", "long", "Players with new decisions."),
            Column("sessions", "long", "Sessions with new decisions."),
            Column("decisions", "long", "New decisions."),
            Column("known", "long", "Decisions that had been imported before."),
            Column("missing", "long", "Decisions left out by `--missing`."),
            Column("forgotten", "long", "Decisions of forgotten players."),
            Column("rejected", "long", "Bad decisions left out by `--skip-bad`."),
        ),
        belongs=(OF_RUN,),
    ),
    "imported_sessions": Table(
        "What a log called each of its sessions.",
        (
            SESSION,
            Column("name", "text", "The value in the `--session` column, if there was one."),
            Column("position", "long", "Order of first appearance in the logs."),
        ),
        belongs=(OF_SESSION,),
    ),
    "import_files": Table(
        "The files that an import read with no bad row. Later imports skip them until they change.",
        (
            RUN,
            Column(
                "stamp",
                "text",
                "A digest of the game, the mapping, and the file's path, size and times of change.",
            ),
            Column("decisions", "long", "Its decisions, new or known."),
        ),
        belongs=(OF_RUN,),
    ),
    "import_rows": Table(
        "How each imported decision is recognised when it comes again.",
        (
            RUN,
            SESSION,
            Column(
                "row_key",
                "digest",
                "A digest of its `--key` or `--decision` columns, or else of its file's path or its DataFrame.",
            ),
            Column("row_digest", "digest", "A digest of its content."),
        ),
        belongs=(OF_SESSION,),
    ),
    "import_trials": Table(
        "The number that a log gave each decision, so that a late row can be put in its place.",
        (
            SESSION,
            SEQ,
            Column("trial", "real", "From `--order`, or a column named as a count of trials."),
        ),
        belongs=(OF_SESSION,),
    ),
    "tombstones": Table(
        "Forgotten players and their sessions, which nothing will bring back.",
        (Column("tombstone", "text", "A digest of the game and the player, or of a session."),),
        key=("tombstone",),
        belongs=(NOBODY,),
    ),
    "tendency_fits": Table(
        "The choice model's result for each player and option.",
        (
            RUN,
            _PLAYER,
            _KIND,
            _OPTION,
            Column("adjusted", "real", "The player's rate if they met everyone's offers."),
            Column("lo", "real"),
            Column("hi", "real"),
            Column("typical", "real", "The same rate for a typical player."),
            Column("odd_offered", "long", "The player's first, third, ... offers of the option."),
            Column("odd_taken", "long", "How many of them were taken."),
            Column("odd_expected", "real", "How many a typical player would take."),
            Column("even_offered", "long", "The player's second, fourth, ... offers."),
            Column("even_taken", "long", "How many of them were taken."),
            Column("even_expected", "real", "How many a typical player would take."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "response_fits": Table(
        "The choice model's result for each player and each thing that they may respond to.",
        (
            RUN,
            _PLAYER,
            *_RESPONSE,
            Column("offered", "long", "The player's decisions to which it applied."),
            Column(
                "estimate", "real", "The player's weight: log odds for each unit of the column."
            ),
            Column("lo", "real"),
            Column("hi", "real"),
            Column("typical", "real", "The population's weight."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "choice_notes": Table(
        "What the choice model left out of a log's columns, or treated apart.",
        (
            RUN,
            Column("response", "text", "A column of attributes or state, or `previous choice`."),
            Column("note", "text", "What was done with it, and why."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "personal_evidence": Table(
        "What each player's own choices say of each random intercept and slope, unshrunk. Reliability rests on it.",
        (
            RUN,
            _PLAYER,
            *_RESPONSE,
            Column("basis", "text"),
            Column("offered", "long", "The player's decisions to which it applied."),
            Column("sessions", "long", "The sessions that those were in."),
            Column("value", "real", "Log odds against the population's, or for `raw` the rate."),
            Column(
                "error",
                "real",
                "Its variance about the player's true value, from session effects and chance.",
            ),
            Column("weight", "real", "The inverse of its variance about the population's mean."),
            Column(
                "mood", "real", "The variance between a player's sessions. NULL if it is unknown."
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "compared_traits": Table(
        "Each session's pseudo-value in a comparison: its side's mean, plus the session's influence on that.",
        (
            RUN,
            SESSION,
            Column("trait", "text"),
            Column("score", "real", "On the normal scale."),
            Column("value", "real", "In the trait's own units."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
    "compared_sessions": Table(
        "What `compare` found in each session on each side: an option's rate, or a trait's reading.",
        (
            RUN,
            SESSION,
            Column("side", "text", "The group, regime or period."),
            _KIND,
            _OPTION,
            Column("trait", "text"),
            Column(
                "offered", "long", "The option's offers, or for a trait the session's decisions."
            ),
            Column("value", "real", "The rate or the reading."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
    "choice_predictions": Table(
        "For each held-out decision, the probability that each model gave to what was chosen.",
        (
            RUN,
            SESSION,
            SEQ,
            Column("population", "real", "From everyone's rates."),
            Column("personal", "real", "From the player's own raw rates."),
            Column("context", "real", "From the choice model, for a player whom it has not met."),
            Column("adjusted", "real", "From the whole choice model."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
}
