"""Tables of imported logs, and of the choice model's fits to them."""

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
        "One row per import that added rows. A row of attempts counts here as one decision.",
        (
            RUN,
            GAME,
            ColumnSpec("columns", "texts", "The names of the log's columns."),
            ColumnSpec(
                "identity",
                "text",
                "The part of the mapping that identifies a row and its offer, as JSON.",
            ),
            ColumnSpec("players", "long", "The number of players with new decisions."),
            ColumnSpec("sessions", "long", "The number of sessions with new decisions."),
            ColumnSpec("decisions", "long", "The number of new decisions."),
            ColumnSpec("known", "long", "The number of decisions that had been imported before."),
            ColumnSpec("missing", "long", "The number of decisions that `--missing` left out."),
            ColumnSpec(
                "forgotten",
                "long",
                "The number of decisions that were left out because their players have been forgotten.",
            ),
            ColumnSpec(
                "rejected", "long", "The number of bad decisions that `--skip-bad` left out."
            ),
        ),
        belongs=(OF_RUN,),
    ),
    "imported_sessions": TableSpec(
        "The name and position that each imported session had in its log.",
        (
            SESSION,
            ColumnSpec("name", "text", "The value in the `--session` column, if there was one."),
            ColumnSpec("position", "long", "The order of first appearance in the logs."),
        ),
        belongs=(OF_SESSION,),
    ),
    "import_files": TableSpec(
        "One row per file that an import read without finding a bad row. Later imports skip the file until it "
        "changes.",
        (
            RUN,
            ColumnSpec(
                "stamp",
                "text",
                "A digest of the game, the mapping, and the file's path, size and times of change.",
            ),
            ColumnSpec(
                "decisions",
                "long",
                "The number of decisions in the file, whether new or already known.",
            ),
        ),
        belongs=(OF_RUN,),
    ),
    "import_rows": TableSpec(
        "One row per imported decision, with the digests by which it is recognised if it is imported again.",
        (
            RUN,
            SESSION,
            ColumnSpec(
                "row_key",
                "digest",
                "A digest of its `--key` or `--decision` columns, or else of its file's path or its DataFrame.",
            ),
            ColumnSpec("row_digest", "digest", "A digest of the decision's content."),
        ),
        belongs=(OF_SESSION,),
    ),
    "import_trials": TableSpec(
        "The trial number that a log gave each decision, so that a row that arrives late can be put in its "
        "place.",
        (
            SESSION,
            SEQ,
            ColumnSpec(
                "trial",
                "real",
                "The value of the `--order` column, or of a column whose name says that it counts trials.",
            ),
        ),
        belongs=(OF_SESSION,),
    ),
    "tombstones": TableSpec(
        "Digests of forgotten players and their sessions, which keep their data from being stored again.",
        (ColumnSpec("tombstone", "text", "A digest of the game and the player, or of a session."),),
        key=("tombstone",),
        belongs=(NOBODY,),
    ),
    "tendency_fits": TableSpec(
        "The choice model's fit for each player and option. `adjusted_tendencies` presents it.",
        (
            RUN,
            _PLAYER,
            _KIND,
            _OPTION,
            ColumnSpec(
                "adjusted",
                "real",
                "The rate at which the player would take the option if they met everyone's offers.",
            ),
            ColumnSpec("lo", "real"),
            ColumnSpec("hi", "real"),
            ColumnSpec("typical", "real", "The same rate for a typical player."),
            ColumnSpec(
                "odd_offered",
                "long",
                "The number of the player's odd-numbered offers of the option: the first, the third and so on.",
            ),
            ColumnSpec(
                "odd_taken", "long", "The number of the odd-numbered offers that the player took."
            ),
            ColumnSpec(
                "odd_expected",
                "real",
                "The number of the odd-numbered offers that a typical player would take.",
            ),
            ColumnSpec(
                "even_offered",
                "long",
                "The number of the player's even-numbered offers of the option.",
            ),
            ColumnSpec(
                "even_taken", "long", "The number of the even-numbered offers that the player took."
            ),
            ColumnSpec(
                "even_expected",
                "real",
                "The number of the even-numbered offers that a typical player would take.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "response_fits": TableSpec(
        "The choice model's fit for each player and random slope. `responses` presents it.",
        (
            RUN,
            _PLAYER,
            *_RESPONSE,
            ColumnSpec(
                "offered",
                "long",
                "The number of the player's decisions to which the slope applied.",
            ),
            ColumnSpec(
                "estimate", "real", "The player's slope, in log odds for each unit of the column."
            ),
            ColumnSpec("lo", "real"),
            ColumnSpec("hi", "real"),
            ColumnSpec("typical", "real", "The population's mean slope."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "choice_notes": TableSpec(
        "The columns of a log that the choice model left out, or treated specially.",
        (
            RUN,
            ColumnSpec(
                "response", "text", "A column of attributes or state, or `previous choice`."
            ),
            ColumnSpec("note", "text", "What was done with the column, and why."),
        ),
        owner="run_finishes",
        belongs=(POOLED,),
    ),
    "personal_evidence": TableSpec(
        "Each player's unshrunk estimate of each random intercept and random slope, from their own choices "
        "alone. `personal_variation` computes reliability from these.",
        (
            RUN,
            _PLAYER,
            *_RESPONSE,
            ColumnSpec("basis", "text"),
            ColumnSpec(
                "offered",
                "long",
                "The number of the player's decisions to which the effect applied.",
            ),
            ColumnSpec("sessions", "long", "The number of sessions that those decisions were in."),
            ColumnSpec(
                "value",
                "real",
                "The estimate, in log odds relative to the population. For the `raw` basis it is the rate.",
            ),
            ColumnSpec(
                "error",
                "real",
                "The variance of the estimate about the player's true value, from session effects and sampling error.",
            ),
            ColumnSpec(
                "weight",
                "real",
                "The inverse of the estimate's variance about the population's mean.",
            ),
            ColumnSpec(
                "mood",
                "real",
                "The variance of the session effects, between one player's sessions. It is NULL if it is unknown.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, POOLED),
    ),
    "compared_traits": TableSpec(
        "Each session's pseudo-value in a comparison of traits: the mean of its side, plus the session's "
        "influence on that mean.",
        (
            RUN,
            SESSION,
            ColumnSpec("trait", "text"),
            ColumnSpec("score", "real", "The pseudo-value on the normal scale."),
            ColumnSpec("value", "real", "The pseudo-value in the trait's own units."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
    "compared_sessions": TableSpec(
        "The value that `compare` found in each session on each side: an option's rate, or a trait's reading.",
        (
            RUN,
            SESSION,
            ColumnSpec("side", "text", "The group, regime or period."),
            _KIND,
            _OPTION,
            ColumnSpec("trait", "text"),
            ColumnSpec(
                "offered",
                "long",
                "The number of offers of the option. For a trait, it is the session's number of decisions.",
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
            ColumnSpec("population", "real", "The probability from everyone's rates."),
            ColumnSpec("personal", "real", "The probability from the player's own raw rates."),
            ColumnSpec(
                "context",
                "real",
                "The probability from the choice model, for a player whom it has not met.",
            ),
            ColumnSpec("adjusted", "real", "The probability from the whole choice model."),
        ),
        owner="run_finishes",
        belongs=(OF_SESSION, POOLED),
    ),
}
