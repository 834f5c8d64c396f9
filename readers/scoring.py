"""Having readers read within a run, and storing what they found, so that the views can score it."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.stats import rankdata

from infra.digests import canonical_json
from readers.inputs.feature_tables import WANTED, load_truth
from readers.interface import (
    AskingReader,
    Cohort,
    Estimates,
    Findings,
    Reader,
    RefittingReader,
    SetUp,
)
from readers.parallel_reading import read_in_parallel
from warehouse import Workspace
from warehouse.games.description import Game
from warehouse.query.batch_index import about
from warehouse.storage.batches import schema_of, table_of
from warehouse.storage.runs import Run

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel, RequestGroups

_ALL_ROWS = slice(None)


def _configure(run: Run, set_up: SetUp) -> None:
    """Add the set-up to the run's `reader_configs`, unless it is there already."""
    config = table_of(
        "reader_configs",
        reader_id=set_up.id,
        reader=set_up.reader,
        trained_on=set_up.trained_on,
        settings=canonical_json(set_up.changes),
    )
    if not any(config.equals(other) for other in run.results.get("reader_configs", [])):
        run.add_table("reader_configs", config)


def _trait_columns(
    estimates: Estimates, column: int, rows: np.ndarray | slice = _ALL_ROWS, with_sd: bool = False
) -> dict[str, np.ndarray]:
    """One trait's estimates as the columns of a table, less any that the reader does not give."""
    named = {"estimate": estimates.value, "lo": estimates.lo, "hi": estimates.hi}
    if with_sd:
        named["sd"] = estimates.sd
    return {name: values[rows, column] for name, values in named.items() if values is not None}


def score(
    run: Run,
    game: Game,
    set_up: SetUp,
    split: str,
    session_ids: Sequence[str],
    estimates: Estimates,
    traits: Sequence[str],
) -> None:
    """Add the estimates of `traits` to the run. A NaN is left out, and counts as unread."""
    _configure(run, set_up)
    run.add("run_readers", reader_id=set_up.id, split=split, trait=traits)
    for trait in traits:
        column = game.trait_names.index(trait)
        read = ~np.isnan(estimates.value[:, column])
        run.add(
            "readings",
            session_id=np.array(session_ids)[read],
            reader_id=set_up.id,
            reader=set_up.reader,
            split=split,
            trait=trait,
            **_trait_columns(estimates, column, read),
        )


def keep(
    run: Run,
    game: Game,
    set_up: SetUp,
    split: str,
    cohort: Cohort,
    findings: Findings,
    traits: Sequence[str] | None = None,
) -> None:
    """Add all that a reader found of `traits`, or of every trait, to the run."""
    traits = game.trait_names if traits is None else traits
    score(run, game, set_up, split, cohort.session_ids, findings.sessions, traits)
    known = {"run_id": run.id, "reader_id": set_up.id, "split": split}
    for name, columns in findings.tables.items():
        keys = {key: value for key, value in known.items() if key in schema_of(name).names}
        table = table_of(name, **keys, **columns)
        if "trait" in table.column_names:
            is_wanted = pc.is_in(table["trait"], pa.array(traits, pa.string()))
            # A filter copies the table, which can be large.
            table = table if pc.all(is_wanted).as_py() else table.filter(is_wanted)
        run.add_table(name, table)
    if not (cohort.players and findings.players):
        return
    # A trait that the reader's model does not use is left out. An unread player is kept, to say so.
    is_read = ~np.isnan(findings.players.value).all(axis=0)
    for trait in traits:
        if is_read.any() and not is_read[game.trait_names.index(trait)]:
            continue
        run.add(
            "player_readings",
            game=game.name,
            player_id=cohort.players,
            reader_id=set_up.id,
            split=split,
            trait=trait,
            sessions=[len(own) for own in cohort.sessions],
            converged=findings.converged,
            **_trait_columns(findings.of_players(cohort), game.trait_names.index(trait)),
        )


