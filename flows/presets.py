"""Sample sizes."""

from typing import NamedTuple

PAPER_TRAINING = 210


class Sizes(NamedTuple):
    per_level: int  # seeds for each level of an admission sweep
    train: int
    test: int
    population: int  # players behind the collision ratio
    probe: int
    ablation: int


PRESETS = {
    "standard": Sizes(
        per_level=50, train=PAPER_TRAINING, test=1000, population=300, probe=60, ablation=300
    ),
    "paper": Sizes(
        per_level=5, train=PAPER_TRAINING, test=90, population=300, probe=30, ablation=300
    ),
    "quick": Sizes(per_level=10, train=60, test=40, population=60, probe=12, ablation=20),
    "full": Sizes(
        per_level=200, train=PAPER_TRAINING, test=5000, population=1000, probe=200, ablation=1000
    ),
}
