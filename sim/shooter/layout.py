"""The records that kernels work on.

Each is a fixed-size NumPy record, so compiled code passes one pointer and allocates nothing.
"""

from typing import Any, TypeAlias

import numpy as np

from sim.shooter import constants as c

# Numba's view of a record has no static type. These names say which layout a function takes.
World: TypeAlias = Any
Plan: TypeAlias = Any
Controls: TypeAlias = Any
Enemy: TypeAlias = Any
Pickup: TypeAlias = Any
Wave: TypeAlias = Any
BotState: TypeAlias = Any
Moves: TypeAlias = Any
RecorderState: TypeAlias = Any


def _record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


def blank(layout: np.dtype, count: int = 1) -> np.ndarray:
    """`count` zeroed records, whose fields are attributes in plain Python too."""
    return np.zeros(count, np.dtype((np.record, layout)))


CONTROLS = _record(dx="i1", dy="i1", missile="?", berserk="?")

WAVE = _record(
    frame="i4", kind="i4", count="i4", formation="i4", movement="i4", x="f8", hp="f8", interval="f8"
)
REWARD = _record(frame="i4", kind="i4", x="f8")
# A level as the engine reads it. Waves and rewards are in order of time.
PLAN = _record(
    cap="i8",
    boss_frame="i8",  # -1 without a boss
    boss_hp="f8",
    fire_rate="f8",
    bullet_speed="f8",
    aimed_hits="f8",  # a frame; 0 without pacing
    lowest_pace="f8",
    highest_pace="f8",
    n_waves="i8",
    n_rewards="i8",
    waves=(WAVE, c.MAX_WAVES),
    rewards=(REWARD, c.MAX_REWARDS),
)

SHIP = _record(
    x="f8",
    y="f8",
    hp="i8",
    gun="i8",
    missiles="i8",
    missile_ready_at="i8",
    berserk_until="i8",
    berserk_ready_at="i8",
    shield_until="i8",
)
ENEMY = _record(
    x="f8",
    y="f8",
    vx="f8",
    vy="f8",
    hp="f8",
    full_hp="f8",
    radius="f8",
    lane_x="f8",
    hover_y="f8",
    fire_interval="f8",
    fire_at="f8",
    leave_at="i4",
    kind="i4",
    movement="i4",
    serial="i4",
    seen="?",
    shot="?",
)
PICKUP = _record(x="f8", y="f8", rest_x="f8", expires_at="i4", kind="i4", serial="i4", placed="?")
SHOT = _record(x="f8", y="f8")
_MAX_SHOTS = int(c.HEIGHT / c.SHOT_SPEED / c.SHOT_FRAMES) + 2
# Bullets are columns of float32, so that the loops over them vectorise.
BULLETS = _record(
    x=("f4", c.MAX_BULLETS),
    y=("f4", c.MAX_BULLETS),
    vx=("f4", c.MAX_BULLETS),
    vy=("f4", c.MAX_BULLETS),
    passed=("u1", c.MAX_BULLETS),
    count="i8",
)

# What can happen in a frame. `subject` is a serial number, or the amount named here.
(
    ENEMY_SEEN,
    ENEMY_ENGAGED,
    ENEMY_SHOT_DOWN,
    ENEMY_BURNED,  # by the gun during berserk
    ENEMY_BLASTED,  # by a missile
    ENEMY_ESCAPED,
    ORB_OFFERED,
    ORB_PICKED,
    ORB_EXPIRED,
    GIFT_OFFERED,
    GUN_PICKED,
    MISSILE_PICKED,
    GIFT_EXPIRED,
    FIRED,  # bullets in the volley
    AIMED,  # the volley's speed, in tenths
    UNAIMED,  # the same
    GRAZED,
    HIT,  # HP left
    LAUNCHED,  # missiles left
    WENT_BERSERK,
    BOSS_PHASE,  # the phase, from 1
    PACED,  # the pace, in hundredths
) = range(22)
HAPPENING = _record(what="i4", subject="i4")
_MAX_HAPPENINGS = 7 * c.MAX_ENEMIES + 2 * c.MAX_PICKUPS + c.MAX_BULLETS

WORLD = _record(
    random_state="u8",
    frame="i8",
    outcome="i8",
    boss_phase="i8",  # 0 before the boss
    nearest_bullet="f8",
    pace="f8",  # how fast enemies reload, against the level's setting
    sought_pace="f8",
    overflows="i8",
    next_wave="i8",
    next_reward="i8",
    next_serial="i8",
    n_enemies="i8",
    n_visible="i8",
    n_pickups="i8",
    n_shots="i8",
    n_happenings="i8",
    ship=SHIP,
    shots=(SHOT, _MAX_SHOTS),
    enemies=(ENEMY, c.MAX_ENEMIES),
    pickups=(PICKUP, c.MAX_PICKUPS),
    bullets=BULLETS,
    happenings=(HAPPENING, _MAX_HAPPENINGS),
)

