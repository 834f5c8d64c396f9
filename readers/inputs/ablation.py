"""A game as a conventional log would show it: what was done, and nothing of what was on offer."""

from collections.abc import Sequence

from warehouse.games.description import Feature, Game

_BARE = "_bare"  # ends the name of a feature that has lost its denominator


def without_offers(game: Game) -> Game:
    """Features that were counted per offer become rates per minute, and counts of offers are dropped."""
    offers = {measure.name for measure in game.measures if measure.opportunity}
    clock = (game.clock,) if game.clock else ()

    def bare(feature: Feature) -> Feature:
        if offers.isdisjoint(feature.per):
            return feature
        per_minute = {
            "name": feature.name + _BARE,
            "about": f"{' + '.join(feature.count)} a minute",
            "per": clock,
            "scale": game.clock_per_minute,
        }
        return feature.model_copy(update=per_minute)

    def stripped(features: Sequence[Feature]) -> tuple[Feature, ...]:
        return tuple(bare(feature) for feature in features if offers.isdisjoint(feature.count))

    features = stripped(game.features)
    new_names = {feature.name.removesuffix(_BARE): feature.name for feature in features}
    traits = []
    for trait in game.traits:
        signature = new_names.get(trait.signature or "")
        chances = trait.chances if offers.isdisjoint(trait.chances) else clock
        traits.append(trait.model_copy(update={"signature": signature, "chances": chances}))
    return game.model_copy(
        update={
            "features": features,
            "cues": stripped(game.cues),
            "habits": stripped(game.habits),
            "measures": tuple(measure for measure in game.measures if measure.name not in offers),
            "traits": tuple(traits),
            "shows_offers": False,
        }
    )
