"""The sample sizes of each preset."""

from typing import NamedTuple


class SampleSizes(NamedTuple):
    """How much each experiment plays. The defaults are the standard preset."""

    per_level: int = 50  # seeds for each level of an admission sweep
    train: int = 210  # sessions that a baseline reader learns from
    test: int = 1000  # sessions that readers are scored on
    population: int = 300  # players behind the collision ratio
    probe: int = 60  # players of each probe level
    stand_ins: int = 300  # simulated players like those in a log, to test parameter recovery
    ablation: int = 300  # sessions that are read with and without their offers
    levels: int = 200  # generated for the response surface, and again for training
    cell: int = 200  # players for each tier of `adapt`
    refinements: int = 2  # levels for each target difficulty
    steady: int = 10  # players of the replay loop for each tier
    drifting: int = 15  # players of the replay loop for each kind of change
    rounds: int = 6  # of the replay loop
    simulated: int = 20_000  # sessions that the posterior reader is trained on
    held_out: int = 3000  # sessions that it is checked on
    largest_ridge: int = 1500  # the most of its training sessions that featreg is given
    probed: int = 150  # players who are asked a series of short probes
    across_families: bool = False  # whether transfer from one family of bot to another is tested
    audited: int = 300  # bots of each honest kind, and of the main kind of hider
    covert_levels: int = 300  # generated for covert calibration
    prompts: int = 50  # for the audit of a language model
    plantings: int = 3  # seeds of the planted model
    steps: int = 24  # of its fine-tuning


PRESETS = {
    "standard": SampleSizes(),
    "paper": SampleSizes(per_level=5, test=90, probe=30, cell=1, steady=1, drifting=1, held_out=300, probed=30,
        stand_ins=90),
    "quick": SampleSizes(
        per_level=10, train=60, test=40, population=60, probe=12, ablation=20, levels=25, cell=4,
        refinements=1, steady=1, drifting=2, rounds=2, simulated=1500, held_out=120, largest_ridge=200,
        probed=8, audited=20, covert_levels=20, prompts=6, plantings=2, steps=20, stand_ins=60,
    ),
    "full": SampleSizes(
        per_level=200, test=5000, population=1000, probe=200, ablation=1000, levels=400, cell=400,
        refinements=10, steady=200, drifting=100, rounds=10, simulated=44_000, held_out=10_000,
        largest_ridge=4000, probed=1000, across_families=True, audited=1500, covert_levels=1200, prompts=300,
        plantings=8, steps=100, stand_ins=1000,
    ),
}  # fmt: skip