# The moves a bot weighs at once: the end point and velocity of each, and what it would meet.
N_MOVES = 16
MOVES = _record(
    dx=("f4", N_MOVES),
    dy=("f4", N_MOVES),
    vx=("f4", N_MOVES),
    vy=("f4", N_MOVES),
    worst=("f4", N_MOVES),
    total=("f4", N_MOVES),
    contact=("f4", N_MOVES),
    count="i8",
)
POLICIES = ("heuristic", "utility")
TRAINED = (*POLICIES, "keyboard", "pointer")
FAMILIES = (*TRAINED, "stranger")
HEURISTIC, UTILITY, KEYBOARD, POINTER, STRANGER = range(5)


def sandbagger(hidden: float) -> str:
    """The policy of a heuristic bot that hides this much."""
    return f"heuristic-hiding-{hidden:g}"


MOST_LAG = 32  # frames
# What `bots.body` draws for a player, and then the state of their hand. All zero for a plain bot.
BODY = _record(
    random_state="u8",
    keys="?",  # whether they steer with keys, and not with a pointer
    lag="i8",  # frames from aiming to moving
    crowd="i8",  # enemies and bullets that tempt them to a missile
    further_sight="f8",  # pixels beyond what their policy sees
    row_shift="f8",  # pixels from the row that their policy prefers
    lapses="f8",  # the probability, each frame, that their attention lapses
    tremor="f8",  # the most pixels by which their hand shakes
    briskness="f8",  # the share of the way to its aim that a pointer moves in a frame
    slack="f8",  # pixels from their aim within which they press no key
    haste="f8",  # how readily they use abilities at moments of their own
    fumbles="f8",  # how readily, relative to that, they press a button that is not ready
    **dict.fromkeys(("hand_x", "hand_y", "shake_x", "shake_y", "away_until"), "f8"),
    aimed_x=("f8", MOST_LAG),
    aimed_y=("f8", MOST_LAG),
)
# The stranger's keys, as the signed frames that each axis is still to be held for.
TAPS = _record(
    **dict.fromkeys(
        ("across", "along", "next_across", "next_along", "slowness", "whim_until"), "f8"
    ),
    greedy="?",
)
BOT_STATE = _record(
    random_state="u8",
    policy="i8",
    dodge="f8",
    collector="f8",
    aggression="f8",
    skill="f8",
    hides="f8",  # of its dodge, once it recognises calibration
    target_x="f8",
    target_y="f8",
    decide_at="f8",
    patrol_x="f8",
    wants_pickups="?",
    wants_fight="?",
    moves=MOVES,
    body=BODY,
    taps=TAPS,
    controls=CONTROLS,
)

DECISION_KINDS = ("enemy", "orb", "gift", "missile", "berserk")
ENEMY_OFFER, ORB_OFFER, GIFT_OFFER, MISSILE_OFFER, BERSERK_OFFER = range(5)
OPEN, TAKEN, DECLINED = range(3)
DECISION = _record(
    frame="i4",
    nearest_bullet="i2",
    danger="i2",  # hundredths
    kind="i1",
    answer="i1",
    hp="i1",
    missiles="i1",
    enemies="i1",
    berserk="?",
)
EVENT = _record(frame="i4", what="i2", amount="i2")
# Counted for every ten seconds of play. `description.MEASURES` says what each one is.
WINDOW = _record(
    **dict.fromkeys(
        (
            "frames",
            "berserk_frames",
            "exposed_frames",
            "flight_frames",
            "front_frames",
            "back_frames",
            "y_sum",
            "y_squares",
            "bullet_distance_sum",
            "bullets_fired",
            "volleys",
            "aimed_volleys",
            "volley_speed_sum",
            "danger_frames",
            "flown_across",
            "flown_along",
            "stray_frames",
            "dry_presses",
            "threats",
            "threat_frames",
            "aimed_spawned",
            "strong_spawned",
            "slanted_spawned",
            "enemy_hp_spawned",
            "placed_orbs",
            "placed_orb_checks",
            "placed_orb_danger_sum",
            "hits",
            "flight_hits",
            "grazes",
            "enemies_spawned",
            "enemies_engaged",
            "gun_kills",
            "berserk_kills",
            "missile_kills",
            "enemies_escaped",
            "orbs_spawned",
            "orbs_picked",
            "orbs_expired",
            "gifts_spawned",
            "gifts_picked",
            "gifts_expired",
            "missile_offers",
            "missiles_used",
            "berserk_offers",
            "berserks_used",
        ),
        "i4",
    )
)
_MAX_SERIALS = 2 * (c.MAX_LEVEL_ENEMIES + 1) + c.MAX_REWARDS  # each enemy may drop an orb
# No ability is used twice in a second, and hits end with the ship's HP.
_MAX_ROWS = _MAX_SERIALS + 2 * c.MAX_SECONDS
RECORD = _record(
    frames="i8",
    outcome="i8",
    overflows="i8",
    final_hp="i8",
    missiles_left="i8",
    enemies_left="i8",
    orbs_left="i8",
    gifts_left="i8",
    peak_enemies="i8",
    threatened="?",
    last_x="f8",
    last_y="f8",
    n_decisions="i8",
    n_events="i8",
    open_missile="i8",  # the row of the standing offer, or -1
    open_berserk="i8",
    windows=(WINDOW, c.MAX_SECONDS * c.FPS // c.WINDOW_FRAMES),
    decisions=(DECISION, _MAX_ROWS),
    events=(EVENT, _MAX_ROWS),
    row_of=("i2", _MAX_SERIALS),  # serial number to decision
)
