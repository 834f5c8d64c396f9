"""Training the posterior reader on simulation, and keeping it in the workspace."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from adaptation.generation.orders import VERSION as GENERATOR
from flows.experiments.levels import make_levels, random_orders
from flows.experiments.scoring import SetUp, score
from flows.lab import Lab
from infra.digests import canonical_json, derive_seed, digest
from infra.progress import progress
from readers.evidence import WANTED, load_evidence, load_truth
from readers.posterior.model import LEAST_TRUST, VERSION, Posterior, Reading, as_seen
from readers.posterior.planning import Yield
from sim.shooter.level import StoredLevel
from sim.subjects import Session
from warehouse.batches import rows_of
from warehouse.game import Game
from warehouse.runs import Run

NAME = "posterior"
_GROUPS = {"standard": 0.25, "generated": 0.35, "probe": 0.40}
_LENGTHS_S = {10: 0.1, 30: 0.2, 60: 0.15, 130: 0.55}


_PLUG_IN_SAVING = 4  # a plug-in has one level and one family, and is not compiled


_USUAL = SetUp(NAME, "simulated players on many levels; see reader_models", {})


class Mix(NamedTuple):
    sessions: list[Session]
    groups: list[str]
    ids: list[str]


def play_mix(lab: Lab, purpose: str, count: int, levels: int) -> Mix:
    """Random players of both families. Each one's level and length are drawn apart from their traits."""
    if not lab.is_shooter:
        players = list(lab.random_players(purpose, count // _PLUG_IN_SAVING))
        return Mix(
            players, ["standard"] * len(players), lab.play_all(f"{purpose} sessions", players)
        )
    generated = make_levels(lab, f"{purpose} levels", random_orders(lab, purpose, levels))
    whole = {"standard": [lab.level()], "generated": [level.parsed() for level in generated]}
    choices: dict[tuple[str, int], list[Any]] = {}
    for seconds in _LENGTHS_S:
        for group, parsed in whole.items():
            cut = (level.first(seconds) for level in parsed)
            choices[group, seconds] = [StoredLevel(level.key, level.spec) for level in cut]
        choices["probe", seconds] = [lab.level(name) for name in lab.game.short_probes]
    choices["probe", 60] = [lab.level(name) for name in lab.game.probes]
    sessions, groups = [], []
    for i in range(count):
        rng = lab.rng(purpose, "mix", i)
        (group,), (seconds,) = (rng.choices([*d], [*d.values()]) for d in (_GROUPS, _LENGTHS_S))
        level, policy = rng.choice(choices[group, seconds]), rng.choice(lab.game.policies)
        seed = derive_seed(lab.seed, purpose, i)
        sessions.append(Session(level, policy, lab.random_traits(purpose, i), seed))
        groups.append(str(group))
    return Mix(sessions, groups, lab.play_by_level(f"{purpose} sessions", sessions))


class Stored(BaseModel):
    posterior: Posterior
    yields: dict[str, Yield]


@dataclass
class PosteriorReader:
    lab: Lab
    model_id: str
    stored: Stored
    seen: Game  # the game, as much of it as this model sees

    set_up: SetUp = _USUAL
    least_trust: float = LEAST_TRUST

    def read(self, ids: Sequence[str]) -> Reading:
        evidence = load_evidence(self.lab.writer.workspace, as_seen(self.seen), ids)
        return self.stored.posterior.read(evidence, self.least_trust)

    def read_into(
        self,
        run: Run,
        split: str,
        ids: Sequence[str],
        traits: Sequence[str] | None = None,
        **columns: Any,
    ) -> np.ndarray:
        """Read the sessions as a split of the run. Returns the estimates."""
        run.use(ids, split, **columns)
        traits = self.lab.game.trait_names if traits is None else traits
        return self.score(run, split, ids, traits).beliefs.estimates().value

    def score(self, run: Run, split: str, ids: Sequence[str], traits: Sequence[str]) -> Reading:
        beliefs, surprise = reading = self.read(ids)
        score(self.lab, run, self.set_up, split, ids, beliefs.estimates(), traits)
        deciles = np.stack([beliefs.quantile(k / 10) for k in range(1, 10)], axis=-1)
        for trait in traits:
            column = self.lab.game.trait_names.index(trait)
            run.add(
                "posteriors",
                session_id=ids,
                reader_id=self.set_up.id,
                split=split,
                trait=trait,
                alpha=beliefs.alpha[:, column],
                beta=beliefs.beta[:, column],
                deciles=deciles[:, column].tolist(),
                surprise=surprise,
            )
        return reading


def _mean_duration(lab: Lab, ids: Sequence[str]) -> float:
    sql = f"SELECT avg(duration_s) AS seconds FROM sessions WHERE {WANTED}"
    return lab.writer.workspace.rows(sql, [list(ids)])[0]["seconds"] or 60.0


def training_mix(lab: Lab) -> Mix:
    return play_mix(lab, "training", lab.sizes.simulated, lab.sizes.levels)


def _fit(lab: Lab, seen: Game, sessions: Sequence[Session], ids: Sequence[str]) -> Stored:
    workspace = lab.writer.workspace
    evidence, truth = (
        load_evidence(workspace, as_seen(seen), ids),
        load_truth(workspace, lab.game, ids),
    )
    with progress("fitting the posterior reader", len(ids)) as advance:
        posterior, yields = Posterior.fit(evidence, truth), {}
        advance(len(ids))
    for name in (lab.game.levels[0], *lab.game.short_probes):
        rows = np.flatnonzero([session.level.key == name for session in sessions])
        beliefs = posterior.read(evidence.take(rows)).beliefs
        seconds = lab.level(name).cap_s if lab.is_shooter else _mean_duration(lab, ids)
        yields[name] = Yield.of(beliefs, truth[rows], seconds)
    return Stored(posterior=posterior, yields=yields)


def _recipe(game: Game) -> str:
    """A stored model fits only the game description and the code that it was made for."""
    seen = [feature.model_dump() for feature in as_seen(game).features]
    return digest(VERSION, GENERATOR, game.name, game.version, seen, len(game.habits))


def trained_posterior(
    lab: Lab, family: str | None = None, any_stored: bool = False, seen: Game | None = None
) -> PosteriorReader:
    """This seed's and preset's model, from one `family` if given. It is fitted if need be.

    With `any_stored`, the one that was trained on the most sessions will do.
    """
    seen = seen or lab.game
    settings = {"recipe": _recipe(seen), "sessions": lab.sizes.simulated, "family": family}
    model_id = digest(lab.seed, lab.sizes.levels, settings)
    found = lab.writer.workspace.rows(
        """SELECT model_id, parameters FROM reader_models
           WHERE model_id = ? OR (? AND json_extract_string(provenance, '$.recipe') = ?
                                  AND json_extract_string(provenance, '$.family') IS NULL)
           ORDER BY json_extract(provenance, '$.sessions')::INT DESC, fitted_at DESC LIMIT 1""",
        [model_id, (any_stored or lab.job.reuses_models) and not family, settings["recipe"]],
    )
    if found:
        return PosteriorReader(
            lab, found[0]["model_id"], Stored(**json.loads(found[0]["parameters"])), seen
        )
    with lab.run("training", **settings) as run:
        mix = training_mix(lab)
        rows = [i for i, session in enumerate(mix.sessions) if family in (None, session.policy)]
        ids = [mix.ids[i] for i in rows]
        run.use(ids, "train", arm=[mix.groups[i] for i in rows])
        stored = _fit(lab, seen, [mix.sessions[i] for i in rows], ids)
        versions = {name: metadata.version(name) for name in ("scikit-learn", "numpy")}
        model = {
            "model_id": model_id,
            "reader_id": NAME,
            "game": lab.game.name,
            "game_version": lab.game.version,
            "fitted_at": datetime.now(UTC),
            "provenance": canonical_json(
                {**settings, **versions, "run_id": run.id, "seed": lab.seed}
            ),
            "parameters": stored.model_dump_json(),
        }
        run.add_table("reader_models", rows_of("reader_models", [model]))
    return PosteriorReader(lab, model_id, stored, seen)
