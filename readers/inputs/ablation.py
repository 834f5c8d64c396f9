"""A game as a conventional log would show it: what was done, and nothing of what was on offer."""

from collections.abc import Sequence

from warehouse.games.description import Feature, Game


def without_offers(game: Game) -> Game:
    """Features counted per offer become plain rates, and counts of offers go altogether."""
    offers = {measure.name for measure in game.measures if measure.opportunity}
    clock = (game.clock,) if game.clock else ()

    def bare(features: Sequence[Feature]) -> tuple[Feature, ...]:
        per_time = {"per": clock, "scale": game.clock_per_minute}
        return tuple(
            f.model_copy(
                update=per_time
                | {"name": f"{f.name}_bare", "about": f"{' + '.join(f.count)} a minute"}
            )
            if offers.intersection(f.per)
            else f
            for f in features
            if offers.isdisjoint(f.count)
        )

    renamed = {f.name.removesuffix("_bare"): f.name for f in bare(game.features)}
    traits = tuple(
        t.model_copy(
            update={
                "signature": renamed.get(t.signature or ""),
                "chances": t.chances if offers.isdisjoint(t.chances) else clock,
            }
        )
        for t in game.traits
    )
    stripped = {name: bare(getattr(game, name)) for name in ("features", "cues", "habits")}
    measures = tuple(m for m in game.measures if m.name not in offers)
    return game.model_copy(
        update=stripped | {"measures": measures, "traits": traits, "shows_offers": False}
    )