def _accuracy(estimates: np.ndarray, truth: np.ndarray) -> dict[str, np.ndarray]:
    """Each trait's Spearman correlation and mean absolute error. Both are NaN where either side is constant."""
    rho = np.full(truth.shape[1], np.nan)
    mae = np.full(truth.shape[1], np.nan)
    for column in range(truth.shape[1]):
        is_read = ~np.isnan(estimates[:, column])
        estimated, actual = estimates[is_read, column], truth[is_read, column]
        if is_read.any() and np.ptp(estimated) and np.ptp(actual):
            rho[column] = np.corrcoef(rankdata(estimated), rankdata(actual))[0, 1]
            mae[column] = np.abs(estimated - actual).mean()
    return {"rho": rho, "mae": mae}


def keep_refits(
    run: Run,
    workspace: Workspace,
    reader: Reader,
    split: str,
    cohort: Cohort,
    set_up: SetUp | None = None,
) -> None:
    """Score the reader after refitting it to halves of its training, so that intervals can allow for that sample."""
    if not isinstance(reader, RefittingReader):
        return
    truth = load_truth(workspace, cohort.game, cohort.session_ids)
    traits = cohort.game.trait_names
    for draw, estimates in enumerate(reader.read_refitted(cohort)):
        run.add(
            "refit_scores",
            reader_id=(set_up or reader.set_up).id,
            split=split,
            trait=traits,
            draw=[draw] * len(traits),
            **_accuracy(estimates.value, truth),
        )


class _Questions(NamedTuple):
    model: "LanguageModel"
    requests: "RequestGroups"


def _questions(readers: Sequence[Reader], cohort: Cohort) -> _Questions | None:
    """All that the readers would ask of their language model, which they share. None if no reader uses one."""
    asking = [reader for reader in readers if isinstance(reader, AskingReader)]
    if not asking:
        return None
    from infra.llm.model import RequestGroups

    requests = RequestGroups.together([reader.questions(cohort) for reader in asking])
    return _Questions(asking[0].model, requests)


def read_all(run: Run, readers: Sequence[Reader], cohort: Cohort) -> list[Findings]:
    """What each reader finds. Any requests to a language model are charged to the run."""
    if asked := _questions(readers, cohort):
        asked.model.answer(run.id, asked.requests)
    return [read_in_parallel(reader, cohort) for reader in readers]


@contextlib.contextmanager
def reading_run(
    starting: contextlib.AbstractContextManager[Run], readers: Sequence[Reader], cohort: Cohort
) -> Iterator[tuple[Run, list[Findings]]]:
    """Start a run, unless this is a dry run of a model, and have the readers read in it."""
    if asked := _questions(readers, cohort):
        asked.model.rehearse(asked.requests)
    with starting as run:
        run.use(list(dict.fromkeys(id_ for reader in readers for id_ in reader.training)), "train")
        yield run, read_all(run, readers, cohort)


def read_into(
    run: Run,
    game: Game,
    reader: Reader,
    split: str,
    session_ids: Sequence[str],
    traits: Sequence[str] | None = None,
    **columns: Any,
) -> np.ndarray:
    """Read the sessions as a split of the run, each by itself. Returns the estimates."""
    run.use(session_ids, split, **columns)
    cohort = Cohort.of(game, session_ids)
    (findings,) = read_all(run, [reader], cohort)
    keep(run, game, reader.set_up, split, cohort, findings, traits)
    return findings.sessions.value


def keep_trials(
    run: Run,
    workspace: Workspace,
    split: str,
    cohort: Cohort,
    readers: Sequence[Reader],
    found: Sequence[Findings],
    truth: np.ndarray,
) -> None:
    """For parameter recovery, store simulated players' estimates beside their `truth`, which is players × traits."""
    game = cohort.game
    sql = f"SELECT session_id, sum(taken) AS n FROM choice_counts WHERE {WANTED} GROUP BY 1"
    counted = about(workspace, cohort.session_ids).rows(sql, [cohort.session_ids])
    made = {row["session_id"]: row["n"] for row in counted}
    decisions = [sum(made.get(session_id, 0) for session_id in own) for own in cohort.sessions]
    for reader, findings in zip(readers, found, strict=True):
        set_up = reader.set_up
        _configure(run, set_up)
        for column, trait in enumerate(game.trait_names):
            run.add(
                "recovery_trials",
                reader_id=set_up.id,
                split=split,
                player=np.arange(len(truth)),
                trait=trait,
                decisions=decisions,
                truth=truth[:, column],
                **_trait_columns(findings.of_players(cohort), column, with_sd=True),
            )
