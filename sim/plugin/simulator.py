"""A plug-in as a `Simulator`."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from infra.digests import digest
from infra.errors import PlaytellError
from sim.contract import CannotPlay, Capability, PlainLevel, Session, Simulator
from sim.lab import GroupedSession, Lab
from sim.plugin.asking import Answering, Question
from sim.plugin.challenge import declared_challenge, level_named
from sim.plugin.dependencies import declared_dependencies
from sim.plugin.description import (
    declared_checks,
    declared_determinism,
    declared_models,
    declared_name,
    declared_traits,
    describe,
)
from sim.plugin.drift import has_drifted
from sim.plugin.engine import declared_engine, stop_engine
from sim.plugin.logged_offers import LoggedOffers
from sim.plugin.recording import Play, PlugInSession, SessionLog
from sim.plugin.replaying import plays_as_stored
from sim.plugin.source import loaded, read_source
from sim.plugin.tables import tabulate
from sim.plugin.versions import (
    StoredVersion,
    settled_version,
    stored_versions,
    version_with_code,
    with_suffix,
)
from warehouse import Workspace
from warehouse.folder import WorkspaceFolder
from warehouse.games.description import Game, Trait
from warehouse.games.priors import SWEEP_MARGIN
from warehouse.query.decisions import Decision, NoResults
from warehouse.storage.batches import Tables

# These are part of a game's fingerprint, so changing one gives every game a new version.
_TRIALS = 24  # sessions that are played to describe the game
_CANDIDATES = 7  # of their players, whom each `Player` weighs at once
_REPLAYED = 200  # the most decisions that it weighs

_REPEATED = 6  # trials that are played twice, to see that the game is reproducible
_BATCH_S = 2  # Batches are sized to take about this long.
_SMALLEST_BATCH, _LARGEST_BATCH = 2, 2000
_WEIGHT_DECIMALS = 4  # so that processors' last bits make no new version


def _trial_players(traits: Sequence[Trait]) -> list[dict[str, float]]:
    """Give the traits of the trial players: the medians, both extremes, and then random ones.

    Stored fingerprints are of these players, so any others would give every game a new version.
    """
    rng = np.random.default_rng(0)
    quantiles = [[value] * len(traits) for value in (0.5, 0.0, 1.0)]
    quantiles += rng.random((_TRIALS - len(quantiles), len(traits))).round(2).tolist()
    return [
        {
            trait.name: float(trait.prior.at(q, SWEEP_MARGIN))
            for trait, q in zip(traits, row, strict=True)
        }
        for row in quantiles
    ]


def _cut_short(sessions: Sequence[Session], played: Sequence[SessionLog]) -> list[SessionLog]:
    """Keep only as many of each session's decisions as its level allows."""
    return [
        one._replace(decisions=one.decisions[: session.level.decisions])
        for session, one in zip(sessions, played, strict=True)
    ]


