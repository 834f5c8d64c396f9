"""The shooter as a `Simulator`. Numba is imported only where a session is really played."""

from collections.abc import Sequence

import numpy as np
from filelock import FileLock

from sim.contract import Capability, Session, Simulator
from sim.shooter import published as figures
from sim.shooter.description import GAME
from sim.shooter.layout import FAMILIES, POLICIES, sandbagger
from sim.shooter.level import Level, load_level
from sim.shooter.tables import STATE, tabulate
from warehouse import Workspace
from warehouse.report.extras import Film, Published
from warehouse.storage.batches import Tables


class Shooter(Simulator):
    game, state_table = GAME, STATE
    capabilities = frozenset(Capability) - {Capability.PLAYER_MODEL, Capability.LEVELS}
    further_policies = FAMILIES[len(POLICIES) :]
    batch_size, is_thread_safe = 1000, True
    mindless_policies = ("idle", "random")
    published = Published(figures.RECOVERY, figures.PROBE, figures.COLLISION, figures.ABLATION)

    def __init__(self) -> None:
        super().__init__(self.game)

    def level(self, name: str) -> Level:
        return load_level(name)

    def prepare(self) -> None:
        """The first process on a machine compiles, and the others wait and load its work."""
        from infra.compiling import cache_folder
        from sim.shooter import kernel, playing

        if not kernel.play_bots.signatures:  # type: ignore[attr-defined]
            with FileLock(cache_folder("sim") / "shooter.lock"):
                playing.play_bots([])
                # The second entry shares its rules with the first, so it is cheapest to add now.
                playing.Playthrough(load_level("standard"), 0)

    def play(self, sessions: Sequence[Session], ids: Sequence[str]) -> Tables:
        return tabulate(self.play_only(sessions), ids)

    def play_only(self, sessions: Sequence[Session]) -> np.ndarray:
        from sim.shooter import playing

        self.prepare()
        mindless = sessions[0].policy in playing.MINDLESS  # these come in batches of their own
        return (playing.play_mindless if mindless else playing.play_bots)(sessions)

    def truncated(self, level: Level, seconds: float) -> Level:
        return level.first(seconds)

    def seconds_of(self, level: Level) -> float:
        return level.cap_s

    def hiding_policy(self, amount: float) -> str:
        return sandbagger(amount)

    def film(self, workspace: Workspace, session_id: str) -> Film:
        from sim.shooter import scenes, stored

        frames = scenes.film(*stored.recording(workspace, session_id))
        return Film(session_id, frames, scenes.drawing_script())
