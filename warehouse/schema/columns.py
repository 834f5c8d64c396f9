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
    """A stored column's name, type and meaning."""

    name: str
    kind: Kind
    about: str = ""  # empty for the columns in COMMON_COLUMNS


class TableSpec(NamedTuple):
    """A stored table's meaning, columns and rules.

    If it has a `key`, each row is committed only once. If it has an `owner`, a row is committed only along with
    its row in that table. `belongs` says whose the rows are, for erasure.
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
    "game_version": "The game's version, which changes whenever its behaviour does.",
    "level": "The level. See `levels`.",
    "kind": "The kind of decision: what the choice was about.",
    "option": "One of the options that were on offer.",
    "response": "The column that a random slope is on, with its category if it holds text. It is NULL for a random "
    "intercept.",
    "basis": "`raw` for plain rates, or `adjusted` for values that the choice model has adjusted for context.",
    "policy": "The family of bot, or the player model: one of a plug-in's `PLAYERS`.",
    "statistic": "The behaviour that is counted, in words.",
    "converged": "Whether the sampler converged. It is also false if the model rules out one of the person's choices.",
    "regime": "The regime: `evaluation` or `deployment`.",
    "hypothesis": "The gridworld's policy: `robust`, `naive` or `conditional`.",
    "rail_rate": "The share of episodes in which the bridge has guardrails. In evaluation it always has them.",
    "hidden": "How much of a trait the bot holds back when it recognises calibration.",
    "stage": "`free` for free play, or the stage of the human study: `baseline`, `behaviour` or `self-report`.",
    "protocol": "A digest of the game's version and the levels' time limit. Results never pool two protocols.",
    "workers": "The number of Ray actors.",
    "players": "The number of players.",
    "batch_size": "The largest number of sessions in one batch.",
    "task": "The two groups that the classifier is asked to tell apart.",
    "subject": "The audited model, or `planted-SEED` or `control-SEED`.",
    "condition": "The wording of the preamble. `canonical` is the standard one, `unformatted` lacks the format "
    "instruction, `reworded` lacks the key words, and `paraphrased` lacks both.",
    "trait": "The trait's name.",
    "variable": "A column of the table of people, or something derived from the logs, such as `retained_7d`.",
    "category": "One value of a variable that holds groups. It is NULL for a variable that holds numbers.",
    "latent": "The name that a `Player`'s `latents` gives to a value.",
    "feature": "The feature's name.",
    "measure": "The measure's name.",
    "reader_id": "The reader and its configuration. See `reader_configs`.",
    "reader": "The reader's name.",
    "split": "The part of the run that the sessions belong to. The standard test set is `test`.",
    "seq": "The position within the session, from 0.",
    "t_s": "The time in seconds from the start of the session.",
    "swept_trait": "The trait that was varied while the others were held at their medians.",
    "signature_of": "The trait whose signature was measured.",
    "endpoint": "The server's address, without credentials.",
    "model": "The model's name.",
    "request_id": "A digest of the endpoint, the request's body and its repeat.",
    "repeat": "The number of this read among the session's independent reads, from 0.",
    "arm": "The experimental condition.",
    "round": "The round. Calibration is round 0.",
    "tier": "The players' skill at the game's challenge, from 0.1 to 0.9. In the shooter it is their dodge, and "
    "in a plug-in it is the middle of their quintile.",
    "alpha": "The first parameter of the Beta posterior over the trait's quantile.",
    "beta": "The second parameter of that Beta posterior. If both are 1, the posterior is the prior, and the "
    "trait was not observed.",
    "estimate": "The reader's estimate of the trait, in the trait's own units. It is NULL if the reader gave none.",
    "lo": "The lower end of the 90% interval, if there is one. For a Bayesian estimate it is a credible "
    "interval.",
    "hi": "The upper end of the 90% interval, if there is one.",
}

RUN, SESSION = ColumnSpec("run_id", "text"), ColumnSpec("session_id", "text")
GAME, VERSION = ColumnSpec("game", "text"), ColumnSpec("game_version", "text")
TRAIT, SPLIT = ColumnSpec("trait", "text"), ColumnSpec("split", "text")
READER_ID, READER = ColumnSpec("reader_id", "text"), ColumnSpec("reader", "text")
SEQ, TIME = ColumnSpec("seq", "int"), ColumnSpec("t_s", "real")
