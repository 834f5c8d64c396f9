"""Estimates that some other reader made, from a file."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from infra.digests import digest
from infra.errors import PlaytellError
from infra.progress import note
from readers.inputs.feature_tables import WANTED
from readers.interface import Cohort, Estimates, Findings, SetUp
from warehouse import Workspace
from warehouse.games.description import Game
from warehouse.games.priors import Prior
from warehouse.logs.files.loading import read_rows
from warehouse.names import plain_name

_NONE = ("", "na", "n/a", "nan", "null", "none")
_THOUSANDS = 1000  # from here on, a comma in a number may separate its digits


class FileEstimate(NamedTuple):
    """One trait of one session. NaN means none."""

    value: float = math.nan
    lo: float = math.nan
    hi: float = math.nan


def _number(value: Any, prior: Prior, where: str) -> float:
    """A comma is a decimal one, unless the trait runs into thousands, where it could be either."""
    text = str(value).strip().lower()
    if text in _NONE:
        return math.nan
    try:
        plain = text if max(prior.high, -prior.low) >= _THOUSANDS else text.replace(",", ".")
        number = float(plain.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        number = math.nan
    if not prior.allows(number):
        raise PlaytellError(
            f"{where}: {str(value)[:40]!r} is not a number from {prior.low:.3g} to {prior.high:.3g}."
        )
    return number


def _cells(row: dict[str, Any], game: Game, where: str) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Each trait in a row of a long or a wide table, with its cells for the estimate, lo and hi."""
    traits = {plain_name(trait): trait for trait in game.trait_names}
    if "trait" in row and "estimate" in row:
        if plain_name(row["trait"]) not in traits:
            raise PlaytellError(f"{where}: {game.name} has no trait {row['trait']!r}.")
        yield traits[plain_name(row["trait"])], (row["estimate"], row.get("lo"), row.get("hi"))
    for plain in traits.keys() & row.keys():
        yield traits[plain], (row[plain], row.get(f"{plain}_lo"), row.get(f"{plain}_hi"))


def read_estimates(path: Path, game: Game) -> dict[tuple[str, str], FileEstimate]:
    """The estimate and interval for each session and trait, from a wide or a long table."""
    found: dict[tuple[str, str], FileEstimate] = {}
    priors = {trait.name: trait.prior for trait in game.traits}
    for line, row in read_rows(path, "session_id"):
        where = f"{path}, line {line}"
        for trait, cells in _cells(row, game, where):
            estimate = FileEstimate(*(_number(cell, priors[trait], where) for cell in cells))
            if estimate.lo > estimate.hi or math.isnan(estimate.lo) != math.isnan(estimate.hi):
                raise PlaytellError(f"{where}: an interval needs both ends, the lower first.")
            if math.isnan(estimate.value):
                continue
            session_id = str(row["session_id"]).strip()
            first = found.setdefault((session_id, trait), estimate)
            if repr(first) != repr(estimate):  # as text, in which NaN equals NaN
                raise PlaytellError(
                    f"{where}: a second, different {trait} for session {session_id}."
                )
    if not found:
        raise PlaytellError(
            f"{path} has no estimates. Beside session_id it needs the columns trait and estimate, "
            f"or one for each of {', '.join(game.trait_names)}."
        )
    return found


class ScoredSessions(NamedTuple):
    """The sessions that a file is scored on."""

    session_ids: list[str]
    seed: int | None  # the leaderboard's, if they are its sessions
    compares: bool  # whether the result belongs on the leaderboard


class FileReader:
    """Gives back the estimates in a file."""

    training = ()

    def __init__(self, path: Path, game: Game, name: str | None) -> None:
        self._path = path
        self._game = game
        self._found = read_estimates(path, game)
        listed = sorted((key, tuple(estimate)) for key, estimate in self._found.items())
        content = {"estimates": digest(repr(listed))}
        self.set_up = SetUp(name or path.name.partition(".")[0] or "outside", "not known", content)

    def read(self, cohort: Cohort) -> Findings:
        rows = [
            [
                self._found.get((session_id, trait), FileEstimate())
                for trait in self._game.trait_names
            ]
            for session_id in cohort.session_ids
        ]
        value, lo, hi = np.moveaxis(np.array(rows), 2, 0)
        return Findings(Estimates(value, lo, hi))

    def _unseen(self, workspace: Workspace) -> set[str]:
        """The file's sessions, less any whose truth a reader is given."""
        named = {session_id for session_id, _ in self._found}
        known = workspace.rows(
            f"""SELECT session_id, session_id IN (
                    SELECT session_id FROM run_sessions WHERE 'train' IN (split, arm)) AS trains
                FROM sessions SEMI JOIN truth USING (session_id) WHERE game = ? AND game_version = ? AND {WANTED}""",
            [self._game.name, self._game.version, list(named)],
        )
        if unknown := named - {row["session_id"] for row in known}:
            raise PlaytellError(
                f"{self._path} names {len(unknown):,} sessions that have no truth in this workspace, "
                f"such as {min(unknown)[:40]!r}."
            )
        unseen = {row["session_id"] for row in known if not row["trains"]}
        if not unseen:
            raise PlaytellError(
                f"{self._path} has only training sessions, whose traits are no secret. Estimate test ones."
            )
        if len(unseen) < len(named):
            note(
                f"{len(named) - len(unseen):,} sessions in {self._path} are for training, and are left out."
            )
        return unseen

    def test_set(self, workspace: Workspace) -> ScoredSessions:
        """The leaderboard's test set, or the file's own sessions if it has none of that set."""
        named = self._unseen(workspace)
        tested = workspace.rows(
            """SELECT session_id, seed FROM run_sessions JOIN run_starts USING (run_id)
               SEMI JOIN (FROM leaderboard WHERE place = 1) USING (run_id)
               WHERE split = 'test' AND game = ? AND game_version = ?""",
            [self._game.name, self._game.version],
        )
        ids = {row["session_id"] for row in tested}
        if named.isdisjoint(ids):
            if tested:
                note(
                    f"{self._path} has none of the leaderboard's test set, so it is scored apart, on its own sessions."
                )
            return ScoredSessions(sorted(named), seed=None, compares=not tested)
        if named - ids:
            note(
                f"{len(named - ids):,} sessions in {self._path} are outside the test set, and are left out."
            )
        return ScoredSessions(sorted(ids), seed=tested[0]["seed"], compares=True)
