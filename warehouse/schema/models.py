"""What was asked of language and embedding models."""

from warehouse.schema.columns import (
    GAME,
    READER_ID,
    RUN,
    SEQ,
    SESSION,
    SPLIT,
    ColumnSpec,
    TableSpec,
)
from warehouse.schema.links import NOBODY, OF_PLAYER, OF_RUN, OF_SESSION, ErasureLink

_REQUEST, _ENDPOINT, _MODEL = (
    ColumnSpec(name, "text") for name in ("request_id", "endpoint", "model")
)
_ABOUT_PLAYER = ErasureLink("player", "session_id")
_ABOUT_ANYONE_IN_RUN = ErasureLink("pooled run", "CASE WHEN session_id IS NULL THEN run_id END")

TABLES = {
    "llm_attempts": TableSpec(
        "One row per try at a request, whether or not it worked or its run finished.",
        (
            ColumnSpec("attempt_id", "text", "The attempt."),
            RUN,
            _REQUEST,
            ColumnSpec(
                "session_id",
                "text",
                "The session that it was about. For a draft or a model's play, the player.",
            ),
            _ENDPOINT,
            _MODEL,
            ColumnSpec("via", "text", "`live`, `batch` or `import`."),
            ColumnSpec("sent_at", "time", "When it was sent. For a batch, when it was collected."),
            ColumnSpec("latency_s", "real", "Seconds until the reply. NULL unless live."),
            ColumnSpec("status", "text", "`ok`, or the cause of failure."),
            ColumnSpec("http_status", "int", "The HTTP status, if a response came."),
            ColumnSpec("input_tokens", "long", "As the server reported. NULL if it did not."),
            ColumnSpec(
                "cached_tokens", "long", "Input tokens that the server took from its cache."
            ),
            ColumnSpec("output_tokens", "long", "As the server reported, reasoning included."),
            ColumnSpec("billable", "bool", "Whether the server may have charged for it."),
            ColumnSpec("cost", "real", "At the prices given. NULL without prices or usage."),
            ColumnSpec("reply", "text", "The response's body, up to 200,000 characters."),
            ColumnSpec("answer", "text", "The validated answer as JSON. NULL for a failure."),
        ),
        key=("attempt_id",),
        belongs=(OF_SESSION, _ABOUT_PLAYER, _ABOUT_ANYONE_IN_RUN),
    ),
    "llm_estimates": TableSpec(
        "What was counted to the cap for each attempt that may have been billed, but came without full usage.",
        (
            ColumnSpec("attempt_id", "text", "The attempt."),
            RUN,
            ColumnSpec("tokens_in", "real", "As the server reported, or else the worst case."),
            ColumnSpec("tokens_out", "real", "As the server reported, or else the worst case."),
            ColumnSpec(
                "cost", "real", "As reported, or else that of those tokens. 0 without prices."
            ),
        ),
        key=("attempt_id",),
        belongs=(OF_RUN,),
    ),
    "llm_batch_events": TableSpec(
        "One row each time that a Batch API job is uploaded, accepted or collected.",
        (
            _ENDPOINT,
            _MODEL,
            ColumnSpec("file_id", "text", "The uploaded file, which names the job."),
            ColumnSpec("batch_id", "text", "The server's name for the job, once accepted."),
            ColumnSpec("request_ids", "texts", "Its requests."),
            ColumnSpec("changed_at", "time", "When."),
            ColumnSpec("closed", "bool", "Whether its results are in `llm_attempts`."),
        ),
        belongs=(NOBODY,),
    ),
    "llm_reads": TableSpec(
        "The request behind each read of each session in a finished run.",
        (RUN, READER_ID, SPLIT, SESSION, ColumnSpec("repeat", "int"), _REQUEST),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "embeddings": TableSpec(
        "Transcripts embedded by the local model. An endpoint's are in `llm_attempts`.",
        (
            ColumnSpec("text_id", "text", "A digest of the model and the text."),
            SESSION,
            _MODEL,
            ColumnSpec("vector", "reals", "The mean over the text's chunks."),
        ),
        key=("text_id",),
        belongs=(OF_SESSION,),
    ),
}

_PLAYER = ColumnSpec("player_id", "text")
TABLES |= {
    "model_players": TableSpec(
        "The players in a game's logs who are a language model. Each has one session.",
        (
            GAME,
            _PLAYER,
            ColumnSpec("model", "text"),
            ColumnSpec(
                "seed", "long", "That of the game's chance, and of the order of the options."
            ),
            ColumnSpec("wording", "text", "In an audit, the name of its preamble."),
            ColumnSpec("preamble", "text", "What came before the rules."),
        ),
        key=("game", "player_id"),
        belongs=(OF_PLAYER,),
    ),
    "model_choices": TableSpec(
        "The order in which a model was shown the options of each decision.",
        (
            GAME,
            _PLAYER,
            SEQ,
            ColumnSpec("shown", "texts", "The options."),
            ColumnSpec("place", "int", "Where the one that it took stood, from 1."),
        ),
        owner="model_players",
        belongs=(OF_PLAYER,),
    ),
    "model_seats": TableSpec(
        "The sessions that a run asked a model to play.",
        (
            RUN,
            _PLAYER,
            ColumnSpec(
                "finished", "bool", "False if a cap was reached, or a decision got no valid answer."
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "play_values": TableSpec(
        "What an audit of play read or measured in each of a model's sessions.",
        (
            RUN,
            _PLAYER,
            ColumnSpec("measure", "text"),
            ColumnSpec("is_trait", "bool", "Whether it is a trait."),
            ColumnSpec("value", "real", "In its own units."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
}
