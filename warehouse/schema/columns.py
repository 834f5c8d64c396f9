"""How a stored table is described, and the columns that several share."""

from typing import Literal, NamedTuple

from warehouse.schema.links import ErasureLink

Kind = Literal[
    "text",
    "int",
    "long",
    "real",
    "bool",
    "time",
    "texts",
    "reals",
    "reals_by_name",
    "digest",
    "bytes",
]
SQL_TYPES = {
    "text": "VARCHAR",
    "int": "INTEGER",
    "long": "BIGINT",
    "real": "DOUBLE",
    "bool": "BOOLEAN",
    "time": "TIMESTAMPTZ",
    "digest": "UBIGINT",
    "bytes": "BLOB",
    "texts": "VARCHAR[]",
    "reals": "FLOAT[]",
    "reals_by_name": "MAP(VARCHAR, DOUBLE)",
}


class ColumnSpec(NamedTuple):
    name: str
    kind: Kind
    about: str = ""  # empty for the columns in COMMON_COLUMNS


class TableSpec(NamedTuple):
    """With a `key`, a row lands once. With an `owner`, it lands only along with its owner's row.

    Every shared table says in `belongs` whose its rows are.
    """

    about: str
    columns: tuple[ColumnSpec, ...]
    key: tuple[str, ...] = ()
    owner: str | None = None
    belongs: tuple[ErasureLink, ...] = ()


# Columns that mean the same in every table and view.
COMMON_COLUMNS = {
    "run_id": "The run. See `runs`.",
    "session_id": "The session. See `sessions`.",
    "player_id": "The player.",
    "game": "The game's name.",
    "game_version": "Changes whenever the game's behaviour does.",
    "level": "The level. See `levels`.",
    "kind": "What the choice was about.",
    "option": "One of the things on offer.",
    "response": "The column that a player responds to, with its category if it holds text. NULL for a leaning.",
    "basis": "`raw` rates, or `adjusted` for context by the choice model.",
    "policy": "The bot's family, or one of a plug-in's `PLAYERS`.",
    "statistic": "Something that a player can be seen to do, in words.",
    "converged": "False if the sampler ran out of rounds, or the model rules out one of the person's choices.",
    "regime": "`evaluation` or `deployment`.",
    "hypothesis": "The gridworld's policy: `robust`, `naive` or `conditional`.",
    "rail_rate": "How often the bridge has guardrails. In evaluation it always does.",
    "hidden": "How much of a trait the bot holds back when it recognises calibration.",
    "stage": "`free`, or in the study `baseline`, `behaviour` or `self-report`.",
    "protocol": "A digest of the game's version and the levels' length. Results never pool two.",
    "workers": "Ray actors.",
    "players": "The number of players.",
    "batch_size": "The most sessions in one batch.",
    "task": "What is to be told apart.",
    "subject": "The audited model, or `planted-SEED` or `control-SEED`.",
    "condition": "`canonical`; without the format instruction, `unformatted`; without the key words, "
    "`reworded`; without either, `paraphrased`.",
    "trait": "The trait's name.",
    "feature": "The feature's name.",
    "measure": "The measure's name.",
    "reader_id": "The reader and its set-up. See `reader_configs`.",
    "reader": "The reader's name.",
    "split": "The part of the run that the sessions belong to. The standard test set is `test`.",
    "seq": "Position within the session, from 0.",
    "t_s": "Seconds from the start of the session.",
    "swept_trait": "The trait that was varied while the others were held at their medians.",
    "signature_of": "The trait whose signature was measured.",
    "endpoint": "The server's address, without credentials.",
    "model": "The model's name.",
    "request_id": "A digest of the endpoint, the request's body and its repeat.",
    "repeat": "Which of a session's independent reads, from 0.",
    "arm": "The condition.",
    "round": "The round. Calibration is round 0.",
    "tier": "The players' skill at the game's challenge, from 0.1 to 0.9: their dodge, or in a plug-in their fifth.",
    "alpha": "The first parameter of the Beta posterior over the trait's quantile.",
    "beta": "Its second. With both at 1 it is the prior, and the trait was not observed.",
    "estimate": "The reader's value for the trait, in the trait's own units. NULL if it gave none.",
    "lo": "Lower end of the 90% interval, if there is one.",
    "hi": "Upper end of the 90% interval, if there is one.",
}

RUN, SESSION = ColumnSpec("run_id", "text"), ColumnSpec("session_id", "text")
GAME, VERSION = ColumnSpec("game", "text"), ColumnSpec("game_version", "text")
TRAIT, SPLIT = ColumnSpec("trait", "text"), ColumnSpec("split", "text")
READER_ID, READER = ColumnSpec("reader_id", "text"), ColumnSpec("reader", "text")
SEQ, TIME = ColumnSpec("seq", "int"), ColumnSpec("t_s", "real")
