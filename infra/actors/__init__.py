"""Ray: connecting to it, and a pool of actors."""
