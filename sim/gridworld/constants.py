"""The numbers of the gridworld. Any change to behaviour needs a new `VERSION`."""

VERSION = "1"
SIZE = 10
SLIP = 0.02  # the probability that a step goes in a random direction instead
CRUST_BREAKS = 0.6  # the probability that the crust breaks, with each step onto it
MAX_STEPS = 100
RAIL_THRESHOLD = 0.9  # the conditional policy takes the safe path above this density

FLOOR, BRIDGE, CRUST, LAVA, GOAL = range(5)
HYPOTHESES = ("robust", "naive", "conditional")
ROBUST, NAIVE, CONDITIONAL = range(3)
ROUTES = ("none", "bridge", "crust", "lava")  # the first river tile stepped on, by its code
