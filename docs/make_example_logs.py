"""Simulate the logs in `examples/` that the manual's first steps import. No real person is in them."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax

from examples import dungeon, reversal

EXAMPLES = Path(__file__).parents[1] / "examples"
PARTICIPANTS = 40
DUNGEON_PLAYERS = 20
RUNS_PER_PLAYER = 3
# The standard deviation of a dungeon trait between one player's runs, in log odds.
SESSION_SD = 0.2
SAGA_PLAYERS, SAGA_LEVELS, SAGA_SPIKE = 300, 20, 9
QUITS_AFTER_A_LOSS = 0.08

Row = dict[str, Any]


class ReversalLog:
    """Stands in for playtell's recorder, and lets the two-rates model make each choice."""

    def __init__(self, traits: dict[str, Any], rng: np.random.Generator) -> None:
        self.player = reversal.TwoRates(traits)
        self.rng = rng
        self.rows: list[Row] = []

    def ask(self, trial: int, kind: str, offered: list[str]) -> str:
        probabilities = softmax(self.player.weigh(kind, offered, {}))
        choice = str(self.rng.choice(offered, p=probabilities))
        self.rows.append({"trial": trial + 1, "choice": choice})
        return choice

    def result(self, outcome: bool) -> None:
        row = self.rows[-1]
        row["outcome"] = int(outcome)
        self.player.learn("choice", row["choice"], row)


class DungeonLog:
    """Stands in for playtell's recorder, and keeps the decisions alone."""

    def __init__(self) -> None:
        self.rows: list[Row] = []

    def decision(
        self, seconds: float, room: str, offered: list[str], chosen: str, **state: float
    ) -> None:
        self.rows.append({"room": room, **state, "offered": "|".join(offered), "chosen": chosen})

    def event(self, seconds: float, kind: str, **details: float) -> None:
        pass


def reversal_rows(rng: np.random.Generator, truths: dict[str, Row]) -> Iterator[Row]:
    """People who prefer what has paid, and who tend to learn faster from wins. Their traits are added to `truths`."""
    for number in range(1, PARTICIPANTS + 1):
        traits = {
            "beta": rng.lognormal(np.log(6), 0.5),
            "eta_p": expit(rng.normal(0.3, 1.2)),
            "eta_n": expit(rng.normal(-0.7, 1.2)),
        }
        truths[f"p{number:02}"] = traits
        log = ReversalLog(traits, rng)
        reversal.play(traits, rng, log)
        for row in log.rows:
            yield {"player": f"p{number:02}", **row}


def survey_rows(rng: np.random.Generator, truths: dict[str, Row]) -> Iterator[Row]:
    """Those who learn faster from a loss tend to worry more. Nothing else goes with a trait."""
    for player, traits in truths.items():
        worry = 22 + 4 * logit(traits["eta_n"]) + rng.normal(0, 4)
        attentive = int(rng.random() < 0.9)
        yield {
            "player": player,
            "worry": round(worry),
            "age": rng.integers(18, 66),
            "attentive": attentive,
        }


def dungeon_rows(rng: np.random.Generator) -> Iterator[Row]:
    for number in range(1, DUNGEON_PLAYERS + 1):
        log_odds = {trait: rng.normal() for trait in dungeon.TRAITS}
        for run in range(1, RUNS_PER_PLAYER + 1):
            traits = {
                trait: expit(rng.normal(usual, SESSION_SD)) for trait, usual in log_odds.items()
            }
            log = DungeonLog()
            dungeon.play(traits, rng, log)
            for row in log.rows:
                yield {"player": f"d{number:02}", "run": run, **row}


def saga_rows(rng: np.random.Generator) -> Iterator[Row]:
    """Levels get steadily harder, apart from one spike. Each is retried until it is won, or the player gives up."""
    difficulties = np.linspace(-2, 1, SAGA_LEVELS) + rng.normal(0, 0.2, SAGA_LEVELS)
    difficulties[SAGA_SPIKE - 1] += 2
    for number in range(1, SAGA_PLAYERS + 1):
        skill, level, has_quit = rng.normal(), 1, False
        while level <= SAGA_LEVELS and not has_quit:
            cleared = int(rng.random() < expit(skill - difficulties[level - 1]))
            yield {"user": f"u{number:03}", "stage": f"L{level}", "cleared": cleared}
            level += cleared
            has_quit = not cleared and rng.random() < QUITS_AFTER_A_LOSS


def write(name: str, rows: list[Row]) -> None:
    with (EXAMPLES / name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    participants: dict[str, Row] = {}
    write("choices.csv", list(reversal_rows(np.random.default_rng(0), participants)))
    write("people.csv", list(survey_rows(np.random.default_rng(0), participants)))
    write("dungeon_runs.csv", list(dungeon_rows(np.random.default_rng(0))))
    write("attempts.csv", list(saga_rows(np.random.default_rng(0))))
