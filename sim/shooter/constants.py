"""The numbers of the game. Lengths are pixels, y grows downward, and times are frames.

Any change to behaviour needs a new `VERSION`, since session identifiers are built on it.
"""

import numpy as np

VERSION = "1"

FPS = 60
WIDTH, HEIGHT = 480.0, 720.0
WINDOW_FRAMES = 10 * FPS

SHIP_WIDTH = 68.0
SHIP_RADIUS = 0.175 * SHIP_WIDTH
SHIP_SPEED = 4.0
SHIP_LEFT, SHIP_RIGHT, SHIP_TOP, SHIP_BOTTOM = 24.0, WIDTH - 24.0, 120.0, HEIGHT - 30.0
START_X, START_Y = WIDTH / 2, 620.0
FULL_STICK = 127
MAX_HP, HIT_DAMAGE = 100, 5
SHIELD_FRAMES = 45  # after a hit, so that one volley costs one hit
# Bots fly between y = 420 and 630, so the position bands are cut there.
FRONT_Y, BACK_Y = 500.0, 580.0
USUAL_TOP, USUAL_BOTTOM = 380.0, 670.0

SHOT_FRAMES, SHOT_SPEED, SHOT_HALF_WIDTH = 10, 16.0, 8.0
MAX_GUN = 3
GUN_STEP = 0.15  # extra damage for each upgrade

START_MISSILES, MAX_MISSILES = 5, 6
MISSILE_RELOAD_FRAMES = FPS
MISSILE_DAMAGE = 2.0
BERSERK_FRAMES, BERSERK_CYCLE_FRAMES = 2 * FPS, 10 * FPS
BERSERK_DAMAGE = 1.25

BULLET_RADIUS = 5.0
HIT_DISTANCE = SHIP_RADIUS + BULLET_RADIUS
GRAZE_DISTANCE = HIT_DISTANCE + 22.0
FAR = 300.0  # the distance to the nearest bullet counts up to this
BODY_SHARE = 0.4  # of an enemy's width, as its collision radius

PICKUP_DISTANCE = 26.0
PICKUP_DRIFT = 9.0
ORB_FRAMES, GIFT_FRAMES = 90, 3 * FPS  # once at the ship's row

BOSS_PHASES = 3
PACE_NOTE_FRAMES = 4 * FPS  # a paced level records its pace this often

OUTCOMES = ("PLAYING", "WIN", "LOSS", "TIMEOUT")
PLAYING, WIN, LOSS, TIMEOUT = range(4)

REWARDS = ("orb", "gun", "missile")
ORB, GUN_GIFT, MISSILE_GIFT = range(3)

FORMATIONS = ("line", "column", "v", "pincer", "scatter")
LINE, COLUMN, V, PINCER, SCATTER = range(5)

MOVEMENTS = ("straight", "weave", "sweep", "hover")
STRAIGHT, WEAVE, SWEEP, HOVER = range(4)
HOVER_FRAMES = 5 * FPS

ENEMIES = ("drone", "dart", "gunner", "sniper", "warden", "boss")
DRONE, DART, GUNNER, SNIPER, WARDEN, BOSS = range(6)
# One column for each kind above: two fodder, one strong, two elites, the boss.
ENEMY_WIDTH = np.array([36.0, 30.0, 52.0, 48.0, 60.0, 140.0])
ENEMY_HP = np.array([1.0, 1.0, 5.0, 9.0, 12.0, 80.0])
ENEMY_SPEED = np.array([2.4, 3.2, 1.7, 2.2, 1.8, 1.2])
ENEMY_FIRE_FRAMES = np.array([122.0, 145.0, 95.0, 52.0, 85.0, 55.0])
ENEMY_BULLET_SPEED = np.array([4.6, 5.4, 4.6, 6.4, 5.4, 4.8])
ENEMY_VOLLEY = np.array([1, 1, 2, 1, 3, 3])
ENEMY_AIMS = np.array([False, False, False, True, True, True])

# What a level may ask for. The buffers in `layout` are sized from these.
MAX_SECONDS = 300
MAX_WAVES, MAX_WAVE_SIZE, MAX_LEVEL_ENEMIES, MAX_REWARDS = 200, 12, 600, 200
MAX_ENEMIES, MAX_BULLETS, MAX_PICKUPS = 96, 1024, 128  # at one time
