"""What a generated level and a posterior reading cost, in sessions' worth of simulation."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from adaptation.shooter.generation.orders import fill
from adaptation.shooter.levels import random_orders
from benchmarks.processes import cpu_seconds
from flows.games import open_lab
from readers.materials import materials_for
from readers.posterior.from_measures import trained_posterior
from sim.lab import Job
from sim.shooter.playing import play_bots

COUNT = 1000


def cpu_seconds_when_warm(work: Callable[[], object]) -> float:
    work()  # loads and caches whatever it needs
    began = cpu_seconds()
    work()
    return cpu_seconds() - began


with (
    tempfile.TemporaryDirectory() as folder,
    open_lab(Job(workspace=Path(folder), preset="quick")) as lab,
):
    reader, ids = trained_posterior(materials_for(lab)), lab.play_random("test", COUNT)
    players, orders = list(lab.random_players("test", COUNT)), random_orders(lab, "costs", 100)
    session = cpu_seconds_when_warm(lambda: play_bots(players)) / COUNT
    level = cpu_seconds_when_warm(lambda: [fill(order) for order in orders]) / len(orders)
    reading = cpu_seconds_when_warm(lambda: reader.beliefs(ids).beliefs.mean) / COUNT
    print(f"a generated and refined level costs {level / session:.1f} bare sessions")
    print(f"reading a session, its query included, costs {reading / session:.2f} of simulating it")
