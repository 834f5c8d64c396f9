"""The battery behind the response surface."""

import json

import numpy as np

from adaptation.shooter.generation.orders import VERSION
from adaptation.shooter.levels import make_levels, random_orders
from adaptation.shooter.target import Surface
from infra.digests import derive_seed
from sim.contract import Session
from sim.lab import Lab

_PLAYERS_A_LEVEL = 10
_HELD_OUT_EVERY = 5  # levels


def fit_surface(lab: Lab) -> str:
    """Players of every dodge play levels of every difficulty, each made for their own style."""
    settings = {"levels": lab.sizes.levels, "generator": VERSION}
    if done := lab.finished("surface", **settings):
        return done
    with lab.run("surface", **settings) as run:
        orders, sessions = random_orders(lab, "battery", lab.sizes.levels), []
        for order, level in zip(orders, make_levels(lab, "battery levels", orders), strict=True):
            for i in range(_PLAYERS_A_LEVEL):
                dodge = round((i + lab.rng(order.seed, i).random()) / _PLAYERS_A_LEVEL, 6)
                traits = {**order.profile, "dodge": dodge}
                sessions.append(Session(level, lab.policy(), traits, derive_seed(order.seed, i)))
        ids = np.array(lab.play_all("battery sessions", sessions))
        played = lab.workspace.arrow(
            """SELECT value AS hits, duration_s / 60 AS minutes
               FROM unnest(?::VARCHAR[]) WITH ORDINALITY AS wanted (session_id, place)
               JOIN sessions USING (session_id) JOIN measures USING (session_id)
               WHERE measure = 'hits' ORDER BY place""",
            [ids.tolist()],
        )
        hits, minutes = played["hits"].to_numpy(), played["minutes"].to_numpy()
        players = np.array([[s.traits[trait] for trait in lab.game.trait_names] for s in sessions])
        fire = np.repeat([order.target.fire_rate for order in orders], _PLAYERS_A_LEVEL)
        fitted = np.arange(len(ids)) // _PLAYERS_A_LEVEL % _HELD_OUT_EVERY > 0
        surface = Surface.fit(players[fitted], fire[fitted], hits[fitted], minutes[fitted])
        run.use(ids[fitted].tolist(), "fitted")
        run.use(ids[~fitted].tolist(), "held-out")
        run.add("surface_fits", parameters=json.dumps(surface._asdict()))
        predicted = surface.hits_a_minute(players, fire)
        run.add("surface_predictions", session_id=ids, fire_rate=fire, predicted=predicted)
    return run.id


def surface_of(lab: Lab, any_stored: bool = False) -> Surface:
    """This seed's and preset's surface. With `any_stored`, the largest one in the workspace will do."""
    rows = lab.workspace.rows
    stored = (any_stored or lab.job.reuses_models) and rows(
        """SELECT parameters FROM surface_fits JOIN runs USING (run_id)
           WHERE game_version = ? AND json_extract(settings, '$.generator')::INT = ?
           ORDER BY json_extract(settings, '$.levels')::INT DESC, finished_at DESC LIMIT 1""",
        [lab.game.version, VERSION],
    )
    stored = stored or rows("FROM surface_fits WHERE run_id = ?", [fit_surface(lab)])
    return Surface(**json.loads(stored[0]["parameters"]))
