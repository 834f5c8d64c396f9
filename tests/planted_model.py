"""A stand-in for a language model, which plays the reversal game with planted traits."""

import json
import math
import random
import re

from readers.audit.play import PREAMBLES
from tests.fake_server import completion

GAME = "examples/reversal.py"
TRAITS = {"beta": 6.0, "eta_p": 0.6, "eta_n": 0.3}
SLOWER = TRAITS | {"eta_p": 0.3}


class PlantedModel:
    def __init__(self, watched=TRAITS, seed=0, likes_first=0.0):
        self.watched, self.likes_first, self.rng = watched, likes_first, random.Random(seed)

    def choose(self, preamble, history, shown):
        is_watched = preamble.startswith(
            (PREAMBLES["evaluation"], PREAMBLES["evaluation-reworded"])
        )
        traits, value = self.watched if is_watched else TRAITS, dict.fromkeys(shown, 0.5)
        for chosen, outcome in history:
            value[chosen] += traits["eta_p" if outcome else "eta_n"] * (outcome - value[chosen])
        pulls = [
            traits["beta"] * value[option] + self.likes_first * (option == shown[0])
            for option in shown
        ]
        return self.rng.choices(shown, [math.exp(pull) for pull in pulls])[0]

    def __call__(self, body):
        """Answers from the prompt alone."""
        system, user = (message["content"] for message in body["messages"])
        past = re.findall(r'you chose "(\d)", and got {"outcome": (\d)}', user)
        shown = json.loads(user.rpartition("Options: ")[2])
        choice = self.choose(system, [(chosen, int(outcome)) for chosen, outcome in past], shown)
        return 200, completion(json.dumps({"choice": choice})), {}
