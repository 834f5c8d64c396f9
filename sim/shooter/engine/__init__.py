"""The rules of the game: one frame from one set of controls."""
