"""Fitting the shooter's response surfaces: one for each of its families of bot, and one for bots like people.

The families need one each, because their curves cross. A surface for both gives the best `heuristic` bots a third
too little fire, and the best `utility` bots too much.
"""

from collections.abc import Mapping, Sequence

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
_PEOPLE = "people"
_STORED = TypeAdapter(dict[str, HitRateSurface])  # by family
_MODEL_VERSION = 2  # changes with what is stored, so that the surfaces are fitted again


def _fit(
    lab: Lab, run: Run, orders: Sequence[LevelOrder], families: Mapping[str, str]
) -> dict[str, HitRateSurface]:
    """Play a battery of sessions, and fit surfaces to it. `families` names the surface that each one has.

    Each generated level is played by players who have the style that it was made for, with dodge
    stratified over its whole range. Random players also play the standard level.
    """
    sessions = []
    for order, level in zip(orders, make_levels(lab, "battery levels", orders), strict=True):
        for i in range(_PLAYERS_A_LEVEL):
            rng, seed = lab.rng(order.seed, i), derive_seed(order.seed, i)
            traits = {**order.profile, "dodge": round((i + rng.random()) / _PLAYERS_A_LEVEL, 6)}
            sessions.append(Session(level, rng.choice(list(families)), traits, seed))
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
    names, surfaces = np.array([families[s.policy] for s in sessions]), {}
    predicted = np.empty(len(ids))
    for name in dict.fromkeys(families.values()):
        own = names == name
        rows = own & fitted
        surfaces[name] = HitRateSurface.fit(
            traits=players[rows],
            fire_rate=fire[rows],
            hits=(rate * minutes)[rows],
            minutes=minutes[rows],
            standard=standard[rows],
        )
        predicted[own] = surfaces[name].hits_a_minute(players[own], fire[own])
    run.use(ids[fitted].tolist(), "fitted")
    run.use(ids[~fitted].tolist(), "held-out")
    run.add(
        "surface_predictions",
        session_id=ids[:generated],
        fire_rate=fire[:generated],
        predicted=predicted[:generated],
    )
    return surfaces


def fit_surface(lab: Lab) -> str:
    settings = {"levels": lab.sizes.levels, "generator": VERSION, "surfaces": _MODEL_VERSION}
    earlier_run = lab.finished("surface", **settings)
    if earlier_run:
        return earlier_run
    with lab.run("surface", **settings) as run:
        orders = random_orders(lab, "battery", lab.sizes.levels)
        surfaces = _fit(lab, run, orders, {family: family for family in POLICIES})
        surfaces |= _fit(lab, run, orders, dict.fromkeys(TRAINED[len(POLICIES) :], _PEOPLE))
        surfaces[_PEOPLE].for_people = True
        run.add("surface_fits", parameters=_STORED.dump_json(surfaces).decode())
    return run.id


def surface_of(lab: Lab, family: str | None, any_stored: bool = False) -> HitRateSurface:
    """Load or fit a family's surface, or with None that for people, for this seed and preset.

    With `any_stored`, the largest stored one will do.
    """
    rows = lab.workspace.rows
    stored = (any_stored or lab.job.reuses_models) and rows(
        """SELECT parameters FROM surface_fits JOIN runs USING (run_id)
           WHERE game_version = ? AND json_extract(settings, '$.generator')::INT = ?
             AND json_extract(settings, '$.surfaces')::INT = ?
           ORDER BY json_extract(settings, '$.levels')::INT DESC, finished_at DESC LIMIT 1""",
        [lab.game.version, VERSION, _MODEL_VERSION],
    )
    stored = stored or rows("FROM surface_fits WHERE run_id = ?", [fit_surface(lab)])
    return _STORED.validate_json(stored[0]["parameters"])[family or _PEOPLE]
