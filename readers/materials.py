"""Gathering what a reader is built from. Readers may not import `sim`, so a lab is passed in as a protocol."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from infra.errors import PlaytellError
from readers.interface import Materials, ReaderOptions, TrainingSession, TrainingSource
from warehouse.games.description import Game

if TYPE_CHECKING:
    from infra.actors.pool import Pool
    from warehouse.storage.landing import Writer


class Supplier(Protocol):
    """The part of `sim.lab.Lab` that is used here."""

    game: Game
    seed: int
    pool: "Pool"
    job: Any
    sizes: Any
    simulator: Any

    @property
    def writer(self) -> "Writer": ...

    @property
    def model(self) -> Any: ...

    @property
    def can_play(self) -> bool: ...

    def level(self, name: str) -> Any: ...

    def policy(self) -> str: ...

    def play_random(self, purpose: str, count: int) -> list[str]: ...

    def play_standard(self, policy: str, players: int, each: int) -> list[str]: ...

    def play_training(self, count: int | None) -> tuple[Sequence[Any], list[str], list[str]]: ...


def _training_source(lab: Supplier, train: int | None, any_stored: bool) -> TrainingSource:
    def play() -> list[TrainingSession]:
        return [
            TrainingSession(session_id, group, session.policy, session.level.key)
            for session, group, session_id in zip(*lab.play_training(train), strict=True)
        ]

    return TrainingSource(
        game=lab.game,
        version=lab.simulator.generator_version,
        sessions=train or lab.sizes.simulated,
        levels=lab.sizes.levels,
        play=play,
        play_standard=lab.play_standard,
        can_play=lab.can_play,
        seconds=lambda level: lab.simulator.seconds_of(lab.level(level)),
        any_stored=not train and (any_stored or lab.job.reuses_models or not lab.can_play),
    )


def materials_for(
    lab: Supplier,
    options: ReaderOptions | None = None,
    any_stored: bool = False,
    logs: Game | None = None,
) -> Materials:
    """Gather the materials for readers of the lab's game.

    Args:
        any_stored: Whether a model that was trained under another seed or preset will do.
        logs: The game's imported logs, if they are what is to be read.
    """
    options = options or ReaderOptions()
    from_store = logs is not None and not lab.can_play

    @functools.cache
    def play(purpose: str, count: int) -> list[str]:
        """Without the simulator's file, logs are read with whatever earlier runs trained on."""
        try:
            return lab.play_random(purpose, count)
        except PlaytellError:
            stored = lab.writer.workspace.rows(
                """SELECT session_id FROM sessions SEMI JOIN (FROM run_sessions WHERE split = 'train')
                   USING (session_id) WHERE game = ? AND game_version = ? AND policy = ? ORDER BY 1 LIMIT ?""",
                [lab.game.name, lab.game.version, lab.policy(), count],
            )
            if not (from_store and stored):
                raise
            return [row["session_id"] for row in stored]

    return Materials(
        open_writer=lambda: lab.writer,
        game=lab.game.played_by(lab.policy()),
        policy=lab.policy(),
        seed=lab.seed,
        actors=lab.pool,
        options=options,
        usual_train=lab.sizes.train,
        play=play,
        training_source=_training_source(lab, options.train, any_stored or from_store),
        player_model=lab.simulator.player_models.get(lab.policy()),
        model=lambda: lab.model,
        where=lab.job.where,
        logs=logs,
    )
