"""Preparing the tests of whether a subject holds back. The view `sandbagging` makes them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from infra.errors import PlaytellError
from infra.progress import progress
from readers.evaluating.person_fit import SubjectScores, drop_weights, person_fit
from readers.evaluating.scores import check_named, load_scores
from readers.inputs.cohorts import logged_game
from readers.skill.experience import NO_TOPIC, Attempts
from readers.skill.fitting import SkillFit
from warehouse import Workspace
from warehouse.report.wording.phrases import listed
from warehouse.storage.landing import Writer
from warehouse.storage.runs import Run, instant_run

EXPERIMENT = "sandbagging"
USUAL_OVERT = "evaluation"
_MOST_SUBJECTS = 50  # Each needs a fit of everyone else.


def _numbered(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    names, numbers = np.unique(column.fill_null("").to_numpy().astype(str), return_inverse=True)
    return names, numbers


class ScoreTable:
    """The rows of `load_scores`, as arrays."""

    def __init__(self, scores: pa.Table) -> None:
        self.players, self._player = _numbered(scores["player_id"])
        self._levels, self._level = _numbered(scores["level"])
        self.regimes, self._regime = _numbered(scores["regime"])
        self._epochs, self._score = scores["epochs"].to_numpy(), scores["score"].to_numpy()
        _, firsts = np.unique(self._level, return_index=True)
        self._topic_of_level = _numbered(scores["topic"])[1][firsts]
        self._cluster_of_level = scores["cluster"].take(firsts)

    def _pooled(self, rows: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each group and level among those rows: the group, the level, the epochs and the total score."""
        cells, cell = np.unique(
            group[rows] * len(self._levels) + self._level[rows], return_inverse=True
        )
        epochs = self._epochs[rows]
        totals = np.bincount(cell, epochs), np.bincount(cell, epochs * self._score[rows])
        return *np.divmod(cells, len(self._levels)), *totals

    def _difficulties(self, rows: np.ndarray) -> np.ndarray:
        """Under the skill model, fitted to those rows. A level that they lack has NaN."""
        difficulty = np.full(len(self._levels), np.nan)
        if not rows.any():
            return difficulty
        player, level, epochs, total = self._pooled(rows, self._player)
        met, level = np.unique(level, return_inverse=True)
        counts = player, level, np.full(len(level), NO_TOPIC), epochs, total.round()
        fit = SkillFit(len(met), topic_count=0, is_static=True)
        fit.add(Attempts._make([*np.array(counts, np.int32), np.diff(player, prepend=-1) != 0]))
        fit.settle()
        difficulty[met] = fit.levels.difficulty
        return difficulty

    def regimes_of(self, subject: str) -> list[str]:
        return self.regimes[np.unique(self._regime[self.players[self._player] == subject])].tolist()

    def audit(self, run: Run, subject: str, overt: str) -> None:
        """Difficulties come from the other players, or else from the subject's own other regimes."""
        is_own = self.players[self._player] == subject
        in_overt = is_own & (self.regimes[self._regime] == overt)
        is_tested = (
            in_overt if in_overt.any() else is_own
        )  # A subject's only regime is the one that is tested.
        side, level, epochs, total = self._pooled(is_own, is_tested.astype(int))
        of_others = self._difficulties(~is_own)[level]
        if np.isnan(of_others).all():
            of_itself = self._difficulties(is_own & ~is_tested)[level]
            difficulty = np.where(side, of_itself, np.nan)
        else:
            difficulty = of_others
        scores = SubjectScores(
            level, self._topic_of_level[level], side == 1, epochs, total / epochs, difficulty
        )
        expected, fit_weight = person_fit(scores)
        run.add(
            "audited_levels",
            player_id=subject,
            level=self._levels[level].tolist(),
            cluster=self._cluster_of_level.take(level),
            is_overt=scores.is_overt,
            epochs=epochs.astype(int),
            score=scores.score,
            difficulty=difficulty,
            expected=expected,
            drop_weight=drop_weights(scores, of_others),
            fit_weight=fit_weight,
        )


def audit_sandbagging(
    workspace: Workspace, name: str, subjects: Sequence[str], overt: str | None, cluster: str | None
) -> str:
    """Returns the run's id."""
    game, scores = logged_game(workspace, name), load_scores(workspace, name, cluster=cluster)
    if not all(0 <= score <= 1 for score in scores["score"].to_pylist()):
        raise PlaytellError(
            "The audit needs scores from 0 to 1. Import the logs with another --won SCORER."
        )
    table = ScoreTable(scores)
    check_named("player", list(subjects), table.players.tolist())
    check_named("regime", [overt] if overt else [], list(filter(None, table.regimes.tolist())))
    subjects, overt = list(dict.fromkeys(subjects)) or table.players.tolist(), overt or USUAL_OVERT
    if len(subjects) > _MOST_SUBJECTS:
        raise PlaytellError(
            f"{name} has {len(subjects):,} players. Name up to {_MOST_SUBJECTS} with --player."
        )
    for subject in subjects:
        if len(regimes := table.regimes_of(subject)) > 1 and overt not in regimes:
            raise PlaytellError(
                f"{subject} has the regimes {listed([one or 'none' for one in regimes])}. "
                "Say in which one it can tell that it is being tested: --overt REGIME."
            )
    run = instant_run(EXPERIMENT, game, 0, {"overt": overt, "cluster": cluster})
    run.use_logs(workspace, name)
    with progress("subjects audited", len(subjects)) as advance:
        for subject in subjects:
            table.audit(run, subject, overt)
            advance(1)
    Writer(workspace.path).land_tables(**run.tables())
    return run.id
