"""The two ways into the compiled game: bots play a batch, or given controls advance one session."""

import numpy as np

from sim.compiling import entry, rule
from sim.shooter import constants as c
from sim.shooter import layout, recorder
from sim.shooter.bots import body, heuristic, sandbagger, stranger, utility
from sim.shooter.bots.moves import steer
from sim.shooter.engine.step import reset, step
from sim.shooter.layout import Controls, Mind, Plan, Record, World


@rule
def _recorded_step(world: World, plan: Plan, record: Record, controls: Controls) -> None:
    recorder.before_step(record, world, controls)
    step(world, plan, controls)
    recorder.after_step(record, world)


@rule
def _choose_controls(mind: Mind, world: World, embodied: bool) -> None:
    if mind.policy == layout.STRANGER:
        stranger.think(mind, world)
        return
    sandbagger.watch(mind, world)
    if mind.policy == layout.HEURISTIC:
        heuristic.think(mind, world)
    else:
        utility.think(mind, world)
    if embodied:
        body.act(mind, world)
    else:
        steer(mind, world)


@entry
def play_bots(
    worlds: np.ndarray,
    plans: np.ndarray,
    plan_of: np.ndarray,
    seeds: np.ndarray,
    minds: np.ndarray,
    records: np.ndarray,
    pressed: np.ndarray,
) -> None:
    """Play one session for each mind. `pressed`, unless empty, receives the last one's controls."""
    world = worlds[0]
    for i in range(len(minds)):
        mind, plan, record = minds[i], plans[plan_of[i]], records[i]
        reset(world, seeds[i])
        recorder.begin(record)
        embodied = layout.KEYBOARD <= mind.policy <= layout.POINTER
        if embodied:
            body.wake(mind)
        elif mind.policy == layout.STRANGER:
            stranger.wake(mind)
        while world.outcome == c.PLAYING:
            _choose_controls(mind, world, embodied)
            if world.frame < len(pressed):
                pressed[world.frame] = mind.controls
            _recorded_step(world, plan, record, mind.controls)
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
