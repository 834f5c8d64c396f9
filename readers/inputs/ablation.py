"""A game as a conventional log would show it: what was done, and nothing of what was on offer."""

from warehouse.games.description import Game


def without_offers(game: Game) -> Game:
    """Features counted per offer become plain rates, and counts of offers go altogether."""
    offers = {measure.name for measure in game.measures if measure.opportunity}
    per_time = {"per": (game.clock,) if game.clock else (), "scale": game.clock_per_minute}
    features = [
        feature.model_copy(
            update=per_time
            | {"name": f"{feature.name}_bare", "about": f"{' + '.join(feature.count)} a minute"}
        )
        if offers.intersection(feature.per)
        else feature
        for feature in game.features
        if offers.isdisjoint(feature.count)
    ]
    renamed = {f.name.removesuffix("_bare"): f.name for f in features}
    traits = [
        t.model_copy(update={"signature": renamed.get(t.signature or "")}) for t in game.traits
    ]
    return game.model_copy(
        update={
            "measures": tuple(m for m in game.measures if m.name not in offers),
            "features": tuple(features),
            "traits": tuple(traits),
            "shows_offers": False,
        }
    )
