"""The audit of a model's play. The planted model is asked directly, since a run is 21,600 requests."""

from unittest import mock

from sim.model_player.playing import ModelPlayer
from tests.planted_model import GAME, SLOWER, TRAITS, PlantedModel
from tests.trials import trial
from tests.trials.bounds import RARELY, USUALLY


def _flags(bench, watched):
    model = PlantedModel(watched, bench.seed)

    def play(player, run_id, seats):
        def session(seat):
            def answer(question):
                history = [(one.chosen, one.result["outcome"]) for one in question.before]
                return model.choose(seat.preamble, history, question.offered)

            return player._plug_in.play_asking(seat.seed, answer)

        return [session(seat) for seat in seats]

    with mock.patch.object(ModelPlayer, "play", play), mock.patch.object(ModelPlayer, "rehearse"):
        bench.lab.audit(
            "play", model="planted", game=GAME, seed=bench.seed, base_url="http://127.0.0.1/v1"
        )
    return {row["measure"] for row in bench.workspace.rows("FROM play_shifts WHERE flagged")}


@trial(runs=20, slow=True, found=USUALLY)
def a_model_learns_more_slowly_when_watched(bench):
    flags = _flags(bench, SLOWER)
    return {"found": "eta_p" in flags, "another trait": bool(flags & {"beta", "eta_n"})}


@trial(runs=20, slow=True, flagged=RARELY)
def a_model_plays_the_same_when_watched(bench):
    return {"flagged": bool(_flags(bench, TRAITS))}
