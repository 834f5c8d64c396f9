"""From files in a bucket to the verdict on an experiment, with players who quit when bored or beaten."""

import io
import signal
import threading
import time

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv
from scipy.special import expit

import playtell
from tests.adaptation.service.client import RunningService
from tests.support import wait_until

pytestmark = [pytest.mark.drill, pytest.mark.xdist_group("prefect")]

PLAYERS, DAYS, ATTEMPTS_A_DAY, JOINING_DAYS = 700, 7, 3, 3
DIFFICULTIES = np.linspace(-4, 4, 17)
LEVELS = [f"L{number}" for number in range(len(DIFFICULTIES))]
USUAL_LEVEL = "L7"  # The average player wins it 62% of the time.
SKILL_SD = 1.8
FIRST_DAY_S, DAY_S = 20_000 * 86_400, 86_400
# For each game, a day's chance of quitting after levels that all suited the player, and after none that did.
QUITTING = {"fickle": (0.02, 0.5), "steady": (0.15, 0.15)}
SUITABLE = (0.45, 0.85)  # chances of winning
SETTINGS = """
[games.{game}.import]
player = "who"
level = "level"
won = "won"

[games.{game}.experiment]
name = "adapting"
arms.fixed = {{adapt = false}}
arms.adapted = {{}}

[schedules.import-{game}]
game = "{game}"
files = "s3://logs/{game}/"
every = "20s"
"""


def earlier_log(rng, prefix):
    player = np.repeat(np.arange(100), 20)
    level = rng.integers(len(LEVELS), size=len(player))
    won = rng.random(len(player)) < expit(
        rng.normal(0, SKILL_SD, 100)[player] - DIFFICULTIES[level]
    )
    rows = {
        "who": [f"{prefix}{one}" for one in player],
        "level": np.take(LEVELS, level),
        "won": won,
    }
    csv.write_csv(pa.table(rows), text := io.BytesIO())
    return text.getvalue().decode()


def play_a_day(service, game, player, skill, day, rng):
    """Gives the share of the day's levels that bored or beat the player."""
    unsuitable = 0
    for number in range(ATTEMPTS_A_DAY):
        moment = FIRST_DAY_S + day * DAY_S + number
        level = service.next(player, game, levels=[USUAL_LEVEL, *LEVELS], time=moment)["level"]
        chance = expit(skill - DIFFICULTIES[LEVELS.index(level)])
        event = {"id": f"{player}-{moment}", "player": player, "level": level, "time": moment}
        service.record([event | {"won": bool(rng.random() < chance)}], game)
        unsuitable += not SUITABLE[0] < chance < SUITABLE[1]
    return unsuitable / ATTEMPTS_A_DAY


def play_through(service, game, rng):
    """Players join on different days, and the experiment ends while some still play."""
    for number in range(PLAYERS):
        skill = rng.normal(0, SKILL_SD)
        for day in range(rng.integers(JOINING_DAYS), DAYS):
            unsuitable = play_a_day(service, game, f"u{number}", skill, day, rng)
            if rng.random() < np.interp(unsuitable, [0, 1], QUITTING[game]):
                break


def test_a_planted_gain_in_retention_is_found_and_none_is_invented(start, put, writer, tmp_path):
    workspace, rng = writer.workspace, np.random.default_rng(0)
    (tmp_path / "playtell.toml").write_text(
        "".join(SETTINGS.format(game=game) for game in QUITTING)
    )
    for game in QUITTING:
        put(f"s3://logs/{game}/1.csv", earlier_log(rng, "early"))
        put(f"s3://logs/{game}/2.csv", earlier_log(rng, "later"))
    put("s3://logs/fickle/3.csv", "this file\nis no log\n")
    scheduler = start("serve", "--port", 0, "--workspace", workspace.path, cwd=tmp_path)
    threading.Thread(target=lambda: print(scheduler.stdout.read()), daemon=True).start()

    def are_fitted():
        time.sleep(2)
        return len(workspace.rows("SELECT DISTINCT game FROM level_difficulty")) == len(QUITTING)

    wait_until(are_fitted, 400)
    scheduler.send_signal(signal.SIGTERM)
    scheduler.wait(90)

    with RunningService(workspace.path, cwd=tmp_path) as service:
        for game in QUITTING:
            play_through(service, game, np.random.default_rng(1))
    lab = playtell.open(workspace.path)
    results = {
        game: lab.compare(game=game, by="arm", sides="fixed,adapted", outcome="retained_4d")
        for game in QUITTING
    }
    print(*results.values(), sep="\n")
    ((fickle,), (steady,)) = results.values()
    assert fickle["changed"]
    assert fickle["change"] > 0
    assert not steady["changed"]
    assert not lab.sql("FROM arm_sizes WHERE is_mismatched")
