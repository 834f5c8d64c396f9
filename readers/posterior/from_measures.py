"""Training the amortized posterior on a simulator's sessions, and reading stored sessions with it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from infra.digests import digest
from infra.progress import progress
from readers.inputs.feature_tables import WANTED, FeatureTable, load_feature_table, load_truth
from readers.interface import Cohort, Findings, Materials, SetUp, TrainingSession
from readers.posterior.amortized import AmortizedPosterior, CalibrationSessions, SessionPosteriors
from readers.posterior.moment_networks import LEAST_TRUST, MomentNetworks
from readers.posterior.network_inputs import with_network_inputs
from readers.posterior.planning import LevelInformation
from readers.posterior.storage import stored_or_fitted
from warehouse import Workspace
from warehouse.games.description import Game
from warehouse.query.batch_index import about
from warehouse.storage.runs import Run

NAME = "posterior"
TRAINED_ON = "simulated players on many levels; see reader_models"
# Both are part of a stored model's identity. Raise either when the training or the stored form changes.
_VERSION = 1
_REVISION = 3

# Each family's calibration sessions grow with the training set, so that they stay a modest part of its cost.
_TRAINING_PER_SINGLE_PLAYER = 7
_TRAINING_PER_RETURNING_PLAYER = 130
# A persistent share is estimated from the number of players, so a small training set gets more: one for every
# 30 sessions, until there are 100.
_SMALL_TRAINING_PER_RETURNING_PLAYER = 30
_ENOUGH_RETURNING_PLAYERS = 100
_FEWEST_RETURNING_PLAYERS = 2
_SESSIONS_OF_RETURNING_PLAYER = 20  # enough that even a small shared error shows in their sum
_FEWER_FOR_PEOPLE = (
    4  # divides the calibration sessions of the model for people, which costs time for each family
)

_ASSUMED_SECONDS = 60.0  # of a session, in a game that keeps no time
_DECILES = [k / 10 for k in range(1, 10)]


class TrainedPosterior(BaseModel):
    """What `reader_models` stores of an amortized posterior."""

    posterior: AmortizedPosterior
    yields: dict[str, LevelInformation]  # of the standard level and of each short probe
    # A second model, for any player who is not one of the game's own bots. Not every game has one.
    for_people: "TrainedPosterior | None" = None


def _load_inputs(workspace: Workspace, game: Game, ids: Sequence[str]) -> FeatureTable:
    return load_feature_table(workspace, with_network_inputs(game), ids)


@dataclass
class PosteriorReader:
    workspace: Workspace
    game: Game  # as much of it as this model sees
    model_id: str
    trained: TrainedPosterior
    set_up: SetUp
    least_trust: float = LEAST_TRUST
    training: Sequence[str] = ()
    reads_sessions_apart: bool = True

    def beliefs(self, ids: Sequence[str]) -> SessionPosteriors:
        """Each session's posterior, under the model that suits its player."""
        table = _load_inputs(self.workspace, self.game, ids)
        posteriors = self.trained.posterior.read(table, self.least_trust)
        if for_people := self.trained.for_people:
            rows = self._rows_not_of_own_bots(ids)
            if len(rows):
                of_people = for_people.posterior.read(table.take(rows), self.least_trust)
                posteriors.overwrite(rows, of_people)
        return posteriors

    def level_information(self, ids: Sequence[str]) -> dict[str, LevelInformation]:
        """What a further play of each level would show of the player of these sessions."""
        if self.trained.for_people and len(self._rows_not_of_own_bots(ids)):
            return self.trained.for_people.yields
        return self.trained.yields

    def _rows_not_of_own_bots(self, ids: Sequence[str]) -> np.ndarray:
        sessions = about(self.workspace, ids).rows(
            f"SELECT session_id, policy FROM sessions WHERE {WANTED}", [list(ids)]
        )
        own = {row["session_id"] for row in sessions if self.game.family_of(row["policy"])}
        return np.flatnonzero([session_id not in own for session_id in ids])

    def findings(self, cohort: Cohort, posteriors: SessionPosteriors) -> Findings:
        """The estimates, with a row of `posteriors` and of `persistent_errors` for each session and trait."""
        beliefs = posteriors.beliefs
        traits = self.game.trait_names
        keys = {
            "session_id": np.repeat(cohort.session_ids, len(traits)),
            "trait": traits * len(cohort.session_ids),
        }
        deciles = [self.game.in_units(beliefs.quantile(level)) for level in _DECILES]
        distributions = {
            "alpha": beliefs.alpha.ravel(),
            "beta": beliefs.beta.ravel(),
            "deciles": np.stack(deciles, axis=-1).reshape(-1, len(_DECILES)).tolist(),
            "surprise": np.repeat(posteriors.novelty, len(traits)),
        }
        return Findings(
            beliefs.estimates([trait.prior for trait in self.game.traits]),
            tables={
                "posteriors": keys | distributions,
                "persistent_errors": keys | {"share": posteriors.persistent_share.ravel()},
            },
        )

    def read(self, cohort: Cohort) -> Findings:
        return self.findings(cohort, self.beliefs(cohort.session_ids))


