from typing import get_args

from hypothesis import strategies as st

from sim.contract import Session
from sim.shooter import level as lv
from sim.shooter.layout import FAMILIES
from sim.shooter.playing import TRAITS

_time, _x = st.floats(0, 39), st.floats(0, 480)
_wave = st.builds(
    lv.Wave,
    t_s=_time,
    kind=st.sampled_from(get_args(lv.EnemyKind)),
    count=st.integers(1, 12),
    formation=st.sampled_from(get_args(lv.Formation)),
    movement=st.sampled_from(get_args(lv.Movement)),
    x=_x,
    hp_multiplier=st.floats(0.25, 2),
    fire_interval_multiplier=st.floats(0.5, 10),
)
_reward = st.builds(lv.Reward, t_s=_time, kind=st.sampled_from(["orb", "gun", "missile"]), x=_x)
levels = st.sampled_from(lv.BUILT_IN).map(lv.built_in) | st.builds(
    lv.Level,
    name=st.just("random"),
    cap_s=st.floats(40, 60),
    boss=st.none() | st.builds(lv.Boss, t_s=_time),
    pacing=st.none() | st.just(lv.Pacing()),
    waves=st.lists(_wave, min_size=1, max_size=7),
    rewards=st.lists(_reward, max_size=10),
)
sessions = st.builds(
    Session,
    level=levels,
    policy=st.sampled_from(FAMILIES),
    traits=st.fixed_dictionaries(dict.fromkeys(TRAITS, st.floats(0, 1))),
    seed=st.integers(0, 2**63 - 1),
    player_id=st.none(),
)
