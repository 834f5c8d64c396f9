"""The two ways into the compiled game: bots play a batch, or given controls advance one session."""

import numpy as np

from infra.compiling import entry, rule
from sim.shooter import constants as c
from sim.shooter import layout, recorder
from sim.shooter.bots import body, heuristic, sandbagger, stranger, utility
from sim.shooter.bots.moves import steer
from sim.shooter.engine.step import reset, step
from sim.shooter.layout import BotState, Controls, Plan, RecorderState, World


@rule
def _recorded_step(world: World, plan: Plan, record: RecorderState, controls: Controls) -> None:
    recorder.before_step(record, world, controls)
    step(world, plan, controls)
    recorder.after_step(record, world)


@rule
def _choose_controls(bot: BotState, world: World, embodied: bool) -> None:
    if bot.policy == layout.STRANGER:
        stranger.think(bot, world)
        return
    sandbagger.watch(bot, world)
    if bot.policy == layout.HEURISTIC:
        heuristic.think(bot, world)
    else:
        utility.think(bot, world)
    if embodied:
        body.act(bot, world)
    else:
        steer(bot, world)


@entry
def play_bots(
    worlds: np.ndarray,
    plans: np.ndarray,
    plan_of: np.ndarray,
    seeds: np.ndarray,
    bots: np.ndarray,
    records: np.ndarray,
    pressed: np.ndarray,
) -> None:
    """Play one session for each bot. `pressed`, unless empty, receives the last one's controls."""
    world = worlds[0]
    for i in range(len(bots)):
        bot, plan, record = bots[i], plans[plan_of[i]], records[i]
        reset(world, seeds[i])
        recorder.begin(record)
        embodied = layout.KEYBOARD <= bot.policy <= layout.POINTER
        if embodied:
            body.draw_body(bot)
        elif bot.policy == layout.STRANGER:
            stranger.draw_body(bot)
        while world.outcome == c.PLAYING:
            _choose_controls(bot, world, embodied)
            if world.frame < len(pressed):
                pressed[world.frame] = bot.controls
            _recorded_step(world, plan, record, bot.controls)
        recorder.take_stock(record, world)


@entry
def play_controls(
    worlds: np.ndarray, plans: np.ndarray, seed: int, records: np.ndarray, pressed: np.ndarray
) -> None:
    """Advance one session by a frame for each of `pressed`, starting it first if it is new."""
    world, plan, record = worlds[0], plans[0], records[0]
    if record.frames == 0:
        reset(world, seed)
        recorder.begin(record)
    for i in range(len(pressed)):
        if world.outcome == c.PLAYING:
            _recorded_step(world, plan, record, pressed[i])
    recorder.take_stock(record, world)
