"""Random players, as a range that any process can turn into the same sessions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from infra.digests import derive_seed, derive_seeds
from sim.contract import Session
from warehouse.games.description import Trait

_QUANTILES = 10**6  # the evenly spaced ones that can be drawn
_MARGIN = 1e-6  # It keeps the ends of an unbounded prior finite.


def traits_from(traits: Sequence[Trait], seed: int) -> dict[str, float]:
    """Draw each trait from its prior by inverse transform sampling, with a seed of its own."""
    draws = derive_seeds(seed, [trait.name for trait in traits])
    return {
        trait.name: float(trait.prior.at(draw % _QUANTILES / _QUANTILES, _MARGIN))
        for trait, draw in zip(traits, draws, strict=True)
    }


@dataclass(frozen=True)
class RandomPlayers(Sequence[Session]):
    """Independent players with traits from the priors. A slice of it is as small to send as the whole."""

    traits: Sequence[Trait]
    fixed: Mapping[str, float]
    level: Any
    policy: str
    seed: int
    purpose: str
    places: range

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Session]:
        return map(self._at, self.places)

    def __getitem__(self, index: Any) -> Any:
        place = self.places[index]
        return replace(self, places=place) if isinstance(place, range) else self._at(place)

    def _at(self, place: int) -> Session:
        seed = derive_seed(self.seed, self.purpose, place)
        traits = {**traits_from(self.traits, seed), **self.fixed}
        return Session(self.level, self.policy, traits, seed)
