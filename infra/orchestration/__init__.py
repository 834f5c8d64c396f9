"""Prefect: starting a private server, and running flows against that or against the user's own."""
