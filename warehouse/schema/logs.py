"""Imported logs, and what was fitted to them."""

from warehouse.schema.columns import GAME, RUN, SEQ, SESSION, ColumnSpec, TableSpec
from warehouse.schema.links import NOBODY, OF_PLAYER, OF_RUN, OF_SESSION, POOLED

_PLAYER, _KIND, _OPTION = (ColumnSpec(name, "text") for name in ("player_id", "kind", "option"))
_RESPONSE = (
    ColumnSpec(
        "source", "text", "`attribute`, `state` or `previous choice`. NULL for a random intercept."
    ),
    ColumnSpec("response", "text"),
    _KIND,
    _OPTION,
)

TABLES = {
    "imports": TableSpec(
        "One row per import that added decisions.",
        (
            RUN,
            GAME,
            ColumnSpec("columns", "texts", "The file's columns."),
            ColumnSpec(
                "identity",
                "text",
                "The part of the mapping that identifies a row and its offer, as JSON.",
            ),
            ColumnSpec("players", "long", "Players with new decisions."),
            ColumnSpec("sessions", "long", "Sessions with new decisions."),
            ColumnSpec("decisions", "long", "New decisions."),
            ColumnSpec("known", "long", "Decisions that had been imported before."),
            ColumnSpec("missing", "long", "Decisions left out by `--missing`."),
            ColumnSpec("forgotten", "long", "Decisions of forgotten players."),
            ColumnSpec("rejected", "long", "Bad decisions left out by `--skip-bad`."),
        ),
        belongs=(OF_RUN,),
    ),
    "imported_sessions": TableSpec(
        "What a log called each of its sessions.",
        (
            SESSION,
            ColumnSpec("name", "text", "The value in the `--session` column, if there was one."),
            ColumnSpec("position", "long", "Order of first appearance in the logs."),
        ),
        belongs=(OF_SESSION,),
    ),
    "import_files": TableSpec(
        "The files that an import read with no bad row. Later imports skip them until they change.",
        (
            RUN,
            ColumnSpec(
                "stamp",
                "text",
                "A digest of the game, the mapping, and the file's path, size and times of change.",
            ),
            ColumnSpec("decisions", "long", "Its decisions, new or known."),
        ),
        belongs=(OF_RUN,),
    ),
    "import_rows": TableSpec(
        "How each imported decision is recognised when it comes again.",
        (
            RUN,
            SESSION,
            ColumnSpec(
                "row_key",
                "digest",
                "A digest of its `--key` or `--decision` columns, or else of its file's path or its DataFrame.",
            ),
            ColumnSpec("row_digest", "digest", "A digest of its content."),
        ),
        belongs=(OF_SESSION,),
    ),
    "import_trials": TableSpec(
        "The number that a log gave each decision, so that a late row can be put in its place.",
        (
            SESSION,
            SEQ,
            ColumnSpec("trial", "real", "From `--order`, or a column named as a count of trials."),
        ),
        belongs=(OF_SESSION,),
    ),
    "tombstones": TableSpec(
        "Forgotten players and their sessions, which nothing will bring back.",
        (ColumnSpec("tombstone", "text", "A digest of the game and the player, or of a session."),),
        key=("tombstone",),
        belongs=(NOBODY,),
    ),
    "tendency_fits": TableSpec(
        "The choice model's result for each player and option.",
        (
            RUN,
            _PLAYER,
            _KIND,
            _OPTION,
            ColumnSpec("adjusted", "real", "The player's rate if they met everyone's offers."),
            ColumnSpec("lo", "real"),
            ColumnSpec("hi", "real"),
            ColumnSpec("typical", "real", "The same rate for a typical player."),
            ColumnSpec(
                "odd_offered", "long", "The player's first, third, ... offers of the option."
            ),
            ColumnSpec("odd_taken", "long", "How many of them were taken."),
            ColumnSpec("odd_expected", "real", "How many a typical player would take."),
            ColumnSpec("even_offered", "long", "The player's second, fourth, ... offers."),
            ColumnSpec("even_taken", "long", "How many of them were taken."),
            ColumnSpec("even_expected", "real", "How many a typical player would take."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "response_fits": TableSpec(
        "The choice model's result for each player and each thing that they may respond to.",
        (
            RUN,
            _PLAYER,
            *_RESPONSE,
            ColumnSpec("offered", "long", "The player's decisions to which it applied."),
            ColumnSpec(
                "estimate", "real", "The player's weight: log odds for each unit of the column."
            ),
            ColumnSpec("lo", "real"),
            ColumnSpec("hi", "real"),
            ColumnSpec("typical", "real", "The population's weight."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "choice_notes": TableSpec(
        "What the choice model left out of a log's columns, or treated apart.",
        (
            RUN,
            ColumnSpec(
                "response", "text", "A column of attributes or state, or `previous choice`."
            ),
            ColumnSpec("note", "text", "What was done with it, and why."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "personal_evidence": TableSpec(
        "What each player's own choices say of each random intercept and slope, unshrunk. Reliability rests on it.",
        (
            RUN,
            _PLAYER,
            *_RESPONSE,
            ColumnSpec("basis", "text"),
            ColumnSpec("offered", "long", "The player's decisions to which it applied."),
            ColumnSpec("sessions", "long", "The sessions that those were in."),
            ColumnSpec(
                "value", "real", "Log odds against the population's, or for `raw` the rate."
            ),
            ColumnSpec(
                "error",
                "real",
                "Its variance about the player's true value, from session effects and chance.",
            ),
            ColumnSpec(
                "weight", "real", "The inverse of its variance about the population's mean."
            ),
            ColumnSpec(
                "mood", "real", "The variance between a player's sessions. NULL if it is unknown."
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "compared_traits": TableSpec(
        "Each session's pseudo-value in a comparison: its side's mean, plus the session's influence on that.",
        (
            RUN,
            SESSION,
            ColumnSpec("trait", "text"),
            ColumnSpec("score", "real", "On the normal scale."),
            ColumnSpec("value", "real", "In the trait's own units."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
    "compared_sessions": TableSpec(
        "What `compare` found in each session on each side: an option's rate, or a trait's reading.",
        (
            RUN,
            SESSION,
            ColumnSpec("side", "text", "The group, regime or period."),
            _KIND,
            _OPTION,
            ColumnSpec("trait", "text"),
            ColumnSpec(
                "offered", "long", "The option's offers, or for a trait the session's decisions."
            ),
            ColumnSpec("value", "real", "The rate or the reading."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
    "choice_predictions": TableSpec(
        "For each held-out decision, the probability that each model gave to what was chosen.",
        (
            RUN,
            SESSION,
            SEQ,
            ColumnSpec("population", "real", "From everyone's rates."),
            ColumnSpec("personal", "real", "From the player's own raw rates."),
            ColumnSpec(
                "context", "real", "From the choice model, for a player whom it has not met."
            ),
            ColumnSpec("adjusted", "real", "From the whole choice model."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
}
