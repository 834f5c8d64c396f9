"""Logs of simulated people whose traits are known, written as a study would keep them."""

import csv
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from sim.contract import PlainLevel, Session
from sim.plugin.simulator import PlugIn

PLUG_INS = Path(__file__).with_name("plug_ins")
REVERSAL = Path(__file__).parents[1] / "examples/reversal.py"
WAITING = PLUG_INS / "waiting.py"
REVERSAL_COLUMNS = "--player who --session day --options 0,1,2 --chosen chosen --result outcome"


def drawn(game, count, rng, centre=0.0, spread=1.0):
    """Players whose normal-scale parameters are normal with that centre and spread. By default, the priors."""
    scores = centre + spread * rng.standard_normal((count, len(game.traits)))
    return [
        {t.name: float(t.prior.at_scores(z)) for t, z in zip(game.traits, row, strict=True)}
        for row in scores
    ]


def keen(count, rng):
    """Players of the reversal task who try, as most people do."""
    ranges = {"beta": (4, 12), "eta_p": (0.5, 0.95), "eta_n": (0.1, 0.4), "eta": (0.2, 0.8)}
    ranges |= {"stay": (1, 4), "shift": (0.5, 3)}
    return [{name: rng.uniform(*ends) for name, ends in ranges.items()} for _ in range(count)]


def _on_a_day(game, traits, session_sd, rng):
    if not session_sd:
        return traits
    scores = [
        (t, ndtri(t.prior.quantile_of(traits[t.name]))) for t in game.traits if t.name in traits
    ]
    return {
        t.name: float(t.prior.at_scores(z + session_sd * rng.standard_normal())) for t, z in scores
    }


def write_log(path, plug_in: PlugIn, players, rng, policy=None, days=1, most=None, session_sd=0.0):
    """One row for each decision. People are named 0000, 0001, ...

    `session_sd` is the standard deviation of a session effect on each normal-scale parameter.
    """
    policy, rows = policy or plug_in.game.policies[0], []
    for who, traits in enumerate(players):
        sessions = [
            Session(PlainLevel(), policy, _on_a_day(plug_in.game, traits, session_sd, rng), int(s))
            for s in rng.integers(2**40, size=days)
        ]
        for day, played in enumerate(plug_in.play_only(sessions)):
            rows += [
                {"who": f"{who:04}", "day": day, "chosen": d.chosen, **d.state, **d.result}
                for d in played.decisions[:most]
            ]
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return rows


def profiles(workspace, reader, traits, column="estimate"):
    """Imported people × traits."""
    sql = f"""SELECT {column} AS value FROM profiles WHERE reader_id = ? AND trait = ? AND len(player_id) = 4
              ORDER BY player_id"""
    return np.column_stack([workspace.arrow(sql, [reader, trait])["value"] for trait in traits])


def truth(players, traits):
    return np.array([[player[trait] for trait in traits] for player in players])


def one_model(folder, policy="two-rates"):
    """The reversal example with one of its models alone, which is quicker to check."""
    (folder / policy).mkdir(exist_ok=True)
    source = REVERSAL.read_text() + f"\nPLAYERS = {{{policy!r}: PLAYERS[{policy!r}]}}\n"
    (file := folder / policy / "reversal.py").write_text(source)
    return file
