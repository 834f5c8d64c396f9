"""Sample sizes."""

from typing import NamedTuple

PAPER_TRAINING = 210


class Sizes(NamedTuple):
    per_level: int  # seeds for each level of an admission sweep
    train: int
    test: int
    population: int  # players behind the collision ratio
    probe: int


PRESETS = {
    "standard": Sizes(per_level=50, train=PAPER_TRAINING, test=1000, population=300, probe=60),
    "paper": Sizes(per_level=5, train=PAPER_TRAINING, test=90, population=300, probe=30),
    "quick": Sizes(per_level=10, train=60, test=40, population=60, probe=12),
    "full": Sizes(per_level=200, train=PAPER_TRAINING, test=5000, population=1000, probe=200),
}
