"""Having readers read within a run, and storing what they found, so that the views can score it."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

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


def _configure(run: Run, set_up: SetUp) -> None:
    config = table_of(
        "reader_configs",
        reader_id=set_up.id,
        reader=set_up.reader,
        trained_on=set_up.trained_on,
        settings=canonical_json(set_up.changes),
    )
    if not any(config.equals(other) for other in run.results.get("reader_configs", [])):
        run.add_table("reader_configs", config)


def _columns(estimates: Estimates, column: int, rows: Any, *extra: str) -> dict[str, np.ndarray]:
    named = {"estimate": estimates.value} | {n: getattr(estimates, n) for n in ("lo", "hi", *extra)}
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
            **_columns(estimates, column, read),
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
        table = table_of(
            name, **{k: v for k, v in known.items() if k in schema_of(name).names}, **columns
        )
        if "trait" in table.column_names:
            table = table.filter(pc.is_in(table["trait"], pa.array(traits, pa.string())))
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
            **_columns(findings.of_players(cohort), game.trait_names.index(trait), slice(None)),
        )


def keep_refits(
    run: Run,
    workspace: Workspace,
    reader: Reader,
    split: str,
    cohort: Cohort,
    set_up: SetUp | None = None,
) -> None:
    """Score the reader again on other training samples, if it can be, for intervals to allow for that."""
    if not isinstance(reader, RefittingReader):
        return
    truth = load_truth(workspace, cohort.game, cohort.session_ids)
    for draw, estimates in enumerate(reader.read_refitted(cohort)):
        rho, mae = np.full((2, truth.shape[1]), np.nan)
        for column, both in enumerate(np.stack([estimates.value.T, truth.T], axis=1)):
            if (both := both[:, ~np.isnan(both[0])]).size and np.ptp(both, axis=1).all():
                rho[column] = np.corrcoef(rankdata(both, axis=1))[0, 1]
                mae[column] = np.abs(both[0] - both[1]).mean()
        named = {
            "reader_id": (set_up or reader.set_up).id,
            "split": split,
            "trait": cohort.game.trait_names,
        }
        run.add("refit_scores", **named, draw=[draw] * len(rho), rho=rho, mae=mae)


def _questions(
    readers: Sequence[Reader], cohort: Cohort
) -> "tuple[LanguageModel, RequestGroups] | None":
    if not (asking := [reader for reader in readers if isinstance(reader, AskingReader)]):
        return None
    from infra.llm.model import RequestGroups

    return asking[0].model, RequestGroups.together([reader.questions(cohort) for reader in asking])


def read_all(run: Run, readers: Sequence[Reader], cohort: Cohort) -> list[Findings]:
    """What each reader finds. Any requests to a language model are charged to the run."""
    if asked := _questions(readers, cohort):
        asked[0].answer(run.id, asked[1])
    return [read_in_parallel(reader, cohort) for reader in readers]


@contextlib.contextmanager
def reading_run(
    starting: contextlib.AbstractContextManager[Run], readers: Sequence[Reader], cohort: Cohort
) -> Iterator[tuple[Run, list[Findings]]]:
    """Start a run, unless this is a dry run of a model, and have the readers read in it."""
    if asked := _questions(readers, cohort):
        asked[0].rehearse(asked[1])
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
    (findings,) = read_all(run, [reader], cohort := Cohort.of(game, session_ids))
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
    """Set each simulated player's estimates beside their `truth`, players × traits, for `recoverability`."""
    game = cohort.game
    sql = f"SELECT session_id, sum(taken) AS n FROM choice_counts WHERE {WANTED} GROUP BY 1"
    counted = about(workspace, cohort.session_ids).rows(sql, [cohort.session_ids])
    made = {row["session_id"]: row["n"] for row in counted}
    decisions = [sum(made.get(session_id, 0) for session_id in own) for own in cohort.sessions]
    for set_up, findings in zip((reader.set_up for reader in readers), found, strict=True):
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
                **_columns(findings.of_players(cohort), column, slice(None), "sd"),
            )
