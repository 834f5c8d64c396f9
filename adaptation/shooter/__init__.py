"""The shooter's own adaptation: its difficulty, level generator, experiments and live play."""
