"""What readers are built from: the simulated play that they learn on, and a plug-in's `Player`."""

import functools
from typing import Any, NamedTuple

from adaptation.shooter.generation.orders import VERSION as GENERATOR
from adaptation.shooter.levels import make_levels, random_orders
from sim.lab import Lab
from infra.digests import derive_seed
from readers.interface import Materials, ReaderOptions
from readers.posterior import from_measures as posterior
from readers.posterior.from_measures import Curriculum, Lesson, PosteriorReader
from sim.shooter.level import StoredLevel
from sim.contract import CannotPlay, Session
from warehouse.games.description import Game

_GROUPS = {"standard": 0.25, "generated": 0.35, "probe": 0.40}
_LENGTHS_S = {10: 0.1, 30: 0.2, 60: 0.15, 130: 0.55}
_PLUG_IN_SAVING = 4  # a plug-in has one level and one family, and is not compiled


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


def training_mix(lab: Lab) -> Mix:
    return play_mix(lab, "training", lab.sizes.simulated, lab.sizes.levels)


def _curriculum(lab: Lab, any_stored: bool) -> Curriculum:
    def lessons() -> list[Lesson]:
        played = zip(*training_mix(lab), strict=True)
        return [
            Lesson(id_, group, session.policy, session.level.key) for session, group, id_ in played
        ]

    def seconds(level: str) -> float | None:
        return lab.level(level).cap_s if lab.is_shooter else None

    any_stored = any_stored or lab.job.reuses_models
    return Curriculum(
        lab.game, GENERATOR, lab.sizes.simulated, lab.sizes.levels, lessons, seconds, any_stored
    )


def materials_for(
    lab: Lab,
    options: ReaderOptions | None = None,
    any_stored: bool = False,
    logs: Game | None = None,
) -> Materials:
    """With `any_stored`, or for `logs`, a model that was trained under another seed or preset will do."""

    @functools.cache
    def play(purpose: str, count: int) -> list[str]:
        """Without the simulator's file, logs are read with whatever earlier runs trained on."""
        try:
            return lab.play_random(purpose, count)
        except CannotPlay:
            stored = lab.writer.workspace.rows(
                """SELECT session_id FROM sessions SEMI JOIN (FROM run_sessions WHERE split = 'train')
                   USING (session_id) WHERE game = ? AND game_version = ? AND policy = ? ORDER BY 1 LIMIT ?""",
                [lab.game.name, lab.game.version, lab.policy(), count],
            )
            if not (logs and stored):
                raise
            return [row["session_id"] for row in stored]

    return Materials(
        lab.writer,
        lab.game.played_by(lab.policy()),
        lab.policy(),
        lab.seed,
        lab.pool,
        options or ReaderOptions(),
        lab.sizes.train,
        play,
        _curriculum(lab, any_stored or bool(logs and not lab.can_play)),
        lab.player_models.get(lab.policy()),
        logs,
    )


def trained_posterior(
    lab: Lab, family: str | None = None, any_stored: bool = False, seen: Game | None = None
) -> PosteriorReader:
    return posterior.trained_posterior(materials_for(lab, any_stored=any_stored), family, seen)
