"""The features that the amortized posterior takes of a session. They come in three groups, in this order:

cues            the summary statistics from which the traits are estimated
habits          further features, which only serve to recognise unfamiliar play
opportunities   for each trait, how many occasions it had to show itself
"""

from typing import NamedTuple

import numpy as np

from readers.inputs.feature_tables import FeatureTable
from warehouse.games.description import KNOB, Feature, Game, Trait


def _cues(game: Game) -> tuple[Feature, ...]:
    """The game's own choice, or else every feature, the counts that they are rates of, and any difficulty."""
    if game.cues:
        return game.cues
    denominators = dict.fromkeys(measure for feature in game.features for measure in feature.per)
    exposures = [Feature(name=f"{name} total", about=name, count=(name,)) for name in denominators]
    difficulty = [
        Feature(name=measure.name, about=measure.about, count=(measure.name,))
        for measure in game.measures
        if measure.name == KNOB
    ]
    return (*game.features, *exposures, *difficulty)


def _opportunities(game: Game, trait: Trait) -> Feature:
    """A trait that declares none has those of its signature's count, which is only tested for being defined."""
    measures = trait.chances
    if not measures and trait.signature:
        measures = game.features[game.feature_names.index(trait.signature)].count
    return Feature(name=f"{trait.name} chances", about=trait.name, count=measures)


def with_network_inputs(game: Game) -> Game:
    """The game with those three groups as its features."""
    opportunities = [_opportunities(game, trait) for trait in game.traits]
    return game.model_copy(update={"features": (*_cues(game), *game.habits, *opportunities)})


class NetworkInputs(NamedTuple):
    behaviour: np.ndarray  # sessions × (cues + habits)
    is_observed: np.ndarray  # sessions × traits: whether the trait had any opportunity to show


def split_inputs(table: FeatureTable) -> NetworkInputs:
    """`table` was loaded for `with_network_inputs(game)`."""
    traits = table.game.traits
    behaviour, opportunities = np.hsplit(table.features, [-len(traits)])
    declares_opportunities = [bool(trait.chances) for trait in traits]
    has_no_signature = [not trait.signature for trait in traits]
    is_defined = ~np.isnan(opportunities) | has_no_signature
    return NetworkInputs(behaviour, np.where(declares_opportunities, opportunities > 0, is_defined))


def cue_names(game: Game) -> list[str]:
    """`game` comes from `with_network_inputs`."""
    return game.feature_names[: len(game.features) - len(game.habits) - len(game.traits)]
