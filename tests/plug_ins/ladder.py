"""Ever harder levels, with three lives. A player must win to go on, so a long record comes of skill."""

from scipy import stats

TRAITS = {"skill": {"about": "wins hard levels", "prior": stats.norm(0, 2)}}


class Player:
    def __init__(self, traits):
        self.skill = traits["skill"]

    def weigh(self, kind, offered, state):
        return [self.skill - state["difficulty"], 0.0]


def play(traits, rng, log):
    level, lives, attempt = 0, 3, 0
    while lives:
        if log.ask(attempt, "attempt", ["won", "lost"], difficulty=level / 4 - 5) == "won":
            level += 1
        else:
            lives -= 1
        attempt += 1
