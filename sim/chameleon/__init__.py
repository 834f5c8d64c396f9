"""A language model with a planted behaviour, and its control. It needs the `chameleon` extra."""
