"""The posterior reader for sessions that have measures: training it, and reading with it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from infra.digests import digest
from infra.progress import progress
from readers.inputs.feature_tables import WANTED, load_feature_table, load_truth
from readers.interface import Cohort, Findings, Materials, SetUp, TrainingSession
from readers.posterior.amortized import (
    LEAST_TRUST,
    VERSION,
    AmortizedPosterior,
    CalibrationSessions,
    SessionPosteriors,
    with_network_inputs,
)
from readers.posterior.planning import LevelInformation
from readers.posterior.storage import stored_or_fitted
from warehouse import Workspace
from warehouse.games.description import Game
from warehouse.query.batch_index import about
from warehouse.storage.runs import Run

NAME = "posterior"
# A model of an earlier one still reads, but is fitted again if the game can be played.
_REVISION = 3
_REPEATS = 20  # sessions of each player who returns
TRAINED_ON = "simulated players on many levels; see reader_models"


class TrainedPosterior(BaseModel):
    posterior: AmortizedPosterior
    yields: dict[str, LevelInformation]
    for_people: "TrainedPosterior | None" = (
        None  # and for any player who is not one of the game's own bots
    )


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
        evidence = load_feature_table(self.workspace, with_network_inputs(self.game), ids)
        reading = self.trained.posterior.read(evidence, self.least_trust)
        if self.trained.for_people and len(others := self._not_own_bots(ids)):
            theirs = self.trained.for_people.posterior.read(evidence.take(others), self.least_trust)
            for whole, part in zip(reading.arrays, theirs.arrays, strict=True):
                whole[others] = part
        return reading

    def yields_for(self, ids: Sequence[str]) -> dict[str, LevelInformation]:
        """What more play would show of the player of these sessions."""
        theirs = self.trained.for_people
        return (theirs if theirs and len(self._not_own_bots(ids)) else self.trained).yields

    def _not_own_bots(self, ids: Sequence[str]) -> np.ndarray:
        rows = about(self.workspace, ids).rows(
            f"SELECT session_id, policy FROM sessions WHERE {WANTED}", [list(ids)]
        )
        own = {row["session_id"] for row in rows if self.game.is_own_bot(row["policy"])}
        return np.flatnonzero([one not in own for one in ids])

    def findings(self, cohort: Cohort, reading: SessionPosteriors) -> Findings:
        (beliefs, surprise, persistent), traits = reading, self.game.trait_names
        deciles = np.stack(
            [self.game.in_units(beliefs.quantile(k / 10)) for k in range(1, 10)], axis=-1
        )
        posteriors = {
            "session_id": np.repeat(cohort.session_ids, len(traits)),
            "trait": traits * len(surprise),
            "alpha": beliefs.alpha.ravel(),
            "beta": beliefs.beta.ravel(),
            "deciles": deciles.reshape(-1, 9).tolist(),
            "surprise": np.repeat(surprise, len(traits)),
        }
        shares = {name: posteriors[name] for name in ("session_id", "trait")} | {
            "share": persistent.ravel()
        }
        priors = [trait.prior for trait in self.game.traits]
        return Findings(
            beliefs.estimates(priors),
            tables={"posteriors": posteriors, "persistent_errors": shares},
        )

    def read(self, cohort: Cohort) -> Findings:
        return self.findings(cohort, self.beliefs(cohort.session_ids))


def _standard(
    materials: Materials, run: Run, seen: Game, family: str, lessons: int
) -> CalibrationSessions:
    """New players of a family on the standard level: many who play once, and some who play again and again."""
    play = materials.training_source.play_standard
    once = play(family, lessons // 7, 1)
    ids = once + play(family, max(lessons // 130, min(lessons // 30, 100), 2), _REPEATS)
    run.use(ids, "train", arm="calibration")
    truth = seen.quantiles(load_truth(materials.workspace, seen, ids))
    return CalibrationSessions(
        load_feature_table(materials.workspace, with_network_inputs(seen), ids), truth, len(once)
    )


def _fit(
    materials: Materials,
    run: Run,
    seen: Game,
    lessons: Sequence[TrainingSession],
    size: int,
    for_people: bool,
) -> TrainedPosterior:
    """`size` sets how many more sessions each family plays for the intervals."""
    workspace, ids = materials.workspace, [lesson.session_id for lesson in lessons]
    run.use(ids, "train", arm=[lesson.group for lesson in lessons])
    evidence = load_feature_table(workspace, with_network_inputs(seen), ids)
    truth, yields = seen.quantiles(load_truth(workspace, seen, ids)), {}
    with ThreadPoolExecutor(1) as meanwhile:
        fitting = meanwhile.submit(AmortizedPosterior.fit, evidence, truth, for_people)
        families = [
            _standard(materials, run, seen, one, size)
            for one in sorted({lesson.policy for lesson in lessons})
        ]
        with progress(
            "fitting the posterior reader" + " for people" * for_people, len(ids)
        ) as advance:
            posterior = fitting.result()
            others = np.flatnonzero([lesson.level != seen.levels[0] for lesson in lessons])
            posterior.learn_families(evidence.take(others), families, _REPEATS)
            advance(len(ids))
    mean_duration = f"SELECT avg(duration_s) AS seconds FROM sessions WHERE {WANTED}"
    for name in (seen.levels[0], *seen.short_probes):
        rows = np.flatnonzero([lesson.level == name for lesson in lessons])
        seconds = (
            materials.training_source.seconds(name)
            or workspace.rows(mean_duration, [ids])[0]["seconds"]
        )
        yields[name] = LevelInformation.of(
            posterior.read(evidence.take(rows)).beliefs, truth[rows], seconds or 60.0
        )
    return TrainedPosterior(posterior=posterior, yields=yields)


def posterior_set_up(materials: Materials) -> SetUp:
    changes = {"train": materials.options.train} if materials.options.train else {}
    return materials.set_up(NAME, TRAINED_ON, materials.pooling_label, **changes)


def trained_posterior(
    materials: Materials, families: Sequence[str] = (), seen: Game | None = None
) -> PosteriorReader:
    """The model of all families, or of some, for the game or for what is `seen` of it."""
    game, source = seen or materials.game, materials.training_source
    features = [feature.model_dump() for feature in with_network_inputs(game).features]
    # A stored model fits only the game description and the code that it was made for.
    recipe = digest(VERSION, source.version, game.name, game.version, features, len(game.habits))

    def fit(run: Run) -> TrainedPosterior:
        played = source.play()
        own = [lesson for lesson in played if lesson.policy in (families or game.policies)]
        trained = _fit(materials, run, game, own, len(played), False)
        if not families and (
            rest := [lesson for lesson in played if lesson.policy not in game.policies]
        ):
            trained.for_people = _fit(materials, run, game, rest, len(played) // 4, True)
        return trained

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
