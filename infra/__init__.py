"""Settings, the Ray connection and its actors. Knows nothing of games."""
