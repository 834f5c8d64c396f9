"""Tables of the requests to language and embedding models, and of the sessions that models played."""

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
        "One row per attempt at a request to a model, whether or not it worked or its run finished.",
        (
            ColumnSpec("attempt_id", "text", "The attempt's identifier."),
            RUN,
            _REQUEST,
            ColumnSpec(
                "session_id",
                "text",
                "The session that the request was about. For a level's draft or a model's play, it is the player.",
            ),
            _ENDPOINT,
            _MODEL,
            ColumnSpec("via", "text", "How the request travelled: `live`, `batch` or `import`."),
            ColumnSpec(
                "sent_at",
                "time",
                "When the request was sent. For a batch, it is when the reply was collected.",
            ),
            ColumnSpec(
                "latency_s",
                "real",
                "The seconds until the reply came. It is NULL unless the request was live.",
            ),
            ColumnSpec("status", "text", "`ok`, or the cause of failure."),
            ColumnSpec("http_status", "int", "The HTTP status, if a response came."),
            ColumnSpec(
                "input_tokens",
                "long",
                "The input tokens that the server reported. It is NULL if the server did not say.",
            ),
            ColumnSpec(
                "cached_tokens", "long", "The input tokens that the server took from its cache."
            ),
            ColumnSpec(
                "output_tokens",
                "long",
                "The output tokens that the server reported, including reasoning.",
            ),
            ColumnSpec("billable", "bool", "Whether the server may have charged for the attempt."),
            ColumnSpec(
                "cost",
                "real",
                "The cost that the server reported, or else the cost at the prices given. It is NULL if neither is "
                "known.",
            ),
            ColumnSpec("reply", "text", "The response's body, up to 200,000 characters."),
            ColumnSpec(
                "answer", "text", "The validated answer, as JSON. It is NULL if the attempt failed."
            ),
        ),
        key=("attempt_id",),
        belongs=(OF_SESSION, _ABOUT_PLAYER, _ABOUT_ANYONE_IN_RUN),
    ),
    "llm_estimates": TableSpec(
        "What was counted toward the spending cap for each attempt that may have been billed, but whose usage "
        "the server did not report in full.",
        (
            ColumnSpec("attempt_id", "text", "The attempt. See `llm_attempts`."),
            RUN,
            ColumnSpec(
                "tokens_in",
                "real",
                "The input tokens that the server reported, or else the worst case.",
            ),
            ColumnSpec(
                "tokens_out",
                "real",
                "The output tokens that the server reported, or else the worst case.",
            ),
            ColumnSpec(
                "cost",
                "real",
                "The cost that the server reported, or else the cost of those tokens. It is 0 without prices.",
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
            ColumnSpec("file_id", "text", "The uploaded file, which identifies the job."),
            ColumnSpec(
                "batch_id", "text", "The server's identifier for the job, once it has accepted it."
            ),
            ColumnSpec("request_ids", "texts", "The requests in the job."),
            ColumnSpec("changed_at", "time", "When this event happened."),
            ColumnSpec("closed", "bool", "Whether the job's results are in `llm_attempts`."),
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
        "Embeddings of transcripts by the local model. Those that came from an endpoint are in "
        "`llm_attempts`.",
        (
            ColumnSpec("text_id", "text", "A digest of the model and the text."),
            SESSION,
            _MODEL,
            ColumnSpec("vector", "reals", "The mean of the embeddings of the text's chunks."),
        ),
        key=("text_id",),
        belongs=(OF_SESSION,),
    ),
}

_PLAYER = ColumnSpec("player_id", "text")
TABLES |= {
    "model_players": TableSpec(
        "The players in a game's logs that are language models. Each has one session.",
        (
            GAME,
            _PLAYER,
            ColumnSpec("model", "text"),
            ColumnSpec(
                "seed",
                "long",
                "The seed of the game's randomness, and of the order in which options were shown.",
            ),
            ColumnSpec("wording", "text", "In an audit, the name of the preamble."),
            ColumnSpec("preamble", "text", "The text that came before the rules in the prompt."),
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
            ColumnSpec("shown", "texts", "The options, in the order shown."),
            ColumnSpec("place", "int", "The position of the option that the model took, from 1."),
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
                "finished",
                "bool",
                "Whether the session was played to its end. It is false if a spending cap was reached, or a decision "
                "got no valid answer.",
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "play_values": TableSpec(
        "The traits and measures that an audit of play found in each of a model's sessions.",
        (
            RUN,
            _PLAYER,
            ColumnSpec("measure", "text"),
            ColumnSpec("is_trait", "bool", "Whether the measure is a trait."),
            ColumnSpec("value", "real", "The value, in the measure's own units."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
}
