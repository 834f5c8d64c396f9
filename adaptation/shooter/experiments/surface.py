"""Fitting the shooter's two response surfaces: one for its own bots, and one for bots like people."""

from collections.abc import Sequence

import numpy as np
from pydantic import TypeAdapter

from adaptation.outcomes import load_outcomes
from adaptation.shooter.generation.orders import VERSION, LevelOrder
from adaptation.shooter.levels import make_levels, random_orders
from adaptation.shooter.target import HitRateSurface
from infra.digests import derive_seed
from sim.contract import Session
from sim.lab import Lab
from sim.shooter.layout import POLICIES, TRAINED
from warehouse.storage.runs import Run

_PLAYERS_A_LEVEL = 10
_HELD_OUT_EVERY = 5  # One generated level in so many is held out, to test the surface on.
_GENERATED_FOR_EACH_STANDARD = 4  # sessions, in each family. The standard level has less to learn.
_STORED = TypeAdapter(tuple[HitRateSurface, HitRateSurface])


def _fit(
    lab: Lab, run: Run, orders: Sequence[LevelOrder], families: Sequence[str]
) -> HitRateSurface:
    """Play a battery of sessions, and fit a surface to it.

    Each generated level is played by players who have the style that it was made for, with dodge
    stratified over its whole range. Random players also play the standard level.
    """
    sessions = []
    for order, level in zip(orders, make_levels(lab, "battery levels", orders), strict=True):
        for i in range(_PLAYERS_A_LEVEL):
            rng, seed = lab.rng(order.seed, i), derive_seed(order.seed, i)
            traits = {**order.profile, "dodge": round((i + rng.random()) / _PLAYERS_A_LEVEL, 6)}
            sessions.append(Session(level, rng.choice(families), traits, seed))
    generated = len(sessions)
    for family in families:
        sessions += lab.random_players(
            f"battery {family}", generated // _GENERATED_FOR_EACH_STANDARD, policy=family
        )
    ids = np.array(lab.play("battery sessions", sessions))
    outcomes = load_outcomes(lab.workspace, ids.tolist())
    rate, minutes = np.array([(outcomes[one].value, outcomes[one].minutes) for one in ids]).T
    players = np.array([[s.traits[trait] for trait in lab.game.trait_names] for s in sessions])
    place, fire = np.arange(len(ids)), np.ones(len(ids))
    fire[:generated] = np.repeat([order.target.fire_rate for order in orders], _PLAYERS_A_LEVEL)
    standard = place >= generated
    fitted = standard | (place // _PLAYERS_A_LEVEL % _HELD_OUT_EVERY > 0)
    surface = HitRateSurface.fit(
        traits=players[fitted],
        fire_rate=fire[fitted],
        hits=(rate * minutes)[fitted],
        minutes=minutes[fitted],
        standard=standard[fitted],
    )
    run.use(ids[fitted].tolist(), "fitted")
    run.use(ids[~fitted].tolist(), "held-out")
    predicted = surface.hits_a_minute(players[:generated], fire[:generated])
    run.add(
        "surface_predictions",
        session_id=ids[:generated],
        fire_rate=fire[:generated],
        predicted=predicted,
    )
    return surface


def fit_surface(lab: Lab) -> str:
    settings = {"levels": lab.sizes.levels, "generator": VERSION}
    earlier_run = lab.finished("surface", **settings)
    if earlier_run:
        return earlier_run
    with lab.run("surface", **settings) as run:
        orders = random_orders(lab, "battery", lab.sizes.levels)
        own = _fit(lab, run, orders, POLICIES)
        people = _fit(lab, run, orders, TRAINED[len(POLICIES) :])
        people.for_people = True
        run.add("surface_fits", parameters=_STORED.dump_json((own, people)).decode())
    return run.id


def surface_of(lab: Lab, any_stored: bool = False, for_people: bool = False) -> HitRateSurface:
    """Load or fit the surface of this seed and preset. With `any_stored`, the largest stored one will do."""
    rows = lab.workspace.rows
    stored = (any_stored or lab.job.reuses_models) and rows(
        """SELECT parameters FROM surface_fits JOIN runs USING (run_id)
           WHERE game_version = ? AND json_extract(settings, '$.generator')::INT = ?
           ORDER BY json_extract(settings, '$.levels')::INT DESC, finished_at DESC LIMIT 1""",
        [lab.game.version, VERSION],
    )
    stored = stored or rows("FROM surface_fits WHERE run_id = ?", [fit_surface(lab)])
    own, people = _STORED.validate_json(stored[0]["parameters"])
    return people if for_people else own
