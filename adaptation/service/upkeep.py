"""The slow work that the service hands to someone else."""

from typing import Protocol

from sim.plugin.source import PlugInSource

# A model is refitted once its data have grown by this factor. A schedule can do it sooner, but a game that has
# none must not be served for ever by a fit to its first few players.
REFIT_GROWTH = 2


class Upkeep(Protocol):
    """Each method returns when its work is stored, and raises `PlaytellError` if that failed."""

    async def tidy(self) -> None:
        """Move the events into the warehouse. Compact it, and refit skill, if that is due."""

    async def read(self, source: PlugInSource) -> None:
        """Fit the population of this plug-in's logs, and read its people, unless its file has changed."""

    async def forget(self, game: str, player: str) -> None:
        """Erase a player."""
