"""What was asked of language and embedding models."""

from warehouse.schema.columns import GAME, READER_ID, RUN, SEQ, SESSION, SPLIT, Column, Table
from warehouse.schema.links import NOBODY, OF_PLAYER, OF_RUN, OF_SESSION, Link

_REQUEST, _ENDPOINT, _MODEL = (Column(name, "text") for name in ("request_id", "endpoint", "model"))
_ABOUT_PLAYER = Link("player", "session_id")
_ABOUT_ANYONE_IN_RUN = Link("pooled run", "CASE WHEN session_id IS NULL THEN run_id END")

TABLES = {
    "llm_attempts": Table(
        "One row per try at a request, whether or not it worked or its run finished.",
        (
            Column("attempt_id", "text", "The attempt."),
            RUN,
            _REQUEST,
            Column(
                "session_id",
                "text",
                "The session that it was about. For a draft or a model's play, the player.",
            ),
            _ENDPOINT,
            _MODEL,
            Column("via", "text", "`live`, `batch` or `import`."),
            Column("sent_at", "time", "When it was sent. For a batch, when it was collected."),
            Column("latency_s", "real", "Seconds until the reply. NULL unless live."),
            Column("status", "text", "`ok`, or the cause of failure."),
            Column("http_status", "int", "The HTTP status, if a response came."),
            Column("input_tokens", "long", "As the server reported. NULL if it did not."),
            Column("cached_tokens", "long", "Input tokens that the server took from its cache."),
            Column("output_tokens", "long", "As the server reported, reasoning included."),
            Column("billable", "bool", "Whether the server may have charged for it."),
            Column("cost", "real", "At the prices given. NULL without prices or usage."),
            Column("reply", "text", "The response's body, up to 200,000 characters."),
            Column("answer", "text", "The validated answer as JSON. NULL for a failure."),
        ),
        key=("attempt_id",),
        belongs=(OF_SESSION, _ABOUT_PLAYER, _ABOUT_ANYONE_IN_RUN),
    ),
    "llm_estimates": Table(
        "What was counted to the cap for each attempt that may have been billed, but came without full usage.",
        (
            Column("attempt_id", "text", "The attempt."),
            RUN,
            Column("tokens_in", "real", "As the server reported, or else the worst case."),
            Column("tokens_out", "real", "As the server reported, or else the worst case."),
            Column("cost", "real", "As reported, or else that of those tokens. 0 without prices."),
        ),
        key=("attempt_id",),
        belongs=(OF_RUN,),
    ),
    "llm_batch_events": Table(
        "One row each time that a Batch API job is uploaded, accepted or collected.",
        (
            _ENDPOINT,
            _MODEL,
            Column("file_id", "text", "The uploaded file, which names the job."),
            Column("batch_id", "text", "The server's name for the job, once accepted."),
            Column("request_ids", "texts", "Its requests."),
            Column("changed_at", "time", "When."),
            Column("closed", "bool", "Whether its results are in `llm_attempts`."),
        ),
        belongs=(NOBODY,),
    ),
    "llm_reads": Table(
        "The request behind each read of each session in a finished run.",
        (RUN, READER_ID, SPLIT, SESSION, Column("repeat", "int"), _REQUEST),
        owner="run_finishes",
        belongs=(OF_SESSION, OF_RUN),
    ),
    "embeddings": Table(
        "Transcripts embedded by the local model. An endpoint's are in `llm_attempts`.",
        (
            Column("text_id", "text", "A digest of the model and the text."),
            SESSION,
            _MODEL,
            Column("vector", "reals", "The mean over the text's chunks."),
        ),
        key=("text_id",),
        belongs=(OF_SESSION,),
    ),
}

_PLAYER = Column("player_id", "text")
TABLES |= {
    "model_players": Table(
        "The players in a game's logs who are a language model. Each has one session.",
        (
            GAME,
            _PLAYER,
            Column("model", "text"),
            Column("seed", "long", "That of the game's chance, and of the order of the options."),
            Column("wording", "text", "In an audit, the name of its preamble."),
            Column("preamble", "text", "What came before the rules."),
        ),
        key=("game", "player_id"),
        belongs=(OF_PLAYER,),
    ),
    "model_choices": Table(
        "The order in which a model was shown the options of each decision.",
        (
            GAME,
            _PLAYER,
            SEQ,
            Column("shown", "texts", "The options."),
            Column("place", "int", "Where the one that it took stood, from 1."),
        ),
        owner="model_players",
        belongs=(OF_PLAYER,),
    ),
    "model_seats": Table(
        "The sessions that a run asked a model to play.",
        (
            RUN,
            _PLAYER,
            Column(
                "finished", "bool", "False if a cap was reached, or a decision got no valid answer."
            ),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
    "play_values": Table(
        "What an audit of play read or measured in each of a model's sessions.",
        (
            RUN,
            _PLAYER,
            Column("measure", "text"),
            Column("is_trait", "bool", "Whether it is a trait."),
            Column("value", "real", "In its own units."),
        ),
        owner="run_finishes",
        belongs=(OF_PLAYER, OF_RUN),
    ),
}