class PlugIn(Simulator):
    """A user's file. Without `play`, its players meet the offers of the game's logs in `workspace`."""

    def __init__(self, path: Path, workspace: Path | None = None) -> None:
        """Load the file, try it on a few players, and find which of the workspace's versions it is."""
        self.source = source = read_source(path)
        name, traits = declared_name(source), declared_traits(source)
        self.dependencies = declared_dependencies(source, workspace)
        declared_engine(source)
        self.is_deterministic = declared_determinism(source)
        self.player_models = declared_models(source, traits)
        checks = declared_checks(source)
        self.own_checks = checks.of_session if checks else None
        self._challenge = declared_challenge(source)
        self._logged: LoggedOffers | None = None
        if not hasattr(loaded(source), "play"):
            if workspace and WorkspaceFolder(workspace).exists():
                self._logged = LoggedOffers(Workspace(workspace), name)
            if not (self._logged and self._logged.sessions):
                raise PlaytellError(
                    f"{path.name} has no play(traits, rng, log), so it needs logs. "
                    f"Import them first, with --game {name}."
                )
        players = _trial_players(traits)
        candidates = {t.name: np.array([p[t.name] for p in players[:_CANDIDATES]]) for t in traits}
        weighed = ""
        if self._logged:
            whose = f"the player {self._logged.players[0]!r}"
            weighed = self._check_models(candidates, self._logged.sessions[0], whose)
        trials = self._try(players) if not self.refusal(self._default) else []
        if trials and not self._logged:
            whose = f"a simulated player with {self._first_trial.in_words}"
            session = trials[0].decisions
            if not any(decision.result for trial in trials for decision in trial.decisions):
                session = [decision._replace(result=NoResults()) for decision in session]
            weighed = self._check_models(candidates, session, whose)
        game = describe(source, traits, self.player_models, trials, self._challenge)
        if self.is_deterministic:
            game = game.model_copy(update={"fingerprint": digest(trials, weighed)})
        self.game = self._versioned(game, trials, workspace)
        has = {
            Capability.PLAY: trials,
            Capability.PLAYER_MODEL: self.player_models,
            Capability.CHALLENGE: self._challenge,
        }
        self.capabilities = frozenset(capability for capability, given in has.items() if given)

    @property
    def files(self) -> list[Path]:
        """Its source, and what it is known to depend on."""
        return [*map(Path, self.source.paths), *self.dependencies.paths]

    @property
    def _default(self) -> str:
        return next(iter(self.player_models), "default")

    @property
    def _play(self) -> Play:
        return self._logged.play if self._logged else loaded(self.source).play

    def _session(
        self, policy: str, traits: Mapping[str, float], seed: int, difficulty: float | None = None
    ) -> PlugInSession:
        if self._challenge and difficulty is None:
            difficulty = self._challenge.usual
        return PlugInSession(self.source, self.player_models.get(policy), traits, seed, difficulty)

    def _session_for(self, session: Session) -> PlugInSession:
        return self._session(session.policy, session.traits, session.seed, session.level.difficulty)

    def _trial_sessions(self, players: Sequence[Mapping[str, float]]) -> list[PlugInSession]:
        return [self._session(self._default, traits, seed) for seed, traits in enumerate(players)]

    def _try(self, players: Sequence[Mapping[str, float]]) -> list[SessionLog]:
        """Play the trial sessions, and size the batches by how long they took."""
        sessions = self._trial_sessions(players)
        began = time.monotonic()
        trials = [session.run(self._play) for session in sessions]
        each_s = max(time.monotonic() - began, 1e-6) / len(trials)
        self.batch_size = int(np.clip(_BATCH_S / each_s, _SMALLEST_BATCH, _LARGEST_BATCH))
        self._first_trial, self._first_log = sessions[0], trials[0]
        return trials

    def _versioned(self, game: Game, trials: Sequence[SessionLog], workspace: Path | None) -> Game:
        """Return the game under the stored version that it plays as, or else under a new one."""
        version, code = self.source.version, self.source.code
        if self._logged:
            version = digest(version, self._logged.version)[:12]
            code = digest(code, self._logged.version)
        version = version_with_code(workspace, game.name, code) or version
        stored = stored_versions(workspace, game.name, version)
        if self.dependencies.digests:
            version = with_suffix(version, self.dependencies.version)
        game = game.model_copy(
            update={"version": version, "code": code, "meets_logs": bool(self._logged)}
        )
        if not self.is_deterministic:
            return self._matched_by_statistics(game, trials, stored)
        # Trials that came out the same in an earlier load have already been seen to repeat.
        if all(one.fingerprint != game.fingerprint for one in stored):
            sessions = self._trial_sessions(_trial_players(game.traits)[:_REPEATED])
            for session, trial in zip(sessions, trials, strict=False):
                session.check_repeats(self._play, trial)

        def plays_as(one: StoredVersion) -> bool:
            if one.fingerprint not in (None, game.fingerprint):
                return False
            assert workspace
            as_stored = game.model_copy(update={"version": one.name})
            tried_policy = self._default if one.fingerprint else None
            return plays_as_stored(Workspace(workspace), as_stored, self._kept, tried_policy)

        return game.model_copy(update={"version": settled_version(game, stored, plays_as).name})

    def _matched_by_statistics(
        self, game: Game, trials: Sequence[SessionLog], stored: list[StoredVersion]
    ) -> Game:
        """Match a game that no seed fixes to a stored version, by testing its trials for a change.

        A stored version keeps its description, since other trials could give it other features.
        """
        measures = tuple(trial.measures for trial in trials)
        traits = np.array([list(player.values()) for player in _trial_players(game.traits)])

        def plays_as(one: StoredVersion) -> bool:
            return bool(one.game and not has_drifted(one.game.trial_measures, measures, traits))

        name, described = settled_version(game, stored, plays_as)
        return described or game.model_copy(update={"version": name, "trial_measures": measures})

    def _check_models(
        self, candidates: Mapping[str, np.ndarray], session: Sequence[Decision], whose: str
    ) -> str:
        """Check every `Player`, and digest their weights, which shows a change in one that plays no trial."""
        seen = hashlib.sha256()
        for model in self.player_models.values():
            weights = model.check(candidates, session[:_REPLAYED], whose)
            seen.update((weights.astype(float).round(_WEIGHT_DECIMALS) + 0.0).tobytes())  # no -0
        return seen.hexdigest()

    def close(self) -> None:
        stop_engine()

    def level(self, name: str) -> Any:
        tuned = level_named(name) if self._challenge and name != "standard" else None
        return tuned or super().level(name)

    def varied_sessions(
        self, lab: Lab, purpose: str, count: int, levels: int
    ) -> list[GroupedSession]:
        """With a knob, half play at random difficulties, so that a reader learns to allow for it."""
        varied = []
        for i, session in enumerate(lab.random_players(purpose, count)):
            if self._challenge and i % 2:
                percent = lab.rng(purpose, "knob", i).randrange(101)
                tuned = replace(session, level=PlainLevel.at(percent / 100))
                varied.append(GroupedSession(tuned, "tuned"))
            else:
                varied.append(GroupedSession(session, "standard"))
        return varied

    def refusal(self, policy: str) -> CannotPlay | None:
        """A log cannot say what would have come of another choice, so it cannot teach a learner."""
        if self._logged and self.player_models[policy].learns:
            return CannotPlay(
                f"{Path(self.source.path).name} has a Player that learns, so it needs "
                "play(traits, rng, log) to be simulated."
            )
        return None

    def play_only(self, sessions: Sequence[Session]) -> list[SessionLog]:
        return [self._session_for(s).run(self._play) for s in sessions]

    def decisions_of(self, sessions: Sequence[Session]) -> list[list[Decision]]:
        return [one.decisions for one in self.play_only(sessions)]

    def play_asking(self, seed: int, answer: Callable[[Question], str | None]) -> SessionLog:
        """Play a session whose choices come from `answer`. `play` gets median traits, and should not use them."""
        traits = {trait.name: float(trait.prior.at(0.5)) for trait in self.game.traits}
        return self._session(self._default, traits, seed).run(self._play, Answering(answer))

    def _kept(self, sessions: Sequence[Session]) -> list[SessionLog]:
        return _cut_short(sessions, self.play_only(sessions))

    def play(self, sessions: Sequence[Session], ids: Sequence[str]) -> Tables:
        """Play a batch. A trial is also played again, which reveals any state kept between plays."""
        played = self.play_only(sessions)
        self.dependencies.check_unchanged()
        if self.is_deterministic:
            if not self.refusal(self._default):
                self._first_trial.check_repeats(self._play, self._first_log)
            self._session_for(sessions[0]).check_repeats(self._play, played[0])
        return tabulate(self.game, dict(zip(ids, _cut_short(sessions, played), strict=True)))
