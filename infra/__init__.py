"""Machinery that knows nothing of games: settings, files, Ray, Prefect and the client for language models."""
