"""Cross a road 40 times, with three lives. Dashing saves time, and is riskier the more traffic there is."""

from typing import Any

import numpy as np

ENGINE = ["sh", "crossing.sh"]
DEPENDS = ["crossing.sh"]
DETERMINISTIC = False

TRAITS = {"daring": {"about": "dashes into traffic", "range": (-3, 3), "signature": "road:dash"}}


class Player:
    def __init__(self, traits: dict[str, np.ndarray]) -> None:
        self.daring = traits["daring"]

    def weigh(self, kind: str, offered: list[str], state: dict[str, Any]) -> list[Any]:
        return [
            self.daring - 0.3 * (state["traffic"] - 4) if option == "dash" else 0
            for option in offered
        ]


def send(engine: Any, command: str) -> list[int]:
    print(command, file=engine.stdin, flush=True)
    return [int(word) for word in engine.stdout.readline().split()]


def play(traits: dict[str, float], rng: Any, log: Any) -> dict[str, float]:
    traffic, lives = send(log.engine, "start")
    for second in range(40):
        move = log.ask(second, "road", ["dash", "wait"], traffic=traffic)
        traffic, lives = send(log.engine, move)
        if not lives:
            break
    return {"duration_s": second + 1}
