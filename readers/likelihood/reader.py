"""The `likelihood` reader: each player's posterior under a plug-in's own `Player`."""

from readers.interface import Materials, Reader
from readers.population.reading import BayesianReader
from readers.registry import Unsuited, register
from readers.sampling.player_likelihood import PlayerLikelihood


@register("likelihood", takes=["test", "logs", "policy", "pool"])
def _build(materials: Materials) -> Reader:
    game = materials.game
    if not materials.player_model:
        fix = "Give its file: --game FILE.py." if game.player_traits else "Use --reader posterior."
        raise Unsuited(f"likelihood needs the code of a Player for {game.name}. {fix}")
    set_up = materials.set_up("likelihood", "nothing", materials.pooling_label)
    return BayesianReader(materials, PlayerLikelihood.under(materials.player_model, game), set_up)
