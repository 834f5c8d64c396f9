"""A challenge whose measure is a yes or no."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from scipy.special import expit

import playtell
from infra.errors import PlaytellError

DUEL = Path(__file__).parents[1] / "plug_ins" / "duel.py"


def true_chance(aim, difficulty):
    return stats.binom.sf(3, 7, expit(aim - 4 * (difficulty - 0.55)))


def test_wins_and_losses_alone_bring_a_player_to_the_target_rate(writer):
    lab, rng, chances = playtell.open(writer.workspace.path), np.random.default_rng(0), []
    for aim in np.repeat([-0.9, 0.9], 4):
        history = []
        for _ in range(25):
            difficulty = lab.next_difficulty(DUEL, history=history)
            chances.append(true_chance(aim, difficulty))
            history.append((difficulty, rng.random() < chances[-1]))
    weak, strong = np.reshape(chances, (2, 4, 25))
    assert weak[:, 0].mean() < 0.3 < 0.9 < strong[:, 0].mean()
    assert (weak[:, 10:].mean(), strong[:, 10:].mean()) == pytest.approx((0.65, 0.65), abs=0.1)

    rows = [{"who": "ann", "day": day, "knob": 0.6, "won": "true"} for day in range(4)]
    columns = {"player": "who", "session": "day", "difficulty": "knob", "measure": "won"}
    lab.import_logs(pa.Table.from_pylist(rows), game="duel", **columns)
    assert lab.next_difficulty("duel", "ann") == lab.next_difficulty("duel", history=[(0.6, 1)] * 4)
    with pytest.raises(PlaytellError, match="won is a yes or no"):
        lab.next_difficulty("duel", history=[(0.6, 3)])


@pytest.mark.drill
def test_the_arms_are_judged_by_win_rates(writer):
    lab = playtell.open(writer.workspace.path)
    lab.adapt(game=DUEL, preset="quick", players=20)
    shares = {row["arm"]: row["share"] for row in lab.sql("FROM _arm_shares")}
    assert shares["truth"] > 0.6
    assert shares["truth"] > shares["best-fixed"] + 0.2 > shares["mismatch"] + 0.2
    lab.adapt(game=DUEL, preset="quick", replay=True)
    assert list(lab.sql("FROM rivals WHERE in_band IS NULL")) == []
    assert "55% to 75% won" in lab.report().read_text()
