"""A quiz of 40 questions, each of which can be answered or passed. Five wrong answers in a row end it."""

import math

from scipy import stats

TRAITS = {
    "knowledge": {"about": "knows the answers", "prior": stats.norm(100, 15)},
    "nerve": {"about": "answers when unsure", "range": (-2, 2)},
}
CHALLENGE = {"measure": "score", "band": (20, 28), "lost": "OUT"}


def play(traits, rng, log, difficulty=0.5):
    score = wrong = 0
    for number in range(40):
        edge = (traits["knowledge"] - 100) / 12 + 8 * (0.6 - difficulty) + rng.normal()
        answers = rng.random() < 1 / (1 + math.exp(-2 - edge - traits["nerve"]))
        log.decision(number, "question", ["answer", "pass"], "answer" if answers else "pass")
        right = answers and rng.random() < 1 / (1 + math.exp(-edge))
        score, wrong = score + right, (wrong + 1) * (answers and not right)
        if wrong == 5:
            return {"score": score, "outcome": "OUT"}
    return {"score": score, "outcome": "DONE"}
