"""The HTTP service that runs beside a live game. docs/service.md describes its routes.

app           the routes
guard         the token, the limit on a body, and the metrics
service       what each route does
forms         the bodies of requests and answers
intake        checks events against their game, and writes them to the event log
keeping       keeps the games in step with the workspace
games         one game's models and players, in memory
records       a player's stored and recent events, in order
choice_model  reads a player's decisions under a plug-in's `Player`
experiments   splits players between arms
batching      gathers the requests that are waiting, to handle them as one
upkeep        the slow work that it asks for: moving events into the warehouse, refitting and forgetting
hosting       starts and stops all of that
"""
