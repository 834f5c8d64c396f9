import copy
import json
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from infra.errors import PlaytellError
from sim.shooter import constants as c
from sim.shooter.level import Level

STILL = np.array([1, 1, 0, 0])


def make(**options):
    return gymnasium.make("playtell:Shooter-v0", **options)


def sidestep(seen):
    x, y = seen["ship"]
    bx, by, *_ = seen["bullets"][: seen["bullet_count"]].T
    near = bx[(abs(bx - x) < 30) & (by < y) & (by > y - 120)]
    return np.array([1 + (np.sign(x - near[0] + 0.1) if len(near) else 0), 1, 0, 0], int)


def episode(env, agent, seed):
    (seen, first), over = env.reset(seed=seed), False
    while not over:
        seen, _, ended, timed_out, info = env.step(agent(seen))
        assert env.observation_space.contains(seen)
        over = ended or timed_out
    return first | info


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checks_and_draws_the_ship():
    env = make(render_mode="rgb_array")
    check_env(env.unwrapped)
    x, y = env.reset(seed=0)[0]["ship"].astype(int)
    picture = env.render()
    assert (picture.shape, picture.dtype) == ((c.HEIGHT, c.WIDTH, 3), np.uint8)
    assert (picture[y, x] != picture[0, 0]).any()


def test_actions_and_a_level_file_mean_what_the_manual_says(tmp_path):
    level = Level(name="bare", cap_s=2, waves=[{"t_s": 0, "kind": "warden", "x": 30}])
    (tmp_path / "level.json").write_text(level.spec)
    env = make(level=tmp_path / "level.json", frameskip=5)
    start = env.reset(seed=0)[0]
    moved = env.step([0, 1, 0, 0])[0]
    assert (moved["ship"] - start["ship"]).tolist() == [-5 * c.SHIP_SPEED, 0]
    assert env.step([1, 0, 1, 0])[0]["ship"][1] < moved["ship"][1]
    assert env.step(STILL)[0]["missiles"] == start["missiles"] - 1
    last = episode(env, lambda _: STILL, 0)
    assert (last["outcome"], last["session_id"]) == ("TIMEOUT", None)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(STILL)


@pytest.mark.drill
def test_an_agent_is_read_and_given_paced_levels_also_by_a_later_environment(workspace, command):
    options = {"level": "next", "workspace": workspace.path, "player": "O'Bot", "frameskip": 20}
    played = []
    for seed, pacing in enumerate([True, False, True]):
        with make(**options, pacing=pacing) as env:
            played.append(episode(env, sidestep, seed))
    rows = workspace.rows("""SELECT session_id, level, value, pace IS NOT NULL AS paced FROM outcomes
                             WHERE player_id = 'O''Bot' ORDER BY started_at""")
    assert [(row["level"] == "standard", row["paced"]) for row in rows] == [(1, 0), (0, 0), (0, 1)]
    for row, info in zip(rows, played, strict=True):
        assert (row["session_id"], row["value"]) == (
            info["session_id"],
            pytest.approx(info["hits_per_minute"]),
        )
    assert len(workspace.rows("FROM live_profiles")) == 3 * 4
    profile = json.loads(command("profile", "O'Bot", "--format", "json"))
    assert {row["trait"]: row["sessions"] for row in profile}["dodge"] == 3
    assert "From 3 outcomes" in command("generate", "--player", "O'Bot", stderr=True)


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_by_itself_as_the_original_would(copied):
    def onward(env):
        return [env.step(np.array([step % 3, 1, 1, 0])) for step in range(200)]

    env = make()
    env.reset(seed=3)
    for _ in range(20):
        env.step(STILL)
    ahead = onward(copied(env))
    assert data_equivalence(ahead, onward(env), exact=True)
    assert any(reward for _, reward, *_ in ahead)


def test_a_copys_episodes_are_not_stored_as_the_players(workspace):
    with make(level="next", workspace=workspace.path, player="planner", frameskip=20) as env:
        with pytest.raises(PlaytellError, match="before copying it"):
            copy.deepcopy(env).reset()
        env.reset(seed=0)
        with copy.deepcopy(env) as rollout:
            assert episode(rollout, sidestep, 0)["session_id"] is None
        played = episode(env, sidestep, 0)
    stored = workspace.rows("SELECT session_id FROM sessions WHERE player_id = 'planner'")
    assert stored == [{"session_id": played["session_id"]}]


@pytest.mark.parametrize(
    ("option", "value", "named"),
    [
        ("frameskip", 0, "frameskip"),
        ("level", "next", "workspace"),
        ("player", "p", "workspace"),
        ("level", "nowhere.json", "nowhere"),
    ],
)
def test_a_bad_setting_is_refused_by_name(option, value, named):
    with pytest.raises(PlaytellError, match=named):
        make(**{option: value})
