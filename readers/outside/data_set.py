"""The benchmark data set: two frozen populations, for testing readers outside playtell."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from infra.errors import PlaytellError
from infra.files import replace_file
from readers.features.baselines import PAPER_TRAINING
from readers.inputs.transcript import transcripts
from warehouse import Workspace
from warehouse.games.description import Game
from warehouse.query.catalog import Database, literal, quoted
from warehouse.query.workspace import connect
from warehouse.schema import COMMON_COLUMNS, TABLES
from warehouse.upkeep.exporting import write_query

SIZE = 300  # sessions in each population, as in the paper
SPLITS = ["train"] * PAPER_TRAINING + ["test"] * (SIZE - PAPER_TRAINING)  # of each population
_ABOUT = """\
# The playtell benchmark

{count} sessions of `{game}`, version {version}. There are two populations of {size} independent random
players, each with {train} sessions to train on and {test} to test on. They are the same in every export of
this game version. Traits are drawn from their priors, which unless the game says otherwise are uniform from 0 to 1.

Give a reader `transcripts`, `summaries` or `decisions`, and `truth` for training sessions only. To score its
estimates, run `playtell read --estimates FILE` in the workspace that this came from.

The design follows Lu, Yuan and Wang, *Beyond Asking: A Pipeline for Personalized Game Generation that Reads
Players from Behavior* (2026). The game and the data are playtell's.
"""
_COLUMNS = {
    "session_id": "Joins the files. It tells nothing of the player.",
    "population": "The family of bot, or `first` and `second` if the game has only one.",
    "split": "`train` or `test`.",
    "transcript": "The session as plain text.",
}


def populations(game: Game) -> dict[str, str]:
    """The name and the policy of each."""
    policies = game.policies[:2]
    return (
        {p: p for p in policies}
        if len(policies) == 2
        else dict.fromkeys(("first", "second"), policies[0])
    )


def _wide(table: str, key: str, names: list[str]) -> str:
    """SQL that pivots a long table, to a column for each of the names in its column `key`."""
    columns = ", ".join(
        f"max(value) FILTER ({key} = {literal(name)}) AS {quoted(name)}" for name in names
    )
    return f"SELECT session_id, {columns} FROM {table} SEMI JOIN members USING (session_id) GROUP BY 1 ORDER BY 1"


class _DataFile(NamedTuple):
    name: str
    query: str  # it may use the table `members`
    meanings: Mapping[str, str] = {}  # of the columns that are the game's own


def _files(game: Game) -> list[_DataFile]:
    return [
        _DataFile(
            "sessions",
            """SELECT session_id, population, split, duration_s, outcome
               FROM members JOIN sessions USING (session_id) ORDER BY 1""",
        ),
        _DataFile(
            "truth",
            _wide("truth", "trait", game.trait_names),
            {trait.name: trait.about for trait in game.traits},
        ),
        _DataFile("transcripts", "SELECT session_id, transcript FROM members ORDER BY 1"),
        _DataFile(
            "summaries",
            _wide("features", "feature", game.feature_names),
            {feature.name: feature.about for feature in game.features},
        ),
        _DataFile(
            "decisions",
            "FROM decisions SEMI JOIN members USING (session_id) ORDER BY session_id, seq",
        ),
    ]


def _column_table(db: Database, file: _DataFile) -> list[str]:
    """The lines of a Markdown table of the file's columns."""
    stored = {
        column.name: column.about
        for table in ("sessions", "decisions")
        for column in TABLES[table].columns
        if column.about
    }
    meanings = {**COMMON_COLUMNS, **stored, **_COLUMNS, **file.meanings}
    lines = ["| column | type | meaning |", "| --- | --- | --- |"]
    for name, sql_type, *_ in db.execute(f"DESCRIBE {file.query}").fetchall():
        lines.append(f"| `{name}` | {sql_type.lower()} | {meanings[name]} |")
    return lines


def write_data_set(
    workspace: Workspace, game: Game, sessions: Mapping[str, Sequence[str]], folder: Path, form: str
) -> dict[Path, int]:
    """Each file written, with its number of rows. `sessions` has those of each population."""
    ids = [session_id for own in sessions.values() for session_id in own]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PlaytellError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    members = pa.table(
        {
            "session_id": ids,
            "population": [name for name in sessions for _ in range(SIZE)],
            "split": SPLITS * len(sessions),
            "transcript": list(transcripts(workspace, game, ids, "banded")),
        }
    )
    sizes = {
        "count": 2 * SIZE,
        "size": SIZE,
        "train": PAPER_TRAINING,
        "test": SIZE - PAPER_TRAINING,
    }
    page = [_ABOUT.format(game=game.name, version=game.version, **sizes)]
    written = {}
    with connect(workspace, "sessions truth features decisions") as db:
        db.register("members", members)
        for file in _files(game):
            path = folder / f"{file.name}.{form}"
            written[path] = write_query(db, file.query, path, form)
            page += [f"## {path.name}\n", *_column_table(db, file), ""]
    replace_file(folder / "schema.md", "\n".join(page).encode())
    return written
