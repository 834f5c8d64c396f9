"""The shooter with its level generator, which is the game that `--game shooter` names."""

from typing import TYPE_CHECKING, Any

from adaptation.shooter.generation.orders import VERSION
from adaptation.shooter.levels import make_levels, random_orders
from adaptation.shooter.tuner import ShooterTuner
from infra.digests import derive_seed
from sim.contract import Capability, Session
from sim.lab import GroupedSession, Lab
from sim.shooter.layout import TRAINED
from sim.shooter.level import Pacing, StoredLevel
from sim.shooter.simulator import Shooter

if TYPE_CHECKING:
    from infra.llm.model import LanguageModel

# The shares of a reader's training sessions by sort of level, by family of bot (in the order of
# `TRAINED`), and by length in seconds. They cover what the reader is later given.
_GROUP_SHARES = {"standard": 0.27, "generated": 0.27, "paced": 0.16, "probe": 0.30}
_FAMILY_SHARES = (0.3, 0.3, 0.2, 0.2)
_LENGTH_SHARES = {10: 0.1, 30: 0.2, 60: 0.15, 130: 0.55}


class ShooterWithLevels(Shooter):
    capabilities = Shooter.capabilities | {Capability.LEVELS}
    generator_version = VERSION

    def tuner(self, lab: Lab, model: "LanguageModel | None", any_stored: bool) -> ShooterTuner:
        return ShooterTuner(lab, model, any_stored)

    def varied_sessions(
        self, lab: Lab, purpose: str, count: int, levels: int
    ) -> list[GroupedSession]:
        """Draw players of four families, each on a level and for a length that is independent of their traits."""
        generated = make_levels(lab, f"{purpose} levels", random_orders(lab, purpose, levels))
        whole = {"standard": [lab.level()], "generated": [level.parsed() for level in generated]}
        whole["paced"] = [level.changed(pacing=Pacing()) for level in whole["generated"]]
        choices: dict[tuple[str, int], list[Any]] = {}
        for seconds in _LENGTH_SHARES:
            for group, parsed in whole.items():
                cut = (level.first(seconds) for level in parsed)
                choices[group, seconds] = [StoredLevel(level.key, level.spec) for level in cut]
            choices["probe", seconds] = [lab.level(name) for name in lab.game.short_probes]
        choices["probe", 60] = [lab.level(name) for name in lab.game.probes]
        sessions = []
        for i in range(count):
            rng = lab.rng(purpose, "mix", i)
            (group,) = rng.choices(list(_GROUP_SHARES), list(_GROUP_SHARES.values()))
            (seconds,) = rng.choices(list(_LENGTH_SHARES), list(_LENGTH_SHARES.values()))
            level = rng.choice(choices[group, seconds])
            (policy,) = rng.choices(TRAINED, _FAMILY_SHARES)
            seed = derive_seed(lab.seed, purpose, i)
            session = Session(level, policy, lab.random_traits(purpose, i), seed)
            sessions.append(GroupedSession(session, group))
        return sessions
