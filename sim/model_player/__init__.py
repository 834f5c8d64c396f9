"""A language model as the player of a plug-in."""
