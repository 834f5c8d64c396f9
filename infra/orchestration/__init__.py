"""Prefect: its private server, and a session with that or with the user's."""
