"""The parts of the choice model, against slow and obvious versions."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import softmax

import playtell
from readers.choices import offers
from readers.choices.hierarchy import EffectDistribution, EffectPosterior, Nesting
from readers.choices.tendencies import fit_tendencies
from readers.inputs.cohorts import logged_game
from tests.trials import logs


def test_the_nested_posterior_is_that_of_the_joint_normal():
    rng, player = np.random.default_rng(0), np.array([0, 0, 0, 1])
    roots, shift = rng.normal(size=(4, 2, 2)), rng.normal(size=(4, 2))
    information = roots @ roots.swapaxes(1, 2)
    mean, sessions = np.array([[0.3, -0.2]]), np.array([[0.1, 0.7]])
    players = np.array([[0.5, 0.6], [0.6, 2.0]])
    population = EffectDistribution(mean, players[None], sessions, np.zeros((1, 2, 2)), True)
    found = EffectPosterior(population, Nesting(player, np.zeros(2, int)), information, shift)

    # From two players and four session effects.
    to_sessions = np.kron(np.hstack([np.eye(2)[player], np.eye(4)]), np.eye(2))
    precision = np.linalg.inv(block_diag(players, players, *[np.diag(sessions[0])] * 4))
    centre = np.r_[np.tile(mean[0], 2), np.zeros(8)]
    covariance = np.linalg.inv(to_sessions.T @ block_diag(*information) @ to_sessions + precision)
    expected = covariance @ (to_sessions.T @ shift.ravel() + precision @ centre)
    assert found.players.ravel() == pytest.approx(expected[:4])
    assert found.sessions.ravel() == pytest.approx(to_sessions @ expected)
    assert found.covariance[0] == pytest.approx(covariance[:2, :2])
    drawn = found.errors(20_000, rng).reshape(8, -1)
    assert np.cov(drawn) == pytest.approx(to_sessions @ covariance @ to_sessions.T, abs=0.04)


@pytest.mark.parametrize("correlation", [-0.7, 0, 0.7])
def test_the_learnt_covariance_is_the_scatter_less_the_noise(correlation):
    rng, players = np.random.default_rng(0), 2000
    truth = np.array([[1, 2 * correlation], [2 * correlation, 4]])
    seen = rng.multivariate_normal([0, 0], truth + np.eye(2), players)
    population = EffectDistribution.initial(1, 2, has_session_effects=False)
    nesting = Nesting(np.arange(players), np.zeros(players, int))
    for _ in range(30):
        EffectPosterior(population, nesting, np.tile(np.eye(2), (players, 1, 1)), seen, learn=True)
    assert population.between_players[0] == pytest.approx(np.cov(seen.T) - np.eye(2), abs=0.03)


def commit(writer, planted):
    playtell.open(writer.workspace.path).import_logs(planted.rows, game="g", **planted.mapping)
    return offers.ChoiceLog(writer.workspace, logged_game(writer.workspace, "g"))


def test_the_last_sessions_are_held_out_or_the_end_of_an_only_one(writer):
    planted = logs.yes_or_no(np.random.default_rng(0), players=2, sessions=5, choices=10)
    rows = planted.rows.slice(0, 60)
    loaded = commit(writer, planted._replace(rows=rows)).sample
    assert loaded.held_out.tolist() == [False] * 40 + [True] * 10 + [False] * 8 + [True] * 2
    took, repeats = rows["took"].to_numpy(), loaded.rows["previous"].to_numpy()[loaded.taken]
    assert repeats.tolist() == ((took == np.roll(took, 1)) & (np.arange(60) % 10 > 0)).tolist()


@pytest.mark.drill
def test_long_menus_are_read_in_parts_with_the_same_answer(writer, monkeypatch):
    """Each of 40 cards is on offer every time. Players differ in how much they like the first."""
    monkeypatch.setattr(offers, "MOST_ROWS", 60_000)
    rng = np.random.default_rng(0)
    liking = np.zeros((30, 1, 40))
    liking[:, 0, 0] = rng.normal(2, 1, 30)
    planted = logs.random_cards(rng, players=30, cards=40, sessions=4, choices=30, offered=40)
    picks = (liking + rng.gumbel(size=(30, 120, 40))).argmax(axis=2).astype(str)
    log = commit(
        writer,
        planted._replace(
            rows=planted.rows.drop_columns("pick").append_column("pick", [picks.ravel()])
        ),
    )
    sizes = [len(part.taken) for part in log.by_players()]
    assert (sum(sizes), max(*sizes, len(log.sample.taken)) <= 60_000) == (30 * 120 * 40, True)
    fit_tendencies(writer.workspace, "g")
    fitted = writer.workspace.arrow(
        "FROM adjusted_tendencies WHERE option = '0' ORDER BY player_id"
    ).to_pydict()
    truth = softmax(liking[:, 0], axis=1)[:, 0]
    assert np.abs(fitted["adjusted"] - truth).mean() < 0.04
    assert np.mean(fitted["adjusted"]) == pytest.approx(np.mean(fitted["rate"]), abs=0.01)
    assert np.mean((fitted["lo"] <= truth) & (truth <= fitted["hi"])) > 0.75
    shown = "SELECT option FROM reliability WHERE basis = 'adjusted' AND verdict <> 'not shown'"
    assert {"option": "0"} in writer.workspace.rows(shown)
