"""Random players: as many as asked for, or the population behind the collision ratio."""

from collections.abc import Mapping

from sim.lab import Lab


def simulate(
    lab: Lab,
    players: int,
    level: str | None = None,
    policy: str | None = None,
    traits: Mapping[str, float] | None = None,
) -> str:
    played, policy, traits = lab.level(level), lab.policy(policy), dict(traits or {})
    sessions = lab.random_players("simulate", players, played, policy, traits)
    with lab.run(
        "simulate", players=players, level=played.key, policy=policy, traits=traits
    ) as run:
        run.use(lab.play("sessions", sessions, players), "simulated")
    return run.id


def collide(lab: Lab) -> str:
    with lab.run("collision", players=lab.sizes.population) as run:
        run.use(lab.play_random("population", lab.sizes.population), "population")
    return run.id