def _play_for_calibration(
    materials: Materials, run: Run, game: Game, family: str, training_size: int
) -> CalibrationSessions:
    """New players of a family on the standard level: many who play once, and some who play again and again."""
    returning_players = max(
        training_size // _TRAINING_PER_RETURNING_PLAYER,
        min(training_size // _SMALL_TRAINING_PER_RETURNING_PLAYER, _ENOUGH_RETURNING_PLAYERS),
        _FEWEST_RETURNING_PLAYERS,
    )
    play = materials.training_source.play_standard
    single = play(family, training_size // _TRAINING_PER_SINGLE_PLAYER, 1)
    ids = single + play(family, returning_players, _SESSIONS_OF_RETURNING_PLAYER)
    run.use(ids, "train", arm="calibration")
    return CalibrationSessions(
        table=_load_inputs(materials.workspace, game, ids),
        truth=game.quantiles(load_truth(materials.workspace, game, ids)),
        first_returning=len(single),
        sessions_each=_SESSIONS_OF_RETURNING_PLAYER,
    )


def _seconds_of(materials: Materials, level: str, training_ids: Sequence[str]) -> float:
    """A level's fixed length, or else the mean length of the training sessions."""
    if fixed := materials.training_source.seconds(level):
        return fixed
    sql = f"SELECT avg(duration_s) AS seconds FROM sessions WHERE {WANTED}"
    return materials.workspace.rows(sql, [training_ids])[0]["seconds"] or _ASSUMED_SECONDS


def _train(
    materials: Materials,
    run: Run,
    game: Game,
    sessions: Sequence[TrainingSession],
    training_size: int,
    for_people: bool,
) -> TrainedPosterior:
    """`training_size` sets how many further sessions each family plays for calibration."""
    ids = [session.session_id for session in sessions]
    levels = np.array([session.level for session in sessions])
    standard_level = game.levels[0]
    run.use(ids, "train", arm=[session.group for session in sessions])
    table = _load_inputs(materials.workspace, game, ids)
    truth = game.quantiles(load_truth(materials.workspace, game, ids))

    # The networks are fitted here while the actors play the calibration sessions.
    with ThreadPoolExecutor(1) as meanwhile:
        networks = meanwhile.submit(MomentNetworks.fit, table, truth, for_people)
        families = [
            _play_for_calibration(materials, run, game, family, training_size)
            for family in sorted({session.policy for session in sessions})
        ]
        subject = "the posterior reader for people" if for_people else "the posterior reader"
        with progress(f"fitting {subject}", len(ids)) as advance:
            other_play = table.take(np.flatnonzero(levels != standard_level))
            posterior = AmortizedPosterior.calibrated(networks.result(), families, other_play)
            advance(len(ids))

    information = {}
    for level in (standard_level, *game.short_probes):
        rows = np.flatnonzero(levels == level)
        beliefs = posterior.read(table.take(rows)).beliefs
        seconds = _seconds_of(materials, level, ids)
        information[level] = LevelInformation.of(beliefs, truth[rows], seconds)
    return TrainedPosterior(posterior=posterior, yields=information)


def posterior_set_up(materials: Materials) -> SetUp:
    changes = {"train": materials.options.train} if materials.options.train else {}
    return materials.set_up(NAME, TRAINED_ON, materials.pooling_label, **changes)


def trained_posterior(
    materials: Materials, families: Sequence[str] = (), seen: Game | None = None
) -> PosteriorReader:
    """The reader with the stored model, which is trained first if there is none.

    Args:
        families: Train on these families of bot alone. By default it is all of them.
        seen: The game as this model is to see it, if that is with other features.
    """
    game = seen or materials.game
    source = materials.training_source

    def fit(run: Run) -> TrainedPosterior:
        played = source.play()
        own = [session for session in played if session.policy in (families or game.policies)]
        trained = _train(materials, run, game, own, len(played), for_people=False)
        others = [session for session in played if session.policy not in game.policies]
        if others and not families:
            size = len(played) // _FEWER_FOR_PEOPLE
            trained.for_people = _train(materials, run, game, others, size, for_people=True)
        return trained

    # A stored model suits only the game description and the code that it was made for.
    features = [feature.model_dump() for feature in with_network_inputs(game).features]
    recipe = digest(_VERSION, source.version, game.name, game.version, features, len(game.habits))
    settings = {
        "recipe": recipe,
        "sessions": source.sessions,
        "family": " ".join(families) or None,
        "revision": _REVISION,
    }
    model_id, trained = stored_or_fitted(materials, TrainedPosterior, settings, fit)
    return PosteriorReader(
        materials.workspace, game, model_id, trained, posterior_set_up(materials)
    )
